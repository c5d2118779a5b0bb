"""The full-text index, and saved filters."""
