"""The full-text index: asking, filling and scrubbing SQLite's FTS5 or PostgreSQL's tsvector."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import ColumnElement, Engine, cast, delete, false, func, insert, select
from sqlalchemy.dialects.postgresql import TSQUERY
from sqlalchemy.orm import Session

from db.engine import is_sqlite, reading, writing
from db.settings import read_setting, write_setting
from db.statements import upsert
from db.tables.forum import MessageRow, PersonRow, TextRow
from db.tables.threads import INDEX, INDEX_DDL, INDEX_TABLE, SearchBacklogRow

# A message is indexed as it reads masked. Where masking hides anything, its whole text follows,
# each word behind this mark, which no search can hold.
UNMASKED = "_"

PAGES_A_STEP = 100
# In SQLite 3.40 each whole merge deepens the index, which is unreadable after a thousand.
MOST_MERGES = 400

_REMOVALS_SETTING = "search removals"

_LAST_POSITION, _MOST_POSITIONS = 16_383, 255  # of a word, in PostgreSQL
_MOST_BYTES = 900_000  # a tsvector holds one megabyte


class UnindexedMessage(NamedTuple):
    id: int
    thread_id: int
    revision: int
    author: str | None
    title: str
    body: str | None  # None once it is deleted, and then there is no title either


@dataclass(frozen=True, slots=True, repr=False)
class Term:
    """Words in a row. They hold no ASCII but letters and digits, so they need no escaping."""

    words: tuple[str, ...]
    is_prefix: bool = False  # of its last word


@dataclass(frozen=True, slots=True, repr=False)
class Query:
    wanted: tuple[tuple[Term, ...], ...]  # one term from each group
    unwanted: tuple[Term, ...] = ()
    unmasked: bool = False
    is_cut: bool = False  # more words were typed than a search takes


def matches(session: Session, query: Query) -> ColumnElement[bool]:
    """A condition on `INDEX`."""
    if not query.wanted:
        return false()
    sqlite = is_sqlite(session)
    and_, or_, but_not = (" AND ", " OR ", " NOT ") if sqlite else (" & ", " | ", " & !")

    def phrase(term: Term, mark: str) -> str:
        if sqlite:
            return f'"{" ".join(mark + word for word in term.words)}"{" *" * term.is_prefix}'
        return " <-> ".join(f"'{mark}{word}'" for word in term.words) + ":*" * term.is_prefix

    def any_of(terms: tuple[Term, ...]) -> str:
        marks = ("", UNMASKED) if query.unmasked else ("",)
        return f"({or_.join(phrase(term, mark) for term in terms for mark in marks)})"

    expression = f"({and_.join(map(any_of, query.wanted))})"
    if query.unwanted:
        expression += but_not + any_of(query.unwanted)
    if sqlite:
        return INDEX.c[INDEX_TABLE].bool_op("MATCH")(expression)
    return INDEX.c.words.bool_op("@@")(cast(expression, TSQUERY))


def scrub(engine: Engine) -> None:
    """Drop removed words from SQLite's file, where FTS5 only marks them until its segments merge.

    It works in short writes, and only if anything was removed since the last time.
    """
    with reading(engine) as session:
        counts = _counts(session)
    if counts["made"] == counts["scrubbed"]:
        return
    with writing(engine) as session:
        merges = _counts(session)["merges"] + 1
        if merges > MOST_MERGES:  # the indexer fills the new one
            for statement in (f"DROP TABLE {INDEX_TABLE}", *INDEX_DDL["sqlite"]):
                session.connection().exec_driver_sql(statement)
            merges = 0
        _update(session, merges=merges)
        _command(session, "usermerge", 2)  # or segments added meanwhile could stall the merge
        is_merging = _command(session, "merge", -PAGES_A_STEP)  # the sign asks for all segments
    while is_merging:
        with writing(engine) as session:
            is_merging = _command(session, "merge", PAGES_A_STEP)
    with writing(engine) as session:
        _update(session, scrubbed=counts["made"])


def last_indexed(session: Session) -> int:
    return session.scalar(select(INDEX.c.rowid).order_by(INDEX.c.rowid.desc()).limit(1)) or 0


def waiting(session: Session, limit: int) -> list[UnindexedMessage]:
    """The next messages to index, lowest id first."""
    unseen = select(TextRow.message_id).where(TextRow.message_id > last_indexed(session))
    changed = select(SearchBacklogRow.message_id)
    ids: set[int] = set()
    for query in (unseen, changed):
        ids.update(session.scalars(query.order_by("message_id").limit(limit)))
    rows = session.execute(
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
    )
    return [UnindexedMessage(*row) for row in rows]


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
        _note_removal(session)


def _note_removal(session: Session) -> None:
    _update(session, made=_counts(session)["made"] + 1)


def _command(session: Session, name: str, value: int) -> bool:
    """Returns whether there was anything to do."""
    changes = select(func.total_changes())
    before = session.scalars(changes).one()
    session.execute(insert(INDEX).values({INDEX_TABLE: name, "rank": value}))
    return bool(session.scalars(changes).one() - before > 1)


def _counts(session: Session) -> dict[str, int]:
    return read_setting(session, _REMOVALS_SETTING) or {"made": 0, "scrubbed": 0, "merges": 0}


def _update(session: Session, **counts: int) -> None:
    write_setting(session, _REMOVALS_SETTING, _counts(session) | counts)
