"""Settings: those of the environment, and those that an admin keeps in the store."""
