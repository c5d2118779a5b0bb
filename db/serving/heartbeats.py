"""Writing and reading heartbeats."""

from collections.abc import Mapping
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from db.serving.tables import HeartbeatRow


def beat(session: Session, problems: Mapping[str, str | None], now: datetime) -> None:
    for part, problem in problems.items():
        session.merge(HeartbeatRow(part=part, at=now, problem=problem))


def heartbeats(session: Session) -> dict[str, HeartbeatRow]:
    return {row.part: row for row in session.scalars(select(HeartbeatRow))}
