"""Advice on a reply before it is posted."""
