"""The queries of `core.accounts`: accounts and the ways into them."""

from collections.abc import Collection, Sequence
from datetime import datetime

from sqlalchemy import BindParameter, ColumnElement, bindparam, delete, func, or_, select
from sqlalchemy.orm import Session

from db.tables.accounts import AccountRow, AttemptRow, LinkRow, SessionRow
from db.tables.base import UTCDateTime
from db.tables.forum import PersonRow, SourceRow


def is_active(now: datetime | BindParameter[datetime]) -> ColumnElement[bool]:
    return ~AccountRow.disabled & or_(AccountRow.expires_at.is_(None), AccountRow.expires_at > now)


# Built once: every action and query of every page begins with it.
_NOW: BindParameter[datetime] = bindparam("now", type_=UTCDateTime)
_SIGNED_IN = (
    select(AccountRow)
    .join(SessionRow)
    .where(
        SessionRow.token_hash == bindparam("hash"), SessionRow.expires_at > _NOW, is_active(_NOW)
    )
)


def active_account(session: Session, account_id: int, now: datetime) -> AccountRow | None:
    return session.scalar(select(AccountRow).where(AccountRow.id == account_id, is_active(now)))


def active_accounts(
    session: Session, roles: Collection[str], now: datetime
) -> Sequence[AccountRow]:
    query = select(AccountRow).where(AccountRow.role.in_(roles), is_active(now))
    return session.scalars(query.order_by(func.lower(AccountRow.name))).all()


def all_accounts(session: Session) -> Sequence[AccountRow]:
    return session.scalars(select(AccountRow).order_by(func.lower(AccountRow.name))).all()


def has_role(session: Session, role: str) -> bool:
    return session.scalar(select(AccountRow.id).where(AccountRow.role == role).limit(1)) is not None


def account_named(session: Session, username: str) -> AccountRow | None:
    return session.scalar(select(AccountRow).where(AccountRow.username == username))


def account_of_subject(session: Session, subject: str) -> AccountRow | None:
    return session.scalar(select(AccountRow).where(AccountRow.oidc_subject == subject))


def signed_in_account(session: Session, token_hash: str, now: datetime) -> AccountRow | None:
    return session.scalar(_SIGNED_IN, {"hash": token_hash, "now": now})


def session_counts(session: Session, now: datetime) -> dict[int, int]:
    query = select(SessionRow.account_id, func.count()).where(SessionRow.expires_at > now)
    return {row[0]: row[1] for row in session.execute(query.group_by(SessionRow.account_id))}


def delete_session(session: Session, token_hash: str) -> None:
    session.execute(delete(SessionRow).where(SessionRow.token_hash == token_hash))


def delete_sessions(session: Session, account_id: int, keep: str | None = None) -> None:
    session.execute(
        delete(SessionRow).where(SessionRow.account_id == account_id, SessionRow.token_hash != keep)
    )


def delete_expired_sessions(session: Session, now: datetime) -> None:
    session.execute(delete(SessionRow).where(SessionRow.expires_at <= now))


def delete_links(session: Session, account_id: int | None) -> None:
    session.execute(delete(LinkRow).where(LinkRow.account_id == account_id))


def attempts_involving(session: Session, username_hash: str, address: str) -> Sequence[AttemptRow]:
    involved = or_(AttemptRow.username_hash == username_hash, AttemptRow.address == address)
    return session.scalars(select(AttemptRow).where(involved)).all()


def delete_attempts(session: Session, username_hash: str) -> None:
    session.execute(delete(AttemptRow).where(AttemptRow.username_hash == username_hash))


def delete_attempts_before(session: Session, moment: datetime) -> None:
    session.execute(delete(AttemptRow).where(AttemptRow.at <= moment))


def named_members(session: Session, after: int, limit: int) -> list[tuple[int, str, str]]:
    """Id, source and name."""
    query = (
        select(PersonRow.id, SourceRow.name, PersonRow.name)
        .join(SourceRow)
        .where(PersonRow.id > after, PersonRow.name.is_not(None))
    )
    rows = session.execute(query.order_by(PersonRow.id).limit(limit))
    return [(id, source, name or "") for id, source, name in rows]
