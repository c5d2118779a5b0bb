"""Managing the team's accounts."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from types import EllipsisType
from typing import Any

from sqlalchemy.orm import Session

from core import clock
from core.accounts.access import GRANTS, Actor, Permission, Role, require
from core.accounts.audit import record
from core.accounts.credentials import valid_name, valid_username
from core.accounts.links import LinkPurpose, add_account, issue_link
from core.errors import InvalidInputError, NotFoundError
from core.store import Store
from db import accounts
from db.audit import RENAME
from db.cases.rows import release_claims
from db.tables.accounts import AccountRow


class AccountStatus(StrEnum):
    ACTIVE = "active"
    INVITED = "invited"
    EXPIRED = "expired"
    DISABLED = "disabled"


@dataclass(frozen=True, slots=True)
class Account:
    id: int
    username: str
    name: str
    role: Role
    status: AccountStatus
    has_password: bool
    expires_at: datetime | None
    signed_in_at: datetime | None
    sessions: int


@dataclass(frozen=True, slots=True)
class Colleague:
    id: int
    name: str


def colleagues(store: Store, actor: Actor) -> list[Colleague]:
    """Everyone who can work on cases, the actor included."""
    require(store, actor, Permission.WORK_CASES)
    roles = [role for role, granted in GRANTS.items() if Permission.WORK_CASES in granted]
    with store.read() as session:
        rows = accounts.active_accounts(session, roles, clock.now())
        return [Colleague(row.id, row.name) for row in rows]


def own_account(store: Store, actor: Actor) -> Account:
    require(store, actor, Permission.OWN_ACCOUNT)
    with store.read() as session:
        counts = accounts.session_counts(session, clock.now())
        return _account(session.get_one(AccountRow, actor.id), counts)


def list_accounts(store: Store, actor: Actor) -> list[Account]:
    require(store, actor, Permission.MANAGE_PEOPLE)
    with store.read() as session:
        counts = accounts.session_counts(session, clock.now())
        return [_account(row, counts) for row in accounts.all_accounts(session)]


def invite(
    store: Store,
    actor: Actor,
    username: str,
    name: str,
    role: Role,
    base_url: str,
    expires_at: datetime | None = None,
) -> str:
    """Create an account, and return the link with which its owner takes it up."""
    require(store, actor, Permission.MANAGE_PEOPLE)
    _refuse_past(expires_at)
    with store.write() as session:
        account = add_account(session, username, name, role)
        account.expires_at = expires_at
        record(session, actor, "account.invite", account=account.id, **_terms(account))
        return issue_link(session, LinkPurpose.INVITATION, account.id, base_url)


def reset_link(store: Store, actor: Actor, account_id: int, base_url: str) -> str:
    """A link to set a new password. The old one works until the link is used."""
    require(store, actor, Permission.MANAGE_PEOPLE)
    with store.write() as session:
        account = _get(session, account_id)
        status = _status(account)
        if status in (AccountStatus.DISABLED, AccountStatus.EXPIRED):
            raise InvalidInputError(f"This account is {status}, so a link would not open it.")
        record(session, actor, "account.reset", account=account.id)
        purpose = LinkPurpose.INVITATION if status is AccountStatus.INVITED else LinkPurpose.RESET
        return issue_link(session, purpose, account.id, base_url)


def update_account(
    store: Store,
    actor: Actor,
    account_id: int,
    name: str | None = None,
    role: Role | None = None,
    expires_at: datetime | EllipsisType | None = ...,
) -> None:
    """What is not given stays as it is. `expires_at=None` lifts the last day."""
    require(store, actor, Permission.MANAGE_PEOPLE)
    with store.write() as session:
        account = _get(session, account_id)
        if name is not None and (name := valid_name(name)) != account.name:
            record(session, actor, RENAME, account=account.id, was=account.name, now=name)
            account.name = name
        role = role or Role(account.role)
        if isinstance(expires_at, EllipsisType):
            expires_at = account.expires_at
        if (role, expires_at) == (account.role, account.expires_at):
            return
        _refuse_own(actor, account_id)
        if expires_at != account.expires_at:
            _refuse_past(expires_at)
        if role != account.role or _status(account) is AccountStatus.EXPIRED:
            accounts.delete_sessions(session, account_id)
        account.role, account.expires_at = role, expires_at
        record(session, actor, "account.update", account=account.id, **_terms(account))
        _release_claims(session, actor, account_id)


def disable_account(store: Store, actor: Actor, account_id: int) -> None:
    require(store, actor, Permission.MANAGE_PEOPLE)
    _refuse_own(actor, account_id)
    with store.write() as session:
        _get(session, account_id).disabled = True
        accounts.delete_sessions(session, account_id)
        accounts.delete_links(session, account_id)
        record(session, actor, "account.disable", account=account_id)
        _release_claims(session, actor, account_id)


def enable_account(store: Store, actor: Actor, account_id: int) -> None:
    require(store, actor, Permission.MANAGE_PEOPLE)
    with store.write() as session:
        _get(session, account_id).disabled = False
        record(session, actor, "account.enable", account=account_id)


def end_sessions(store: Store, actor: Actor, account_id: int) -> None:
    require(store, actor, Permission.MANAGE_PEOPLE)
    with store.write() as session:
        accounts.delete_sessions(session, _get(session, account_id).id)
        record(session, actor, "account.end_sessions", account=account_id)


def recover_admin(store: Store, actor: Actor, username: str, base_url: str, create: bool) -> str:
    """The way back in: restore an admin's account, or with `create` make one, and give a link."""
    require(store, actor, Permission.MANAGE_PEOPLE)
    username = valid_username(username)
    with store.write() as session:
        account = accounts.account_named(session, username)
        if not create and (account is None or account.role != Role.ADMIN):
            admins = [
                row.username for row in accounts.all_accounts(session) if row.role == Role.ADMIN
            ]
            raise NotFoundError(
                f"No admin has that username (admins: {', '.join(admins) or 'none'}). "
                "To make it an admin's, add --make-admin."
            )
        account = account or add_account(session, username, username[:60], Role.ADMIN)
        account.role, account.disabled, account.expires_at = Role.ADMIN, False, None
        accounts.delete_sessions(session, account.id)
        record(session, actor, "account.recover", account=account.id)
        return issue_link(session, LinkPurpose.RESET, account.id, base_url)


def _get(session: Session, account_id: int) -> AccountRow:
    account = session.get(AccountRow, account_id)
    if account is None:
        raise NotFoundError("There is no such account.")
    return account


def _release_claims(session: Session, actor: Actor, account_id: int) -> None:
    """Colleagues pass over a held case, so none stays with someone who cannot work on it."""
    account = _get(session, account_id)
    locked_out = _status(account) in (AccountStatus.DISABLED, AccountStatus.EXPIRED)
    if locked_out or Permission.WORK_CASES not in GRANTS[Role(account.role)]:
        for case_id in release_claims(session, account_id, clock.now()):
            record(session, actor, "case.release", case_id=case_id, account=account_id)


def _refuse_own(actor: Actor, account_id: int) -> None:
    # This is what keeps one working admin.
    if actor.id == account_id:
        raise InvalidInputError("Only another admin can take away or limit your own access.")


def _refuse_past(expires_at: datetime | None) -> None:
    if expires_at and expires_at <= clock.now():
        raise InvalidInputError("That last day has already passed.")


def _terms(account: AccountRow) -> dict[str, Any]:
    return {"role": account.role, "until": account.expires_at and account.expires_at.isoformat()}


def _status(row: AccountRow) -> AccountStatus:
    if row.disabled:
        return AccountStatus.DISABLED
    if row.expires_at and row.expires_at <= clock.now():
        return AccountStatus.EXPIRED
    return AccountStatus.ACTIVE if row.signed_in_at else AccountStatus.INVITED


def _account(row: AccountRow, session_counts: dict[int, int]) -> Account:
    return Account(
        id=row.id,
        username=row.username,
        name=row.name,
        role=Role(row.role),
        status=_status(row),
        has_password=row.password_hash is not None,
        expires_at=row.expires_at,
        signed_in_at=row.signed_in_at,
        sessions=session_counts.get(row.id, 0),
    )
