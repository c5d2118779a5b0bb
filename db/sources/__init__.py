"""Queries for past imports and live sources, and the reading of forums' own databases."""
