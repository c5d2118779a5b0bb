"""Who wrote where and when, and what their messages said before a cut-off."""

from collections.abc import Collection, Sequence
from datetime import datetime

from sqlalchemy import ColumnElement, func, or_, select
from sqlalchemy.orm import Session

from db.forum.filters import COMMUNITY
from db.forum.lookup import AnyRow
from db.forum.tables import MessageRow, TextRow, ThreadRow
from db.scoring.tables import ReadingRow, ScoreRow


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
