"""Which messages the name model has yet to read, and keeping what it finds."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from sqlalchemy import exists, func, select
from sqlalchemy.orm import Session

from db.statements import upsert
from db.tables.forum import FoundName, FoundNamesRow, MessageRow, TextRow


class UnreadText(NamedTuple):
    id: int
    thread_id: int
    revision: int
    title: str
    body: str


def waiting(session: Session, limit: int) -> list[UnreadText]:
    """The latest to arrive first."""
    unread = ~exists().where(FoundNamesRow.message_id == TextRow.message_id)
    # Stopping at the last that waits spares a walk through all the others.
    limit = min(limit, count_waiting(session))
    ids = select(TextRow.message_id).where(unread).order_by(TextRow.message_id.desc()).limit(limit)
    rows = session.execute(
        select(
            MessageRow.id, MessageRow.thread_id, MessageRow.revision, TextRow.title, TextRow.body
        )
        .join(TextRow)
        .where(MessageRow.id.in_(session.scalars(ids).all()))
        .order_by(MessageRow.id.desc())
    )
    return [UnreadText(*row) for row in rows]


def count_waiting(session: Session) -> int:
    texts, read = (
        select(func.count()).select_from(table).scalar_subquery()
        for table in (TextRow, FoundNamesRow)
    )
    return session.scalar(select(texts - read)) or 0


def add(session: Session, found: Mapping[UnreadText, Collection[str]]) -> None:
    """For those messages that are still at the revision that was read."""
    ids = [text.id for text in found]
    now = select(MessageRow.id, MessageRow.revision).where(MessageRow.id.in_(ids))
    revisions = dict(iter(session.execute(now)))
    rows = [
        {"message_id": text.id, "spans": _spans(words, _whole(text.title, text.body)) or None}
        for text, words in found.items()
        if revisions.get(text.id) == text.revision
    ]
    if rows:
        session.connection().execute(upsert(session, FoundNamesRow).on_conflict_do_nothing(), rows)


def found_in(session: Session, thread_ids: Collection[int]) -> set[tuple[int, FoundName]]:
    """Each with its thread."""
    rows = session.execute(
        select(MessageRow.thread_id, FoundNamesRow.spans, TextRow.title, TextRow.body)
        .join_from(MessageRow, FoundNamesRow)
        .join(TextRow, TextRow.message_id == FoundNamesRow.message_id)
        .where(MessageRow.thread_id.in_(thread_ids), FoundNamesRow.spans.is_not(None))
    )
    return {
        (thread_id, FoundName(_whole(title, body)[start:end]))
        for thread_id, spans, title, body in rows
        for start, end in spans or ()
    }


def _whole(title: str, body: str) -> str:
    return f"{title} {body}"


def _spans(words: Collection[str], text: str) -> list[tuple[int, int]]:
    return sorted((start := text.index(word), start + len(word)) for word in words)
