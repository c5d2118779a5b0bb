"""Exports, the overview, reports and the charts that they share."""
