"""The state of the running processes."""
