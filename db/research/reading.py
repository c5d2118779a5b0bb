"""Reading messages for an analysis, in short queries that hold up no writer."""

from collections.abc import Collection, Sequence

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from db.cases.decisions import TEACHES
from db.cases.tables import DecisionRow
from db.forum.filters import COMMUNITY, Filters, conditions
from db.forum.lookup import AnyRow
from db.forum.tables import WRITTEN_AT, MessageRow, PersonRow, SourceRow, TextRow, ThreadRow
from db.research.tables import CohortMemberRow
from db.scoring.tables import TONE, ScoreRow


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
