"""Signing in with a password, staying signed in, and signing out."""

from datetime import datetime, timedelta

from sqlalchemy.orm import Session

from core import clock
from core.accounts.access import require
from core.accounts.actors import Actor
from core.accounts.attempts import count_attempt, forgive_attempts
from core.accounts.errors import SignInError
from core.accounts.names import canonical_username
from core.accounts.passwords import hash_new_password, password_matches
from core.accounts.permissions import Permission, Role
from core.accounts.settings import SignInSettings
from core.accounts.tokens import hash_token, new_token
from core.audit.trail import record
from core.store import Store
from db.accounts import queries
from db.accounts.tables import AccountRow, SessionRow

_WRONG = "That username and password do not match."


def sign_in(store: Store, username: str, password: str, address: str) -> str:
    """The token of a new session. `address` is where the attempt comes from."""
    username = canonical_username(username)
    count_attempt(store, username, address)
    with store.read() as session:
        # PostgreSQL raises on a NUL, where there is merely no such account.
        known = queries.account_named(session, username) if username.isprintable() else None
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
    if queries.active_account(session, account.id, now) is None:
        state = "is disabled" if account.disabled else "has expired"
        raise SignInError(f"This account {state}. Ask an admin.")
    token = new_token()
    lifetime = timedelta(hours=SignInSettings.load(session).session_hours)
    queries.delete_expired_sessions(session, now)
    session.add(
        SessionRow(token_hash=hash_token(token), account_id=account.id, expires_at=now + lifetime)
    )
    account.signed_in_at = now
    record(session, actor_of(account), "session.sign_in", method=method)
    return token


def find_actor(store: Store, session_id: str) -> Actor | None:
    """Whose session this is, while it lasts. A session's id is the hash of its token."""
    with store.read() as session:
        account = queries.signed_in_account(session, session_id, clock.now())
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
        queries.delete_session(session, actor.session_id or "")
        record(session, actor, "session.sign_out")


def change_password(store: Store, actor: Actor, current: str, new: str) -> None:
    """Also signs this account out everywhere else."""
    require(store, actor, Permission.OWN_ACCOUNT)
    with store.read() as session:
        known = session.get_one(AccountRow, actor.id)
    count_attempt(store, known.username, address=f"account {known.id}")
    if not password_matches(current, known.password_hash):
        raise SignInError("That is not your current password.")
    with store.write() as session:  # it was no guess, even if the new one is refused
        forgive_attempts(session, store, known.username)
    password_hash = hash_new_password(new, known.username)
    with store.write() as session:
        session.get_one(AccountRow, known.id).password_hash = password_hash
        queries.delete_sessions(session, known.id, keep=actor.session_id)
        queries.delete_links(session, known.id)
        record(session, actor, "account.change_password")
