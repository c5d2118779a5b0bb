"""Queries for storing, editing and erasing messages."""
