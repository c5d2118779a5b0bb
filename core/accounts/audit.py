"""The audit trail: writing to it, and reading it, as an admin or as a case's moderator."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy.orm import Session

from core import clock
from core.accounts.access import SYSTEM, Actor, Permission, require
from core.store import Store
from db import accounts
from db.tables.accounts import AuditRow

Detail = str | int | float | bool | Sequence[str] | Sequence[int] | None

_CASE_TRAIL_LIMIT = 500


@dataclass(frozen=True, slots=True)
class AuditEntry:
    id: int
    at: datetime
    actor_name: str  # at the time
    action: str
    case_id: int | None
    message_id: int | None
    details: dict[str, Any]
    actor_name_now: str
    account_name: str | None  # of the account that it is about, if that has been renamed since


def record(
    session: Session,
    actor: Actor | None,
    action: str,
    /,
    *,
    case_id: int | None = None,
    message_id: int | None = None,
    **details: Detail,
) -> None:
    """Add a row, such as "case.claim", in the transaction that makes the change.

    Details are ids, codes and numbers. Nothing can be erased from here, so never pass a member's
    words or name.
    """
    actor = actor or SYSTEM
    session.add(
        AuditRow(
            at=clock.now(),
            actor_id=actor.id,
            agent=actor.name if actor.id is None else None,
            action=action,
            topic=action.partition(".")[0],
            case_id=case_id,
            message_id=message_id,
            details={name: value for name, value in details.items() if value is not None},
        )
    )


def case_trail(store: Store, actor: Actor, case_id: int) -> list[AuditEntry]:
    """The latest entries about one case, oldest first."""
    require(store, actor, Permission.WORK_CASES)
    with store.read() as session:
        rows = accounts.newest_entries(session, _CASE_TRAIL_LIMIT, case_id=case_id)
        return _entries(session, rows[::-1])


def read_trail(
    store: Store,
    actor: Actor,
    *,
    before: int | None = None,
    case_id: int | None = None,
    actor_id: int | None = None,
    topic: str | None = None,
    limit: int = 50,
) -> list[AuditEntry]:
    """Newest first. For the next page, pass the last entry's id as `before`."""
    require(store, actor, Permission.READ_AUDIT)
    with store.read() as session:
        rows = accounts.newest_entries(
            session, limit, before=before, case_id=case_id, actor_id=actor_id, topic=topic
        )
        return _entries(session, rows)


def list_topics(store: Store, actor: Actor) -> list[str]:
    require(store, actor, Permission.READ_AUDIT)
    with store.read() as session:
        return accounts.topics(session)


def _entries(session: Session, rows: list[tuple[AuditRow, str]]) -> list[AuditEntry]:
    renamings = accounts.entries_of(session, accounts.RENAME)

    def name_then(account_id: int | None, row: AuditRow) -> str | None:
        later = (each.details for each in renamings if each.id >= row.id)
        return next((each["was"] for each in later if each["account"] == account_id), None)

    return [
        AuditEntry(
            id=row.id,
            at=row.at,
            actor_name=name_then(row.actor_id, row) or name_now,
            action=row.action,
            case_id=row.case_id,
            message_id=row.message_id,
            details=row.details,
            actor_name_now=name_now,
            account_name=name_then(row.details.get("account"), row),
        )
        for row, name_now in rows
    ]
