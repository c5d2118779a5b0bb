"""Qualitative coding: tags, and blind labels on a random sample."""
