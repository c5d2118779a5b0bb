"""Who wrote where and when, and what their messages said before a cut-off.

Lists of people.

Reading messages for an analysis, in short queries that hold up no writer.
"""

from collections.abc import Collection, Sequence
from datetime import datetime

from sqlalchemy import ColumnElement, delete, func, or_, select
from sqlalchemy.orm import Session

from db.cases.labels import TEACHES
from db.ingest.lookup import AnyRow
from db.statements import insert_rows
from db.tables.cases import DecisionRow
from db.tables.forum import WRITTEN_AT, MessageRow, PersonRow, SourceRow, TextRow, ThreadRow
from db.tables.reporting import CohortListRow, CohortMemberRow
from db.tables.scoring import TONE, ReadingRow, ScoreRow
from db.threads.filters import COMMUNITY, Filters, conditions


def outline(session: Session, after: int, limit: int) -> Sequence[AnyRow]:
    query = select(
        MessageRow.id,
        MessageRow.person_id,
        MessageRow.thread_id,
        COMMUNITY,
        MessageRow.created_at,
        MessageRow.opens,
    ).join_from(MessageRow, ThreadRow)
    query = query.where(MessageRow.id > after).order_by(MessageRow.id).limit(limit)
    return session.connection().execute(query).all()


def earlier_texts(session: Session, ids: Collection[int], cutoff: datetime) -> Sequence[AnyRow]:
    query = select(MessageRow.id, TextRow.title, TextRow.body).join_from(MessageRow, TextRow)
    return session.connection().execute(query.where(*_unedited(ids, cutoff))).all()


def earlier_readings(
    session: Session, ids: Collection[int], cutoff: datetime, fingerprint: str
) -> Sequence[AnyRow]:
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
    return session.connection().execute(query).all()


def _unedited(ids: Collection[int], cutoff: datetime) -> list[ColumnElement[bool]]:
    """An edit after the cut-off put later words into an earlier message."""
    edited = MessageRow.edited_at
    return [MessageRow.id.in_(ids), or_(edited.is_(None), edited < cutoff)]


def all_lists(session: Session) -> Sequence[AnyRow]:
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


def thread_messages(session: Session, ids: Collection[int]) -> Sequence[AnyRow]:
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
    return session.connection().execute(query).all()


def human_reply_labels(session: Session) -> dict[int, str]:
    query = select(DecisionRow.message_id, DecisionRow.label).join(MessageRow)
    return dict(iter(session.execute(query.where(DecisionRow.task == "reply", TEACHES))))


def thread_names(session: Session, ids: Collection[int]) -> dict[int, tuple[str, str]]:
    """Each thread's source, and its id there."""
    query = select(ThreadRow.id, SourceRow.name, ThreadRow.external_id).join(SourceRow)
    return {row[0]: (row[1], row[2]) for row in session.execute(query.where(ThreadRow.id.in_(ids)))}


def dated_messages(session: Session, after: int, limit: int) -> Sequence[AnyRow]:
    query = select(MessageRow.id, MessageRow.person_id, MessageRow.thread_id, MessageRow.created_at)
    query = query.where(MessageRow.id > after, MessageRow.created_at.is_not(None))
    return session.connection().execute(query.order_by(MessageRow.id).limit(limit)).all()


def cohort_messages(
    session: Session, ids: range, filters: Filters, list_id: int | None, posts_only: bool
) -> Sequence[AnyRow]:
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


def message_texts(session: Session, ids: Collection[int]) -> Sequence[AnyRow]:
    query = select(
        MessageRow.id, MessageRow.person_id, MessageRow.created_at, TextRow.title, TextRow.body
    ).join_from(MessageRow, TextRow)
    query = query.add_columns(ScoreRow.quotations)
    query = query.outerjoin(ScoreRow, ScoreRow.message_id == MessageRow.id)
    query = query.where(MessageRow.id.in_(ids)).order_by(MessageRow.id)
    return session.connection().execute(query).all()
