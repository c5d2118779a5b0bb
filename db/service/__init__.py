"""Queries for health checks, backups and restores."""
