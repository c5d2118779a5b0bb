"""Queries for learning on site, and for how the model fares against people."""
