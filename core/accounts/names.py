"""The rules for usernames and for the names that colleagues see."""

import unicodedata

from core.errors import InvalidInputError

_MAX_USERNAME = 254  # the longest email address
_MAX_NAME = 60


def canonical_username(typed: str) -> str:
    return unicodedata.normalize("NFKC", typed).strip().lower()


def valid_username(typed: str) -> str:
    username = canonical_username(typed)
    if not 0 < len(username) <= _MAX_USERNAME or " " in username or not username.isprintable():
        raise InvalidInputError("A username is one word or an email address, without spaces.")
    return username


def valid_name(typed: str) -> str:
    name = " ".join(typed.split())
    if not 0 < len(name) <= _MAX_NAME or any(unicodedata.category(c) == "Cc" for c in name):
        raise InvalidInputError(f"A name needs 1 to {_MAX_NAME} characters.")
    return name
