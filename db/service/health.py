"""The queries behind the health check and the doctor: heartbeats, failures and waiting times."""

from collections.abc import Mapping
from datetime import datetime

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from db.scoring.scores import FAILED
from db.tables.accounts import AuditRow
from db.tables.alerts import AlertRow, DeliveryRow
from db.tables.scoring import ScoreRow
from db.tables.service import HeartbeatRow


def beat(session: Session, problems: Mapping[str, str | None], now: datetime) -> None:
    for part, problem in problems.items():
        session.merge(HeartbeatRow(part=part, at=now, problem=problem))


def heartbeats(session: Session) -> dict[str, HeartbeatRow]:
    return {row.part: row for row in session.scalars(select(HeartbeatRow))}


def latest_failures(session: Session, count: int) -> list[bool]:
    """Whether a model failed on each of the latest messages to be scored, newest first."""
    reasons = select(ScoreRow.unread_reason).order_by(ScoreRow.message_id.desc()).limit(count)
    return [reason == FAILED for reason in session.scalars(reasons)]


def oldest_unsent(session: Session) -> dict[int, datetime]:
    """By channel, when the alert that has waited longest was due."""
    due = func.min(func.coalesce(AlertRow.held_until, AlertRow.created_at))
    query = select(DeliveryRow.channel_id, due).join(AlertRow).where(DeliveryRow.sent_at.is_(None))
    return dict(session.execute(query.group_by(DeliveryRow.channel_id)).all())


def last_audited(session: Session, action: str) -> datetime | None:
    these = (AuditRow.topic == action.partition(".")[0]) & (AuditRow.action == action)
    return session.scalar(select(AuditRow.at).where(these).order_by(AuditRow.id.desc()).limit(1))
