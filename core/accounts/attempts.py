"""Limits on guessing passwords."""

from datetime import timedelta

from sqlalchemy.orm import Session

from core import clock
from core.accounts.errors import TooManyAttemptsError
from core.accounts.pseudonyms import load_pseudonyms
from core.store import Store
from db.accounts import queries
from db.accounts.tables import AttemptRow

WINDOW_MINUTES = 15
# Tightest for one username from one address, so that a stranger's guesses do not easily lock a
# moderator out of a shift.
PER_USERNAME_AND_ADDRESS = 5
PER_USERNAME = 30
PER_ADDRESS = 50


def count_attempt(store: Store, username: str, address: str) -> None:
    """Call this before checking the password, so that guesses sent together all count."""
    username_hash = _hashed(store, username)
    now = clock.now()
    with store.write() as session:
        queries.delete_attempts_before(session, now - timedelta(minutes=WINDOW_MINUTES))
        recent = queries.attempts_involving(session, username_hash, address)
        for_username = {row.id for row in recent if row.username_hash == username_hash}
        from_address = {row.id for row in recent if row.address == address}
        if (
            len(for_username & from_address) >= PER_USERNAME_AND_ADDRESS
            or len(for_username) >= PER_USERNAME
            or len(from_address) >= PER_ADDRESS
        ):
            raise TooManyAttemptsError(
                f"Too many attempts. Wait {WINDOW_MINUTES} minutes, "
                "or ask an admin for a reset link, which works at once."
            )
        session.add(AttemptRow(username_hash=username_hash, address=address, at=now))


def forgive_attempts(session: Session, store: Store, username: str) -> None:
    queries.delete_attempts(session, _hashed(store, username))


def _hashed(store: Store, username: str) -> str:
    return load_pseudonyms(store).digest("sign-in", username)
