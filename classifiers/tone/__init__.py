"""Emotional tone: measured with VADER, forecast with a GRU."""
