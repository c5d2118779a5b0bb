"""Links that open an account: the first admin's, invitations and resets, and the demo's."""

from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum

from sqlalchemy.orm import Session

from core import clock
from core.accounts.access import Role
from core.accounts.audit import record
from core.accounts.credentials import (
    hash_new_password,
    hash_token,
    new_token,
    valid_name,
    valid_username,
)
from core.accounts.sessions import actor_of, forgive_attempts, start_session
from core.demo_marker import DemoMarker
from core.errors import ConflictError, ForbiddenError, SignInError
from core.store import Store
from db import accounts
from db.tables.accounts import AccountRow, LinkRow


class LinkPurpose(StrEnum):
    SETUP = "setup"
    INVITATION = "invitation"
    RESET = "reset"
    DEMO = "demo"


LIFETIMES = {
    LinkPurpose.SETUP: timedelta(days=1),
    LinkPurpose.INVITATION: timedelta(days=7),
    LinkPurpose.RESET: timedelta(days=1),
    LinkPurpose.DEMO: timedelta(days=7),
}
_INVALID_LINK = "This link has been used, replaced or has expired. Ask for a new one."


@dataclass(frozen=True, slots=True)
class LinkOwner:
    """Whom a link is for. The first admin has no username or name yet."""

    username: str | None
    name: str | None
    role: Role


def setup_link(store: Store, base_url: str) -> str | None:
    """A link that creates the first admin, or None once there is one."""
    with store.write() as session:
        if accounts.has_role(session, Role.ADMIN):
            return None
        return issue_link(session, LinkPurpose.SETUP, None, base_url)


def demo_link(store: Store, base_url: str) -> str:
    """A link that signs in as an admin, as often as it is opened. Only for the fictional forum."""
    with store.write() as session:
        if not DemoMarker.load(session).fictional:
            raise ForbiddenError("Only the demo's store can be opened without a password.")
        account = accounts.account_named(session, "demo")
        account = account or add_account(session, "demo", "Demo admin", Role.ADMIN)
        return issue_link(session, LinkPurpose.DEMO, account.id, base_url)


def issue_link(
    session: Session, purpose: LinkPurpose, account_id: int | None, base_url: str
) -> str:
    """It replaces the account's earlier links."""
    token = new_token()
    accounts.delete_links(session, account_id)
    session.add(
        LinkRow(
            token_hash=hash_token(token),
            purpose=purpose,
            account_id=account_id,
            expires_at=clock.now() + LIFETIMES[purpose],
        )
    )
    path = "demo" if purpose is LinkPurpose.DEMO else "welcome"
    return f"{base_url.rstrip('/')}/{path}?token={token}"


def add_account(session: Session, username: str, name: str, role: Role) -> AccountRow:
    account = AccountRow(username=valid_username(username), name=valid_name(name), role=role)
    if accounts.account_named(session, account.username):
        raise ConflictError("There is already an account with that username.")
    session.add(account)
    session.flush()
    return account


def describe_link(store: Store, token: str) -> LinkOwner:
    """Looking does not use the link up: mail and chat programs open links to preview them."""
    with store.read() as session:
        account = _owner(session, token)
        if account is None:
            return LinkOwner(None, None, Role.ADMIN)
        return LinkOwner(account.username, account.name, Role(account.role))


def accept_link(store: Store, token: str, password: str, username: str = "", name: str = "") -> str:
    """Set the password and sign in. Only the first admin gives a username and a name."""
    username = describe_link(store, token).username or valid_username(username)
    password_hash = hash_new_password(password, username)
    with store.write() as session:
        account = use_link(session, token) or add_account(session, username, name, Role.ADMIN)
        account.password_hash = password_hash
        forgive_attempts(session, store, username)
        record(session, actor_of(account), "account.set_password")
        return start_session(session, account, "link")


def use_link(session: Session, token: str) -> AccountRow | None:
    """Spend a link, and close every earlier way into its account."""
    account = _owner(session, token)
    accounts.delete_links(session, account.id if account else None)
    if account:
        accounts.delete_sessions(session, account.id)
        account.password_hash = account.oidc_subject = None
    return account


def enter_demo(store: Store, token: str) -> str:
    with store.write() as session:
        link = _live_link(session, token)
        if link.purpose != LinkPurpose.DEMO:
            raise SignInError(_INVALID_LINK)
        return start_session(session, session.get_one(AccountRow, link.account_id), "demo")


def needs_admin(store: Store) -> bool:
    with store.read() as session:
        return not accounts.has_role(session, Role.ADMIN)


def _owner(session: Session, token: str) -> AccountRow | None:
    link = _live_link(session, token)
    if link.account_id is None:
        if accounts.has_role(session, Role.ADMIN):
            raise SignInError(_INVALID_LINK)
        return None
    account = accounts.active_account(session, link.account_id, clock.now())
    if account is None or link.purpose == LinkPurpose.DEMO:
        raise SignInError(_INVALID_LINK)
    return account


def _live_link(session: Session, token: str) -> LinkRow:
    link = session.get(LinkRow, hash_token(token))
    if link is None or link.expires_at <= clock.now():
        raise SignInError(_INVALID_LINK)
    return link
