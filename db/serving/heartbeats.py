"""Signs of life: heartbeats, and how the latest scoring went."""

from collections.abc import Mapping
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from db.scoring.scores import FAILED
from db.scoring.tables import ScoreRow
from db.serving.tables import HeartbeatRow


def beat(session: Session, problems: Mapping[str, str | None], now: datetime) -> None:
    for part, problem in problems.items():
        session.merge(HeartbeatRow(part=part, at=now, problem=problem))


def heartbeats(session: Session) -> dict[str, HeartbeatRow]:
    return {row.part: row for row in session.scalars(select(HeartbeatRow))}


def latest_failures(session: Session, count: int) -> list[bool]:
    """Whether a model failed on each of the latest messages to be scored, newest first."""
    reasons = select(ScoreRow.unread_reason).order_by(ScoreRow.message_id.desc()).limit(count)
    return [reason == FAILED for reason in session.scalars(reasons)]
