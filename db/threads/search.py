"""Finding messages by their words, or by the likeness of their vectors."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import (
    ColumnElement,
    Row,
    func,
    select,
)
from sqlalchemy.orm import InstrumentedAttribute, Session

from db.engine import is_sqlite
from db.statements import next_id
from db.tables.forum import (
    NOT_GREEN,
    WRITTEN_AT,
    MessageRow,
    PersonRow,
    SourceRow,
    TextRow,
    ThreadRow,
)
from db.tables.scoring import ReadingRow, WorkRow
from db.tables.threads import INDEX
from db.threads.filters import COMMUNITY, PENDING, Filters, Selection, between_days
from db.threads.search_index import Query, matches

_FIRST_SPAN = 2000


class MessageInContext(NamedTuple):
    id: int
    thread_id: int
    position: int
    person_id: int
    triage: str | None
    community: str | None
    written_at: datetime
    source: str
    author: str | None
    title: str
    body: str


class IndexedText(NamedTuple):
    id: int
    thread_id: int
    title: str
    body: str


class MeanVector(NamedTuple):
    fingerprint: str
    mean: bytes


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
    # so it is asked for none (by adding nothing), in spans of ids that keep a common word cheap.
    is_ordered = is_sqlite(session) or selection.query is None
    found = found.order_by((id_ if is_ordered else id_ + 0).desc())

    left = range(1, before or next_id(session, MessageRow))
    span_size = len(left) if is_ordered and not others else _FIRST_SPAN
    ids: list[int] = []
    while left and len(ids) < limit:
        latest, left = left[-span_size:], left[:-span_size]
        within = found.where(id_ >= latest.start, id_ < latest.stop)
        ids += session.scalars(within.limit(limit - len(ids)))
        if span_size == _FIRST_SPAN and len(ids) < limit:
            left = narrowed(session, selection.filters, left)
        span_size = len(left) if is_ordered else span_size * 3
    return ids


def indexed_in_threads(
    session: Session, query: Query, thread_ids: Collection[int], last: int
) -> list[IndexedText]:
    theirs = MessageRow.thread_id.in_(thread_ids)
    first = session.scalar(select(func.min(MessageRow.id + 0)).where(theirs))
    if first is None or first > last:
        return []
    hits = select(INDEX.c.rowid).where(matches(session, query), INDEX.c.rowid >= first)
    rows = session.execute(
        select(MessageRow.id, MessageRow.thread_id, TextRow.title, TextRow.body)
        .join(TextRow)
        .where(theirs, (MessageRow.id + 0).in_(hits))
    )
    return [IndexedText(*row) for row in rows]


def messages(session: Session, message_ids: Sequence[int]) -> list[MessageInContext]:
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
    return sorted(map(MessageInContext._make, rows), key=lambda row: message_ids.index(row.id))


def vectors(
    session: Session, selection: Selection, fingerprint: str, most: int
) -> Iterator[Sequence[Row[int, bytes]]]:
    """Ids and mean vectors, of the latest to arrive, a few thousand at a time."""
    query = select(ReadingRow.message_id, ReadingRow.mean)
    if wanted := selection.of_messages(session):
        query = query.join(MessageRow).join(ThreadRow).where(*wanted)
    query = query.where(ReadingRow.fingerprint == fingerprint)
    query = query.order_by(ReadingRow.message_id.desc()).limit(most)
    return session.connection().execute(query.execution_options(yield_per=5000)).partitions()


def vector_of(session: Session, message_id: int) -> MeanVector | None:
    query = select(ReadingRow.fingerprint, ReadingRow.mean)
    row = session.execute(query.where(ReadingRow.message_id == message_id)).first()
    return MeanVector(*row) if row else None


def narrowed(session: Session, filters: Filters, ids: range) -> range:
    """The part of `ids` in which the messages that meet the filters must lie.

    A search reads from the latest message back until its page is full. Without this it would read
    the whole store to reach an old week or a closed community, or to learn that nothing is pending.
    """
    if filters.labels and "green" not in filters.labels:
        ends = [*_ends(session, MessageRow.triage, filters.labels, NOT_GREEN)]
        if PENDING in filters.labels:
            ends += (
                session.scalar(select(end(WorkRow.message_id))) for end in (func.min, func.max)
            )
        ids = _between(ends, ids)
    if filters.communities:
        names = [*filters.communities, None]  # a message without one takes its thread's
        ids = _between(_ends(session, MessageRow.community, names), ids)
    if days := between_days(filters, WRITTEN_AT):
        id_ = MessageRow.id + 0  # or PostgreSQL walks the ids until it meets one of those days
        span = session.execute(select(func.min(id_), func.max(id_)).where(*days)).one()
        ids = _between(span, ids)
    return ids


def _ends(
    session: Session,
    column: InstrumentedAttribute[str | None],
    values: Iterable[str | None],
    *indexed: ColumnElement[bool],
) -> Iterator[int | None]:
    """The first and the last id with each value."""
    for value in values:
        with_value = select(MessageRow.id).where(column == value, *indexed).limit(1)
        yield session.scalar(with_value.order_by(column, MessageRow.id))
        yield session.scalar(with_value.order_by(column.desc(), MessageRow.id.desc()))


def _between(ends: Iterable[int | None], ids: range) -> range:
    found = [end for end in ends if end is not None]
    return range(max(ids.start, min(found)), min(ids.stop, max(found) + 1)) if found else range(0)
