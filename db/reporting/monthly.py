"""What a month's report counts."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from db.ingest.lookup import AnyRow
from db.tables.cases import CaseRow
from db.tables.forum import WRITTEN_AT, MessageRow, ThreadRow
from db.tables.reporting import FirstEpisodeRow, FirstLabelRow
from db.threads.filters import COMMUNITY


def messages_between(session: Session, start: datetime, end: datetime) -> Iterator[AnyRow]:
    """Deleted ones too, so that a deletion changes no count."""
    first = FirstLabelRow
    query = (
        select(
            *(WRITTEN_AT, MessageRow.person_id, COMMUNITY, MessageRow.has_text),
            *(first.triage, first.reply, first.model_version),
        )
        .join_from(MessageRow, ThreadRow)
        .outerjoin(first)
        .where(WRITTEN_AT >= start, WRITTEN_AT < end)  # noqa: SIM300
    )
    return iter(session.connection().execute(query.execution_options(yield_per=5000)))


def cases_between(session: Session, start: datetime, end: datetime) -> Sequence[AnyRow]:
    first = FirstEpisodeRow
    return session.execute(
        select(CaseRow.person_id, first.level, first.closed_at, first.outcome)
        .join_from(first, CaseRow)
        .where(first.opened_at >= start, first.opened_at < end)
    ).all()


def span(session: Session) -> tuple[datetime | None, datetime | None]:
    """When the first and the latest thread began."""
    began = ThreadRow.started_at
    return session.scalar(select(func.min(began))), session.scalar(select(func.max(began)))
