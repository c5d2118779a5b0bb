"""Labelled data, as training and evaluation take it."""
