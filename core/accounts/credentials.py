"""What people sign in with: usernames, passwords and random tokens, and the rules for each."""

import secrets
import threading
import unicodedata
from functools import cache
from hashlib import sha256

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from core.errors import InvalidInputError

_MAX_USERNAME = 254  # the longest email address
_MAX_NAME = 60

MIN_PASSWORD_LENGTH = 12
MAX_PASSWORD_LENGTH = 256
_MIN_DISTINCT = 5
_RUNS = ("01234567890123456789", "abcdefghijklmnopqrstuvwxyz", "qwertyuiopasdfghjklzxcvbnm")
_OBVIOUS = ("lightkeeper", "password", "moderator")

_HASHER = PasswordHasher()
_HASHING_SLOTS = threading.BoundedSemaphore(2)  # each hash takes 64 MB


def new_token() -> str:
    return secrets.token_urlsafe(32)


def hash_token(token: str) -> str:
    """The store keeps only this, so that a copy of it signs no one in."""
    return sha256(token.encode(errors="surrogatepass")).hexdigest()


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


def hash_new_password(password: str, username: str) -> str:
    if not MIN_PASSWORD_LENGTH <= len(password) <= MAX_PASSWORD_LENGTH:
        raise InvalidInputError(
            f"A password needs {MIN_PASSWORD_LENGTH} to {MAX_PASSWORD_LENGTH} characters."
        )
    if _is_easy_to_guess(password.lower(), username):
        raise InvalidInputError("That password is easy to guess. Try a few unrelated words.")
    with _HASHING_SLOTS:
        return _HASHER.hash(_normalised(password))


def require_same(password: str, again: str) -> None:
    if password != again:
        raise InvalidInputError("The two passwords differ.")


def password_matches(password: str, stored_hash: str | None) -> bool:
    """Takes as long without a hash, so that the wait does not tell which accounts exist."""
    with _HASHING_SLOTS:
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
