"""The sample of green messages, and what people made of it."""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import exists, func, insert, literal, select
from sqlalchemy.orm import Session

from db.base import UTCDateTime
from db.forum.tables import MessageRow
from db.overview.tables import SpotCheckRow

_AS_SAMPLED = (
    MessageRow.has_text & (MessageRow.triage == "green") & MessageRow.triage_human.is_(None)
)


def add_to_sample(session: Session, message_ids: Collection[int], now: datetime) -> None:
    """Add those of the messages that are current and that only the model has called green."""
    green = select(MessageRow.id, literal(now, UTCDateTime)).where(
        MessageRow.id.in_(message_ids),
        MessageRow.may_open_case,
        _AS_SAMPLED,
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
                _AS_SAMPLED,
            )
            .order_by(SpotCheckRow.sampled_at.desc(), SpotCheckRow.message_id.desc())
            .limit(limit)
        )
    )


def is_as_sampled(session: Session, message_id: int) -> bool:
    return bool(session.scalar(select(exists().where(MessageRow.id == message_id, _AS_SAMPLED))))


def verdict_counts(session: Session, since: datetime) -> dict[str | None, int]:
    rows = session.execute(
        select(SpotCheckRow.verdict, func.count())
        .where(SpotCheckRow.sampled_at >= since, SpotCheckRow.verdict.is_not(None))
        .group_by(SpotCheckRow.verdict)
    )
    return dict(rows.all())
