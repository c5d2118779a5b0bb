"""What the analyses read, in short queries that hold up no writer, and their lists of people."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Row, delete, func, or_, select
from sqlalchemy.orm import Session

from db.cases.labels import TEACHES
from db.statements import insert_rows
from db.tables.cases import DecisionRow
from db.tables.forum import (
    WRITTEN_AT,
    MessageRow,
    PersonRow,
    SourceRow,
    TextRow,
    ThreadRow,
)
from db.tables.reporting import CohortListRow, CohortMemberRow
from db.tables.scoring import TONE, ReadingRow, ScoreRow
from db.threads.filters import COMMUNITY, Filters, conditions


class MessageOutline(NamedTuple):
    id: int
    person_id: int
    thread_id: int
    community: str | None
    created_at: datetime | None
    opens: bool


class EarlierReading(NamedTuple):
    id: int
    mean: bytes
    p_amber: float
    p_urgent: float
    tone: float


class MessageScores(NamedTuple):
    id: int
    thread_id: int
    community: str | None
    parent_id: int | None
    opens: bool
    person_id: int
    author: str | None
    created_at: datetime | None
    has_text: bool
    triage: str | None
    reply: str | None
    tone: float | None
    forecast_low: float | None
    forecast: float | None
    forecast_high: float | None


class DatedMessage(NamedTuple):
    id: int
    person_id: int
    thread_id: int
    created_at: datetime


class MessageText(NamedTuple):
    id: int
    person_id: int
    created_at: datetime | None
    title: str
    body: str
    quotations: list[list[Any]] | None


class LabelledMessage(NamedTuple):
    id: int
    parent_id: int | None
    opens: bool
    person_id: int
    author_role: str | None
    triage_human: str | None
    external_id: str
    created_at: datetime | None
    thread: str  # its id at the source
    community: str | None
    title: str | None
    body: str | None


def outline(session: Session, after: int, limit: int) -> list[MessageOutline]:
    query = select(
        MessageRow.id,
        MessageRow.person_id,
        MessageRow.thread_id,
        COMMUNITY,
        MessageRow.created_at,
        MessageRow.opens,
    ).join_from(MessageRow, ThreadRow)
    query = query.where(MessageRow.id > after).order_by(MessageRow.id).limit(limit)
    return list(map(MessageOutline._make, session.connection().execute(query)))


def earlier_texts(
    session: Session, ids: Collection[int], cutoff: datetime
) -> Sequence[Row[int, str, str]]:
    query = select(MessageRow.id, TextRow.title, TextRow.body).join_from(MessageRow, TextRow)
    return session.connection().execute(query.where(*_unedited(ids, cutoff))).all()


def earlier_readings(
    session: Session, ids: Collection[int], cutoff: datetime, fingerprint: str
) -> list[EarlierReading]:
    """With the model's triage. A moderator's label may have been given with hindsight."""
    query = (
        select(
            MessageRow.id,
            ReadingRow.mean,
            func.coalesce(ScoreRow.p_amber, 0.0),
            func.coalesce(ScoreRow.p_red + ScoreRow.p_crisis, 0.0),
            ReadingRow.tone,
        )
        .join_from(MessageRow, ReadingRow)
        .join(ScoreRow, ScoreRow.message_id == MessageRow.id)
        .where(*_unedited(ids, cutoff), ReadingRow.fingerprint == fingerprint)
    )
    return list(map(EarlierReading._make, session.connection().execute(query)))


def all_lists(session: Session) -> Sequence[Row[int, str, int]]:
    """Id, name and size."""
    query = select(CohortListRow.id, CohortListRow.name, func.count(CohortMemberRow.person_id))
    query = query.outerjoin(CohortMemberRow).group_by(CohortListRow.id)
    return session.connection().execute(query.order_by(CohortListRow.name)).all()


def find_list(session: Session, name: str) -> int | None:
    return session.scalar(select(CohortListRow.id).where(CohortListRow.name == name))


def add_list(session: Session, name: str, people: Sequence[int]) -> int:
    row = CohortListRow(name=name)
    session.add(row)
    session.flush()
    insert_rows(session, CohortMemberRow, [{"list_id": row.id, "person_id": id_} for id_ in people])
    return row.id


def drop_list(session: Session, list_id: int) -> None:
    session.execute(delete(CohortMemberRow).where(CohortMemberRow.list_id == list_id))
    session.execute(delete(CohortListRow).where(CohortListRow.id == list_id))


def thread_ids(session: Session, filters: Filters) -> Sequence[int]:
    wanted = conditions(filters, ThreadRow.triage, ThreadRow.community, ThreadRow.started_at)
    return session.scalars(select(ThreadRow.id).where(*wanted).order_by(ThreadRow.id)).all()


def thread_messages(session: Session, ids: Collection[int]) -> list[MessageScores]:
    """Thread by thread, in order, with scores and without words."""
    query = (
        select(
            MessageRow.id,
            MessageRow.thread_id,
            ThreadRow.community,
            MessageRow.parent_id,
            MessageRow.opens,
            MessageRow.person_id,
            PersonRow.name,
            MessageRow.created_at,
            MessageRow.has_text,
            MessageRow.triage,
            ScoreRow.reply,
            TONE,
            ScoreRow.forecast_low,
            ScoreRow.forecast,
            ScoreRow.forecast_high,
        )
        .join_from(MessageRow, ThreadRow)
        .join(PersonRow, PersonRow.id == MessageRow.person_id)
        .outerjoin(ScoreRow, ScoreRow.message_id == MessageRow.id)
        .where(MessageRow.thread_id.in_(ids))
        .order_by(MessageRow.thread_id, MessageRow.position)
    )
    return list(map(MessageScores._make, session.connection().execute(query)))


def human_reply_labels(session: Session) -> dict[int, str]:
    query = select(DecisionRow.message_id, DecisionRow.label).join(MessageRow)
    return dict(iter(session.execute(query.where(DecisionRow.task == "reply", TEACHES))))


def thread_names(session: Session, ids: Collection[int]) -> dict[int, tuple[str, str]]:
    """Each thread's source, and its id there."""
    query = select(ThreadRow.id, SourceRow.name, ThreadRow.external_id).join(SourceRow)
    return {row[0]: (row[1], row[2]) for row in session.execute(query.where(ThreadRow.id.in_(ids)))}


def dated_messages(session: Session, after: int, limit: int) -> list[DatedMessage]:
    query = select(MessageRow.id, MessageRow.person_id, MessageRow.thread_id, MessageRow.created_at)
    query = query.where(MessageRow.id > after, MessageRow.created_at.is_not(None))
    return list(
        map(
            DatedMessage._make,
            session.connection().execute(query.order_by(MessageRow.id).limit(limit)),
        )
    )


def cohort_messages(
    session: Session, ids: range, filters: Filters, list_id: int | None, posts_only: bool
) -> Sequence[Row[int, int]]:
    """The id and writer of each message with words that is among `ids` and meets the rest."""
    wanted: list[ColumnElement[bool]] = [
        MessageRow.id.between(ids.start, ids.stop - 1),
        MessageRow.has_text.is_(True),
        *conditions(filters, MessageRow.triage, COMMUNITY, WRITTEN_AT),
    ]
    if posts_only:
        wanted.append(MessageRow.opens.is_(True))
    if list_id is not None:
        members = select(CohortMemberRow.person_id).where(CohortMemberRow.list_id == list_id)
        wanted.append(MessageRow.person_id.in_(members))
    query = select(MessageRow.id, MessageRow.person_id).join_from(MessageRow, ThreadRow)
    return session.connection().execute(query.where(*wanted)).all()


def message_texts(session: Session, ids: Collection[int]) -> list[MessageText]:
    query = select(
        MessageRow.id, MessageRow.person_id, MessageRow.created_at, TextRow.title, TextRow.body
    ).join_from(MessageRow, TextRow)
    query = query.add_columns(ScoreRow.quotations)
    query = query.outerjoin(ScoreRow, ScoreRow.message_id == MessageRow.id)
    query = query.where(MessageRow.id.in_(ids)).order_by(MessageRow.id)
    return list(map(MessageText._make, session.connection().execute(query)))


def all_messages(session: Session) -> Iterable[LabelledMessage]:
    """Every message of a small store, thread by thread and each thread in its order."""
    rows = session.connection().execute(
        select(
            MessageRow.id,
            MessageRow.parent_id,
            MessageRow.opens,
            MessageRow.person_id,
            MessageRow.author_role,
            MessageRow.triage_human,
            MessageRow.external_id,
            MessageRow.created_at,
            ThreadRow.external_id.label("thread"),
            ThreadRow.community,
            TextRow.title,
            TextRow.body,
        )
        .join(ThreadRow, ThreadRow.id == MessageRow.thread_id)
        .outerjoin(TextRow, TextRow.message_id == MessageRow.id)
        .order_by(ThreadRow.external_id, MessageRow.position)
    )
    return map(LabelledMessage._make, rows)


def _unedited(ids: Collection[int], cutoff: datetime) -> list[ColumnElement[bool]]:
    """An edit after the cut-off put later words into an earlier message."""
    edited = MessageRow.edited_at
    return [MessageRow.id.in_(ids), or_(edited.is_(None), edited < cutoff)]
