"""Erasing a person on request, and everyone's words after a set time."""
