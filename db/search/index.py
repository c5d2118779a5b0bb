"""Writing to the full-text index."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from sqlalchemy import delete, func, insert, select
from sqlalchemy.orm import Session

from db.engine import is_sqlite
from db.forum.lookup import AnyRow
from db.forum.tables import MessageRow, PersonRow, TextRow
from db.search.scrubbing import note_removal
from db.search.tables import INDEX, SearchBacklogRow
from db.upsert import upsert

_LAST_POSITION, _MOST_POSITIONS = 16_383, 255  # of a word, in PostgreSQL
_MOST_BYTES = 900_000  # a tsvector holds one megabyte


def last_indexed(session: Session) -> int:
    return session.scalar(select(INDEX.c.rowid).order_by(INDEX.c.rowid.desc()).limit(1)) or 0


def waiting(session: Session, limit: int) -> Sequence[AnyRow]:
    """The next messages to index, lowest id first. Deleted ones come with no body."""
    unseen = select(TextRow.message_id).where(TextRow.message_id > last_indexed(session))
    changed = select(SearchBacklogRow.message_id)
    ids: set[int] = set()
    for query in (unseen, changed):
        ids.update(session.scalars(query.order_by("message_id").limit(limit)))
    return session.execute(
        select(
            MessageRow.id,
            MessageRow.thread_id,
            MessageRow.revision,
            PersonRow.name.label("author"),
            TextRow.title,
            TextRow.body,
        )
        .join_from(MessageRow, PersonRow)
        .outerjoin(TextRow)
        .where(MessageRow.id.in_(sorted(ids)[:limit]))
        .order_by(MessageRow.id)
    ).all()


def count_waiting(session: Session, cap: int) -> int:
    unseen = select(TextRow.message_id).where(TextRow.message_id > last_indexed(session))
    return session.scalar(select(func.count()).select_from(unseen.limit(cap).subquery())) or 0


def document(session: Session, words: Sequence[str]) -> str:
    """The words as this database's index takes them."""
    if is_sqlite(session):
        return " ".join(words)
    positions: defaultdict[str, list[str]] = defaultdict(list)
    for position, word in enumerate(words, 1):
        positions[word].append(str(min(position, _LAST_POSITION)))
    entries, size = [], 0
    for word, found in positions.items():
        size += len(word.encode()) + 2 * min(len(found), _MOST_POSITIONS) + 8
        if size < _MOST_BYTES:
            entries.append(f"'{word}':{','.join(found[:_MOST_POSITIONS])}")
    return " ".join(entries)


def add(session: Session, revisions: Mapping[int, int], documents: Mapping[int, str]) -> None:
    """Index those messages that are still at the revision that was read."""
    now = select(MessageRow.id, MessageRow.revision).where(MessageRow.id.in_(revisions))
    current = {id_ for id_, revision in session.execute(now) if revisions[id_] == revision}
    present = session.scalars(select(INDEX.c.rowid).where(INDEX.c.rowid.in_(current)))
    if new := sorted((current & documents.keys()) - set(present)):
        session.execute(insert(INDEX), [{"rowid": id_, "words": documents[id_]} for id_ in new])
    session.execute(delete(SearchBacklogRow).where(SearchBacklogRow.message_id.in_(current)))


def remove(session: Session, message_ids: Collection[int]) -> None:
    """They are no longer found, and whatever words they have next will be indexed."""
    if not message_ids:
        return
    gone = session.connection().execute(delete(INDEX).where(INDEX.c.rowid.in_(message_ids)))
    session.connection().execute(
        upsert(session, SearchBacklogRow).on_conflict_do_nothing(),
        [{"message_id": id_} for id_ in message_ids],
    )
    if gone.rowcount and is_sqlite(session):
        note_removal(session)
