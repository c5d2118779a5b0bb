"""Queries for exports, the overview and reports."""
