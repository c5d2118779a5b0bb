"""Reading the audit trail: all of it for admins, a case's for its moderators."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from core.accounts.access import require
from core.accounts.actors import Actor
from core.accounts.permissions import Permission
from core.store import Store
from db.audit import queries
from db.audit.tables import AuditRow

_CASE_TRAIL_LIMIT = 500


@dataclass(frozen=True, slots=True)
class AuditEntry:
    id: int
    at: datetime
    actor_name: str
    action: str
    case_id: int | None
    message_id: int | None
    details: dict[str, Any]


def case_trail(store: Store, actor: Actor, case_id: int) -> list[AuditEntry]:
    """The latest entries about one case, oldest first."""
    require(store, actor, Permission.WORK_CASES)
    with store.read() as session:
        rows = queries.newest_entries(session, _CASE_TRAIL_LIMIT, case_id=case_id)
        return [_entry(*row) for row in reversed(rows)]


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
        rows = queries.newest_entries(
            session, limit, before=before, case_id=case_id, actor_id=actor_id, topic=topic
        )
        return [_entry(*row) for row in rows]


def list_topics(store: Store, actor: Actor) -> list[str]:
    require(store, actor, Permission.READ_AUDIT)
    with store.read() as session:
        return queries.topics(session)


def _entry(row: AuditRow, actor_name: str) -> AuditEntry:
    return AuditEntry(
        row.id, row.at, actor_name, row.action, row.case_id, row.message_id, row.details
    )
