"""Which messages the name model has yet to read, and keeping what it finds."""

from collections.abc import Mapping
from typing import NamedTuple

from sqlalchemy import exists, func, select
from sqlalchemy.orm import Session

from db.statements import upsert
from db.tables.forum import FoundNamesRow, MessageRow, TextRow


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


def add(session: Session, revisions: Mapping[int, int], names: Mapping[int, list[str]]) -> None:
    """For those messages that are still at the revision that was read."""
    now = select(MessageRow.id, MessageRow.revision).where(MessageRow.id.in_(names))
    rows = [
        {"message_id": id_, "words": " ".join(names[id_])}
        for id_, revision in session.execute(now)
        if revisions[id_] == revision
    ]
    if rows:
        session.execute(upsert(session, FoundNamesRow).on_conflict_do_nothing(), rows)
