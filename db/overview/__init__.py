"""Counts and samples behind the overview."""
