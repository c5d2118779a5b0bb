"""Signing in with a password, staying signed in and signing out, with limits on guessing."""

from datetime import datetime, timedelta

from pydantic import Field
from sqlalchemy.orm import Session

from core import clock
from core.accounts.access import Actor, Permission, Role, require
from core.accounts.audit import record
from core.accounts.credentials import (
    canonical_username,
    hash_new_password,
    hash_token,
    new_token,
    password_matches,
)
from core.accounts.pseudonyms import load_pseudonyms
from core.errors import SignInError, TooManyAttemptsError
from core.store import Store
from core.stored_settings import StoredSettings
from db import accounts
from db.tables.accounts import AccountRow, AttemptRow, SessionRow

_WINDOW_MINUTES = 15
# Tightest for one username from one address, so that a stranger's guesses do not easily lock a
# moderator out of a shift.
PER_USERNAME_AND_ADDRESS = 5
PER_USERNAME = 30
PER_ADDRESS = 50

_WRONG = "That username and password do not match."


class SignInSettings(StoredSettings):
    key = "sign_in"

    session_hours: int = Field(
        default=14,
        ge=1,
        le=720,
        title="Hours until a sign-in ends",
        description="Make it longer than a shift. It applies from each person's next sign-in.",
    )


def _count_attempt(store: Store, username: str, address: str) -> None:
    """Call this before checking the password, so that guesses sent together all count."""
    username_hash = _hashed(store, username)
    now = clock.now()
    with store.write() as session:
        accounts.delete_attempts_before(session, now - timedelta(minutes=_WINDOW_MINUTES))
        recent = accounts.attempts_involving(session, username_hash, address)
        for_username = {row.id for row in recent if row.username_hash == username_hash}
        from_address = {row.id for row in recent if row.address == address}
        if (
            len(for_username & from_address) >= PER_USERNAME_AND_ADDRESS
            or len(for_username) >= PER_USERNAME
            or len(from_address) >= PER_ADDRESS
        ):
            raise TooManyAttemptsError(
                f"Too many attempts. Wait {_WINDOW_MINUTES} minutes, "
                "or ask an admin for a reset link, which works at once."
            )
        session.add(AttemptRow(username_hash=username_hash, address=address, at=now))


def forgive_attempts(session: Session, store: Store, username: str) -> None:
    accounts.delete_attempts(session, _hashed(store, username))


def sign_in(store: Store, username: str, password: str, address: str) -> str:
    """The token of a new session. `address` is where the attempt comes from."""
    username = canonical_username(username)
    _count_attempt(store, username, address)
    with store.read() as session:
        # PostgreSQL raises on a NUL, where there is merely no such account.
        known = accounts.account_named(session, username) if username.isprintable() else None
    matches = password_matches(password, known.password_hash if known else None)
    if known is None:
        raise SignInError(_WRONG)
    with store.write() as session:
        account = session.get_one(AccountRow, known.id)
        if matches and account.password_hash == known.password_hash:
            forgive_attempts(session, store, username)
            return start_session(session, account, "password")
        record(session, None, "session.wrong_password", account=account.id)
    raise SignInError(_WRONG)


def start_session(session: Session, account: AccountRow, method: str) -> str:
    """For callers that have established who this is."""
    now = clock.now()
    if accounts.active_account(session, account.id, now) is None:
        state = "is disabled" if account.disabled else "has expired"
        raise SignInError(f"This account {state}. Ask an admin.")
    token = new_token()
    lifetime = timedelta(hours=SignInSettings.load(session).session_hours)
    accounts.delete_expired_sessions(session, now)
    session.add(
        SessionRow(token_hash=hash_token(token), account_id=account.id, expires_at=now + lifetime)
    )
    account.signed_in_at = now
    record(session, actor_of(account), "session.sign_in", method=method)
    return token


def find_actor(store: Store, session_id: str) -> Actor | None:
    """Whose session this is, while it lasts. A session's id is the hash of its token."""
    with store.read() as session:
        account = accounts.signed_in_account(session, session_id, clock.now())
        return actor_of(account, session_id) if account else None


def actor_of(account: AccountRow, session_id: str | None = None) -> Actor:
    return Actor(account.id, account.name, Role(account.role), session_id)


def session_end(store: Store, actor: Actor) -> datetime | None:
    require(store, actor, Permission.OWN_ACCOUNT)
    with store.read() as session:
        row = session.get(SessionRow, actor.session_id or "")
        if row is None:
            return None
        account_end = session.get_one(AccountRow, row.account_id).expires_at
        return min(row.expires_at, account_end or row.expires_at)


def sign_out(store: Store, actor: Actor) -> None:
    require(store, actor, Permission.OWN_ACCOUNT)
    with store.write() as session:
        accounts.delete_session(session, actor.session_id or "")
        record(session, actor, "session.sign_out")


def change_password(store: Store, actor: Actor, current: str, new: str) -> None:
    """Also signs this account out everywhere else."""
    require(store, actor, Permission.OWN_ACCOUNT)
    with store.read() as session:
        known = session.get_one(AccountRow, actor.id)
    _count_attempt(store, known.username, address=f"account {known.id}")
    if not password_matches(current, known.password_hash):
        raise SignInError("That is not your current password.")
    with store.write() as session:  # it was no guess, even if the new one is refused
        forgive_attempts(session, store, known.username)
    password_hash = hash_new_password(new, known.username)
    with store.write() as session:
        session.get_one(AccountRow, known.id).password_hash = password_hash
        accounts.delete_sessions(session, known.id, keep=actor.session_id)
        accounts.delete_links(session, known.id)
        record(session, actor, "account.change_password")


def _hashed(store: Store, username: str) -> str:
    return load_pseudonyms(store).digest("sign-in", username)
