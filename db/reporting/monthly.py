"""What a month's report counts."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from db.reporting.definitions import IS_PERSON, counted_cases, opened_between, written_between
from db.tables.cases import CaseRow, DecisionRow
from db.tables.forum import WRITTEN_AT, MessageRow, PersonRow, ThreadRow
from db.tables.reporting import FirstEpisodeRow, FirstLabelRow
from db.threads.filters import COMMUNITY


class CountedMessage(NamedTuple):
    written_at: datetime
    person_id: int
    is_person: bool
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
            *(WRITTEN_AT, MessageRow.person_id, IS_PERSON, COMMUNITY, MessageRow.has_text),
            *(first.triage, func.coalesce(DecisionRow.label, first.reply), first.model_version),
        )
        .join_from(MessageRow, ThreadRow)
        .join(PersonRow, PersonRow.id == MessageRow.person_id)
        .outerjoin(first, first.message_id == MessageRow.id)
        .outerjoin(DecisionRow, rated)
        .where(written_between(start, end))
    )
    rows = session.connection().execute(query.execution_options(yield_per=5000))
    return map(CountedMessage._make, rows)


def cases_between(session: Session, start: datetime, end: datetime) -> list[CountedCase]:
    first = FirstEpisodeRow
    cases = counted_cases(CaseRow.person_id, first.level, first.closed_at, first.outcome)
    return [CountedCase(*row) for row in session.execute(cases.where(opened_between(start, end)))]


def span(session: Session) -> tuple[datetime | None, datetime | None]:
    """When the first and the latest thread began."""
    began = ThreadRow.started_at
    return session.scalar(select(func.min(began))), session.scalar(select(func.max(began)))
