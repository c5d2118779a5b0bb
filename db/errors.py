"""What can go wrong with the database itself, in words for its operator."""


class StoreError(Exception):
    """The database cannot be used. The message names the cause and holds no secret."""
