"""Blind labelling of samples."""
