"""Errors that an operator can act on."""


class ModelError(Exception):
    """A model, or the data for one, cannot be used. The message names the remedy."""
