"""Analyses of the forum: parameters and a seed in, tables and charts out."""
