"""Reading the audit trail."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from db.accounts.tables import AccountRow
from db.audit.tables import AuditRow

RENAME = "account.rename"


def newest_entries(
    session: Session,
    limit: int,
    *,
    before: int | None = None,
    case_id: int | None = None,
    actor_id: int | None = None,
    topic: str | None = None,
) -> list[tuple[AuditRow, str]]:
    """Each row with the present name of whoever acted."""
    query = select(AuditRow, func.coalesce(AccountRow.name, AuditRow.agent, "")).outerjoin(
        AccountRow, AccountRow.id == AuditRow.actor_id
    )
    wanted = ((AuditRow.case_id, case_id), (AuditRow.actor_id, actor_id), (AuditRow.topic, topic))
    query = query.where(*(column == value for column, value in wanted if value is not None))
    if before is not None:
        query = query.where(AuditRow.id < before)
    rows = session.execute(query.order_by(AuditRow.id.desc()).limit(limit))
    return [(row, name) for row, name in rows]


def entries_of(session: Session, action: str) -> Sequence[AuditRow]:
    """Oldest first. For an action whose topic has few entries."""
    these = (AuditRow.topic == action.partition(".")[0], AuditRow.action == action)
    return session.scalars(select(AuditRow).where(*these).order_by(AuditRow.id)).all()


def latest_id(session: Session, topic: str) -> int:
    return session.scalar(select(func.max(AuditRow.id)).where(AuditRow.topic == topic)) or 0


def anyone_acted_since(session: Session, moment: datetime) -> bool:
    """Anyone with an account."""
    their_last = select(AuditRow.at).where(AuditRow.actor_id == AccountRow.id)
    acted_at = their_last.order_by(AuditRow.id.desc()).limit(1).scalar_subquery()
    return session.scalar(select(AccountRow.id).where(acted_at > moment).limit(1)) is not None


def topics(session: Session) -> list[str]:
    """One step along the index for each topic: DISTINCT would read all of it."""
    found = [""]
    while topic := session.scalar(
        select(func.min(AuditRow.topic)).where(AuditRow.topic > found[-1])
    ):
        found.append(topic)
    return found[1:]
