"""Measuring our models and the papers' methods side by side."""
