"""Stored readings and scores, and the heads that are in use."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Select, delete, select
from sqlalchemy.orm import Session

from db.statements import Values, insert_rows
from db.tables.cases import CaseRow, DecisionRow, State
from db.tables.forum import MessageRow, ThreadRow
from db.tables.scoring import HeadsRow, ReadingRow, ScoreRow

FAILED = "failed"


class StoredReading(NamedTuple):
    message_id: int
    mean: bytes
    deciding: bytes
    tone: float
    cues: Any  # JSON, whose form the classifiers know


_READINGS = select(*(getattr(ReadingRow, name) for name in StoredReading._fields))


def replace_rows(
    session: Session, table: type[ReadingRow] | type[ScoreRow], rows: Sequence[Values]
) -> None:
    if rows:
        ids = [row["message_id"] for row in rows]
        session.connection().execute(delete(table).where(table.message_id.in_(ids)))
        insert_rows(session, table, rows)


def thread_versions(session: Session, thread_ids: Collection[int]) -> dict[int, int]:
    query = select(ThreadRow.id, ThreadRow.version).where(ThreadRow.id.in_(thread_ids))
    return dict(iter(session.connection().execute(query)))


def load_readings(session: Session, message_ids: Collection[int]) -> list[StoredReading]:
    rows = session.connection().execute(_READINGS.where(ReadingRow.message_id.in_(message_ids)))
    return list(map(StoredReading._make, rows))


def scored_among(session: Session, message_ids: Collection[int]) -> list[int]:
    query = select(ScoreRow.message_id).where(ScoreRow.message_id.in_(message_ids))
    return list(session.scalars(query))


def outdated(model_version: str, thread_ids: Collection[int]) -> Select[int]:
    """The messages of these threads that other models scored."""
    return _scored_in(thread_ids).where(ScoreRow.model_version != model_version)


def in_languages(languages: Collection[str], thread_ids: Collection[int]) -> Select[int]:
    return _scored_in(thread_ids).where(ScoreRow.language.in_(languages))


def awaits_encoder(session: Session, fingerprint: str, thread_ids: Collection[int]) -> bool:
    """Whether any message of these threads was last read by another encoder."""
    query = _scored_in(thread_ids).where(ScoreRow.fingerprint != fingerprint)
    return session.scalar(query.limit(1)) is not None


def failed(session: Session) -> dict[int, int]:
    """The thread of each message on which a model failed."""
    query = select(MessageRow.id, MessageRow.thread_id).join(ScoreRow)
    return dict(iter(session.execute(query.where(ScoreRow.unread_reason == FAILED))))


def threads_with_cases(session: Session) -> list[int]:
    """Cases that are not closed, that is."""
    query = select(CaseRow.thread_id).where(CaseRow.state != State.CLOSED).distinct()
    return [thread_id for thread_id in session.scalars(query) if thread_id]


def threads_with_labels(session: Session) -> Sequence[int]:
    """Those in which a person has labelled a message or rated a reply."""
    decided = MessageRow.id.in_(select(DecisionRow.message_id))
    return session.scalars(select(MessageRow.thread_id).where(decided).distinct()).all()


def active_heads_id(session: Session, fingerprint: str) -> int | None:
    return session.scalar(
        select(HeadsRow.id)
        .where(HeadsRow.active, HeadsRow.fingerprint == fingerprint)
        .order_by(HeadsRow.id.desc())
        .limit(1)
    )


def heads_blob(session: Session, heads_id: int) -> bytes:
    return session.scalars(select(HeadsRow.blob).where(HeadsRow.id == heads_id)).one()


def _scored_in(thread_ids: Collection[int]) -> Select[int]:
    return select(MessageRow.id).join(ScoreRow).where(MessageRow.thread_id.in_(list(thread_ids)))
