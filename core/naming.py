"""The names that people give to tags, samples, studies and saved filters."""

import unicodedata

from core.errors import InvalidInputError

LONGEST_NAME = 60


def tidy_name(typed: str, thing: str) -> str:
    name = unicodedata.normalize("NFC", " ".join(typed.split()))
    if not 0 < len(name) <= LONGEST_NAME or not name.isprintable():
        raise InvalidInputError(f"Give the {thing} a name of 1 to {LONGEST_NAME} characters.")
    return name
