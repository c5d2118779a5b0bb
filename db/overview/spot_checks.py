"""The sample of green messages, and what people made of it."""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import func, insert, literal, select
from sqlalchemy.orm import Session

from db.base import UTCDateTime
from db.forum.tables import MessageRow
from db.overview.tables import SpotCheckRow


def add_to_sample(session: Session, message_ids: Collection[int], now: datetime) -> None:
    """Add those of the messages that are current and that only the model has called green."""
    green = select(MessageRow.id, literal(now, UTCDateTime)).where(
        MessageRow.id.in_(message_ids),
        MessageRow.may_open_case,
        MessageRow.triage_model == "green",
        MessageRow.triage_human.is_(None),
    )
    session.execute(insert(SpotCheckRow).from_select(["message_id", "sampled_at"], green))


def unchecked(session: Session, since: datetime, limit: int) -> list[int]:
    """Newest first, since a miss that is found early can still be put right."""
    return list(
        session.scalars(
            select(SpotCheckRow.message_id)
            .join(MessageRow, MessageRow.id == SpotCheckRow.message_id)
            .where(
                SpotCheckRow.sampled_at >= since,
                SpotCheckRow.verdict.is_(None),
                MessageRow.has_text,
            )
            .order_by(SpotCheckRow.sampled_at.desc(), SpotCheckRow.message_id.desc())
            .limit(limit)
        )
    )


def verdict_counts(session: Session, since: datetime) -> dict[str | None, int]:
    rows = session.execute(
        select(SpotCheckRow.verdict, func.count())
        .where(SpotCheckRow.sampled_at >= since, SpotCheckRow.verdict.is_not(None))
        .group_by(SpotCheckRow.verdict)
    )
    return dict(rows.all())
