"""Browsing and reading threads."""
