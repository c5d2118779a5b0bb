"""Running Lightkeeper: serve, jobs, doctor, backups and the demo."""
