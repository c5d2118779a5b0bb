"""Queries for reading, browsing, searching and coding threads."""
