"""What a month's report counts."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from db.tables.cases import CaseRow, DecisionRow
from db.tables.forum import WRITTEN_AT, MessageRow, ThreadRow
from db.tables.reporting import FirstEpisodeRow, FirstLabelRow
from db.threads.filters import COMMUNITY


class CountedMessage(NamedTuple):
    written_at: datetime
    person_id: int
    community: str | None
    has_text: bool
    triage: str | None
    reply: str | None  # a person's rating where there is one, else the model's first
    model_version: str | None


class CountedCase(NamedTuple):
    person_id: int
    level: int
    closed_at: datetime | None
    outcome: str | None


def messages_between(session: Session, start: datetime, end: datetime) -> Iterator[CountedMessage]:
    """Deleted ones too, so that a deletion changes no count."""
    first = FirstLabelRow
    # Of any wording: a reply that was rated harmful is often edited or deleted afterwards.
    rated = (DecisionRow.message_id == MessageRow.id) & (DecisionRow.task == "reply")
    query = (
        select(
            *(WRITTEN_AT, MessageRow.person_id, COMMUNITY, MessageRow.has_text),
            *(first.triage, func.coalesce(DecisionRow.label, first.reply), first.model_version),
        )
        .join_from(MessageRow, ThreadRow)
        .outerjoin(first, first.message_id == MessageRow.id)
        .outerjoin(DecisionRow, rated)
        .where(WRITTEN_AT >= start, WRITTEN_AT < end)  # noqa: SIM300
    )
    rows = session.connection().execute(query.execution_options(yield_per=5000))
    return map(CountedMessage._make, rows)


def cases_between(session: Session, start: datetime, end: datetime) -> list[CountedCase]:
    first = FirstEpisodeRow
    rows = session.execute(
        select(CaseRow.person_id, first.level, first.closed_at, first.outcome)
        .join_from(first, CaseRow)
        .where(first.opened_at >= start, first.opened_at < end)
    )
    return [CountedCase(*row) for row in rows]


def span(session: Session) -> tuple[datetime | None, datetime | None]:
    """When the first and the latest thread began."""
    began = ThreadRow.started_at
    return session.scalar(select(func.min(began))), session.scalar(select(func.max(began)))
