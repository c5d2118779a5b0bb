"""Reading the messages that a search or a likeness finds.

Each person's saved filters.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from db.engine import is_sqlite
from db.ingest.lookup import AnyRow
from db.statements import next_id
from db.tables.forum import WRITTEN_AT, MessageRow, PersonRow, SourceRow, TextRow, ThreadRow
from db.tables.scoring import ReadingRow
from db.tables.threads import INDEX, SavedFilterRow
from db.threads.filters import COMMUNITY, Selection, narrowed
from db.threads.search_index import Query, matches

FIRST_STRETCH = 2000


def matching_ids(
    session: Session, selection: Selection, before: int | None, limit: int
) -> Sequence[int]:
    """The latest to arrive first: the index's own order, in which it can stop early."""
    others = replace(selection, query=None).of_messages(session)
    if selection.query is None:
        found = select(MessageRow.id).join(ThreadRow).where(MessageRow.has_text, *others)
    else:
        found = select(INDEX.c.rowid).where(matches(session, selection.query))
    if selection.query and others:
        # Adding nothing keeps SQLite from starting the search again for each message.
        found = found.join_from(INDEX, MessageRow, MessageRow.id == INDEX.c.rowid + 0)
        found = found.join(ThreadRow).where(*others)
    [id_] = found.selected_columns
    # PostgreSQL's text index has no order. Asked for one, it reads every message for a rare word,
    # so it is asked for none (by adding nothing), in stretches that keep a common word cheap.
    is_ordered = is_sqlite(session) or selection.query is None
    found = found.order_by((id_ if is_ordered else id_ + 0).desc())

    left = range(1, before or next_id(session, MessageRow))
    stretch = len(left) if is_ordered and not others else FIRST_STRETCH
    ids: list[int] = []
    while left and len(ids) < limit:
        latest, left = left[-stretch:], left[:-stretch]
        within = found.where(id_ >= latest.start, id_ < latest.stop)
        ids += session.scalars(within.limit(limit - len(ids)))
        if stretch == FIRST_STRETCH and len(ids) < limit:
            left = narrowed(session, selection.filters, left)
        stretch = len(left) if is_ordered else stretch * 3
    return ids


def indexed_in_threads(
    session: Session, query: Query, thread_ids: Collection[int], last: int
) -> Sequence[AnyRow]:
    theirs = MessageRow.thread_id.in_(thread_ids)
    first = session.scalar(select(func.min(MessageRow.id + 0)).where(theirs))
    if first is None or first > last:
        return []
    hits = select(INDEX.c.rowid).where(matches(session, query), INDEX.c.rowid >= first)
    return session.execute(
        select(MessageRow.id, MessageRow.thread_id, TextRow.title, TextRow.body)
        .join(TextRow)
        .where(theirs, (MessageRow.id + 0).in_(hits))
    ).all()


def messages(session: Session, message_ids: Sequence[int]) -> list[AnyRow]:
    """Those that still have words, in the order given."""
    rows = session.execute(
        select(
            MessageRow.id,
            MessageRow.thread_id,
            MessageRow.position,
            MessageRow.person_id,
            MessageRow.triage,
            COMMUNITY.label("community"),
            WRITTEN_AT.label("written_at"),
            SourceRow.name.label("source"),
            PersonRow.name.label("author"),
            TextRow.title,
            TextRow.body,
        )
        .select_from(MessageRow)
        .join(TextRow)
        .join(ThreadRow, ThreadRow.id == MessageRow.thread_id)
        .join(PersonRow, PersonRow.id == MessageRow.person_id)
        .join(SourceRow, SourceRow.id == MessageRow.source_id)
        .where(MessageRow.id.in_(message_ids))
    )
    return sorted(rows, key=lambda row: message_ids.index(row.id))


def vectors(
    session: Session, selection: Selection, fingerprint: str, most: int
) -> Iterator[Sequence[AnyRow]]:
    """Ids and mean vectors, of the latest to arrive, a few thousand at a time."""
    query = select(ReadingRow.message_id, ReadingRow.mean)
    if wanted := selection.of_messages(session):
        query = query.join(MessageRow).join(ThreadRow).where(*wanted)
    query = query.where(ReadingRow.fingerprint == fingerprint)
    query = query.order_by(ReadingRow.message_id.desc()).limit(most)
    return session.connection().execute(query.execution_options(yield_per=5000)).partitions()


def vector_of(session: Session, message_id: int) -> AnyRow | None:
    query = select(ReadingRow.fingerprint, ReadingRow.mean)
    return session.execute(query.where(ReadingRow.message_id == message_id)).first()


def saved_by(session: Session, account_id: int | None) -> Sequence[SavedFilterRow]:
    return session.scalars(
        select(SavedFilterRow).where(SavedFilterRow.account_id == account_id)
    ).all()


def unsave(session: Session, account_id: int | None, name: str) -> None:
    theirs = SavedFilterRow.account_id == account_id
    session.execute(delete(SavedFilterRow).where(theirs, SavedFilterRow.name == name))
