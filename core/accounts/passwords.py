"""Passwords: the rules for a new one, and Argon2id."""

import threading
import unicodedata
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from core.accounts.tokens import new_token
from core.errors import InvalidInputError

MIN_LENGTH = 12
MAX_LENGTH = 256
_MIN_DISTINCT = 5
_RUNS = ("01234567890123456789", "abcdefghijklmnopqrstuvwxyz", "qwertyuiopasdfghjklzxcvbnm")
_OBVIOUS = ("lightkeeper", "password", "moderator")

_HASHER = PasswordHasher()
_TURNS = threading.BoundedSemaphore(2)  # each hash takes 64 MB


def hash_new_password(password: str, username: str) -> str:
    if not MIN_LENGTH <= len(password) <= MAX_LENGTH:
        raise InvalidInputError(f"A password needs {MIN_LENGTH} to {MAX_LENGTH} characters.")
    if _is_easy_to_guess(password.lower(), username):
        raise InvalidInputError("That password is easy to guess. Try a few unrelated words.")
    with _TURNS:
        return _HASHER.hash(_normalised(password))


def require_same(password: str, again: str) -> None:
    if password != again:
        raise InvalidInputError("The two passwords differ.")


def password_matches(password: str, stored_hash: str | None) -> bool:
    """Takes as long without a hash, so that the wait does not tell which accounts exist."""
    with _TURNS:
        try:
            return _HASHER.verify(stored_hash or _decoy_hash(), _normalised(password))
        except VerificationError:
            return False


def _is_easy_to_guess(password: str, username: str) -> bool:
    rest = password
    for word in (username, *_OBVIOUS):
        rest = rest.replace(word, "")
    return len(set(rest)) < _MIN_DISTINCT or any(rest in run for run in _RUNS)


def _normalised(password: str) -> str:
    # Keyboards differ in how they encode an accent.
    return unicodedata.normalize("NFKC", password)


@cache
def _decoy_hash() -> str:
    return _HASHER.hash(new_token())
