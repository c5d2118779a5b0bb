"""Fitting the heads to one forum, and deciding whether the result may be used."""
