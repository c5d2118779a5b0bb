"""A message's context: the earlier messages that scoring it needs, and the later ones that need it.

Work on a few messages costs the same in a thread of any length.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Select, and_, bindparam, case, exists, func, select
from sqlalchemy.orm import Session, aliased

from db.tables.forum import SCORED, MessageRow, TextRow, ThreadRow
from db.tables.scoring import ReadingRow, ScoreRow

# Quotations are looked for in this many messages, the opening post and the message answered.
QUOTATION_REACH = 1000
OUTLINE_PAGE = 64  # messages; the first page is the whole of most threads

_END = 2**31 - 1
_SCORED_BUT_NOT_BY_INDEX = func.coalesce(MessageRow.triage_model, "") != ""


class Surroundings(NamedTuple):
    """What tells whether a message can have quotations or a lead-in."""

    id: int
    thread_id: int
    position: int
    person_id: int
    quotations: list[Any] | None  # as last found
    parent_position: int | None
    last_writer: int | None  # of the last words before it


class StoredWords(NamedTuple):
    position: int
    person_id: int
    title: str | None
    body: str | None
    quotations: list[Any] | None


class OutlineEntry(NamedTuple):
    """A message without its words: who wrote it, and what it answers."""

    thread_id: int
    position: int
    id: int
    person_id: int
    parent_id: int | None
    opens: bool
    revision: int
    is_read: bool  # by the encoder that was asked about


Outlines = defaultdict[int, list[OutlineEntry]]  # by thread, each in order

_Other = aliased(MessageRow)
# Built once: making these statements takes longer than running them.
_SURROUNDINGS = (
    select(
        MessageRow.id,
        MessageRow.thread_id,
        MessageRow.position,
        MessageRow.person_id,
        ScoreRow.quotations,
        select(_Other.position).where(_Other.id == MessageRow.parent_id).scalar_subquery(),
        select(_Other.person_id)
        .where(_Other.thread_id == MessageRow.thread_id, _Other.position < MessageRow.position)
        .where(_Other.has_text)
        .order_by(_Other.position.desc())
        .limit(1)
        .scalar_subquery(),
    )
    .outerjoin_from(MessageRow, ScoreRow)
    .where(MessageRow.id.in_(bindparam("ids", expanding=True)))
)
_WORDS = (
    select(
        MessageRow.position, MessageRow.person_id, TextRow.title, TextRow.body, ScoreRow.quotations
    )
    .outerjoin_from(MessageRow, TextRow)
    .outerjoin(ScoreRow, ScoreRow.message_id == MessageRow.id)
    .where(MessageRow.thread_id == bindparam("thread"))
    .where(MessageRow.position.between(bindparam("first"), bindparam("last")))
)
_OUTLINE = select(
    MessageRow.thread_id,
    MessageRow.position,
    MessageRow.id,
    MessageRow.person_id,
    MessageRow.parent_id,
    MessageRow.opens,
    MessageRow.revision,
    ReadingRow.message_id.is_not(None),
).outerjoin(
    ReadingRow,
    and_(ReadingRow.message_id == MessageRow.id, ReadingRow.fingerprint == bindparam("encoder")),
)
_WRITERS_LAST = (
    select(_Other.id)
    .where(_Other.thread_id == MessageRow.thread_id, _Other.person_id == MessageRow.person_id)
    .where(_Other.position < MessageRow.position)
    .where(
        exists().where(
            ReadingRow.message_id == _Other.id, ReadingRow.fingerprint == bindparam("encoder")
        )
    )
    .order_by(_Other.position.desc())
    .limit(1)
    .scalar_subquery()
)


def surroundings_of(session: Session, message_ids: Collection[int]) -> list[Surroundings]:
    rows = session.connection().execute(_SURROUNDINGS, {"ids": list(message_ids)})
    return list(map(Surroundings._make, rows))


def words_at(session: Session, thread_id: int, positions: range) -> list[StoredWords]:
    values = {"thread": thread_id, "first": positions.start, "last": positions.stop - 1}
    return list(map(StoredWords._make, session.connection().execute(_WORDS, values)))


def whole_outlines(session: Session, thread_ids: Collection[int], fingerprint: str) -> Outlines:
    """For training, which learns from every message of a thread."""
    return _by_thread(_entries(session, fingerprint, MessageRow.thread_id.in_(thread_ids)))


def outlines_around(
    session: Session,
    thread_ids: Collection[int],
    message_ids: Collection[int],
    fingerprint: str,
    recent: int,
) -> Outlines:
    """Those of the messages that are in these threads, with all that can be their context.

    That is each one's page of its thread and, from the pages before, the opening post, the `recent`
    last read messages, its parent and its writer's last.
    """
    pages: dict[int, set[int]] = defaultdict(set)  # the threads, by a page's first position
    past_first_page = []
    located = select(MessageRow.id, MessageRow.thread_id, MessageRow.position)
    located = located.where(MessageRow.id.in_(message_ids))
    for id_, thread_id, position in session.connection().execute(located):
        if thread_id in thread_ids:
            pages[position - position % OUTLINE_PAGE].add(thread_id)
            if position >= OUTLINE_PAGE:
                past_first_page.append(id_)

    entries: set[OutlineEntry] = set()
    earlier = _parents_and_writers_last(session, past_first_page, fingerprint)
    for first, threads in pages.items():
        on_page = MessageRow.position.between(first, first + OUTLINE_PAGE - 1)
        entries.update(_entries(session, fingerprint, MessageRow.thread_id.in_(threads), on_page))
        for thread_id in threads:
            earlier.update(_read_before(session, thread_id, first, fingerprint, recent))
    if earlier:
        entries.update(_entries(session, fingerprint, MessageRow.id.in_(earlier)))
    if unopened := set(thread_ids) - pages[0]:
        opening = MessageRow.thread_id.in_(unopened), MessageRow.position == 0
        entries.update(_entries(session, fingerprint, *opening))
    return _by_thread(entries)


def outline_for_reply(
    session: Session, thread_id: int, parent_id: int | None, fingerprint: str, recent: int
) -> list[OutlineEntry]:
    """What a newcomer's reply at the end of the thread would have as context."""
    end = session.scalar(select(ThreadRow.message_count).where(ThreadRow.id == thread_id)) or 0
    near = _read_before(session, thread_id, end, fingerprint, 1)
    near += [parent_id] if parent_id else []
    return outlines_around(session, [thread_id], near, fingerprint, recent)[thread_id]


def last_scored_besides(
    session: Session, thread_ids: Collection[int], message_ids: Collection[int]
) -> dict[int, int]:
    """By thread, the position of the last scored message that is none of these, or else -1."""
    last = select(func.max(MessageRow.position)).where(
        MessageRow.thread_id == ThreadRow.id, SCORED, MessageRow.id.not_in(message_ids)
    )
    query = select(ThreadRow.id, func.coalesce(last.scalar_subquery(), -1))
    return dict(iter(session.connection().execute(query.where(ThreadRow.id.in_(thread_ids)))))


def dependents(session: Session, message_ids: Collection[int], recent: int) -> list[Select[int]]:
    """The scored messages that have these as context, or would have if these were read.

    That is all that follows an opening post; else the next `recent`, the replies and the writer's
    next. There is no join: after an import PostgreSQL believes that next to nothing is scored, and
    it would begin one by reading all that is.
    """
    causes = session.execute(_reaches(recent).where(MessageRow.id.in_(message_ids))).all()
    spans = defaultdict(list)
    for thread_id, position, reach, _ in causes:
        spans[thread_id].append((position + 1, reach))
    writers_next = {id_ for *_, id_ in causes if id_ is not None}
    ids = select(MessageRow.id)
    return [
        ids.where(MessageRow.parent_id.in_(message_ids), _SCORED_BUT_NOT_BY_INDEX),
        ids.where(MessageRow.id.in_(writers_next), _SCORED_BUT_NOT_BY_INDEX),
        *(
            ids.where(MessageRow.thread_id == thread_id, MessageRow.position.between(*span), SCORED)
            for thread_id in spans
            for span in _merged(spans[thread_id])
        ),
    ]


def read_lately(messages: Select[int], fingerprint: str, since: datetime) -> Select[int]:
    """Those of the messages that arrived `since`, and that this encoder has read."""
    return messages.where(MessageRow.arrived_at > since, _read_by(fingerprint))


def may_quote(session: Session, message_ids: Collection[int]) -> list[Select[int]]:
    """Those within reach that have a title or a ">". Replies further off are `dependents`."""
    places = select(MessageRow.thread_id, MessageRow.position).where(MessageRow.id.in_(message_ids))
    spans = defaultdict(list)
    for thread_id, position in session.execute(places):
        spans[thread_id].append((position + 1, position + QUOTATION_REACH if position else _END))
    marks = (TextRow.title != "") | TextRow.body.contains(">") | TextRow.body.contains("&gt;")
    # Not EXISTS, which PostgreSQL would turn into a join.
    marked = select(marks).where(TextRow.message_id == MessageRow.id).scalar_subquery()
    ids = select(MessageRow.id).where(SCORED, marked)
    return [
        ids.where(MessageRow.thread_id == thread_id, MessageRow.position.between(*span))
        for thread_id in spans
        for span in _merged(spans[thread_id])
    ]


def _entries(
    session: Session, fingerprint: str, *conditions: ColumnElement[bool]
) -> Iterator[OutlineEntry]:
    rows = session.connection().execute(_OUTLINE.where(*conditions), {"encoder": fingerprint})
    return map(OutlineEntry._make, rows.all())


def _by_thread(entries: Iterable[OutlineEntry]) -> Outlines:
    outlines: Outlines = defaultdict(list)
    for entry in sorted(entries):
        outlines[entry.thread_id].append(entry)
    return outlines


def _parents_and_writers_last(
    session: Session, message_ids: Collection[int], fingerprint: str
) -> set[int]:
    query = select(MessageRow.parent_id, _WRITERS_LAST).where(MessageRow.id.in_(message_ids))
    rows = session.connection().execute(query, {"encoder": fingerprint}) if message_ids else ()
    return {id_ for row in rows for id_ in row if id_ is not None}


def _read_before(
    session: Session, thread_id: int, position: int, fingerprint: str, count: int
) -> list[int]:
    """The ids of the last `count` read messages.

    In widening stretches: without statistics, PostgreSQL would sort the whole thread for a LIMIT.
    """
    found: list[int] = []
    size = 64
    while position > 0 and len(found) < count:
        found += session.scalars(
            select(MessageRow.id)
            .where(MessageRow.thread_id == thread_id, SCORED, _read_by(fingerprint))
            .where(MessageRow.position.between(position - size, position - 1))
            .order_by(MessageRow.position.desc())
            .limit(count - len(found))
        )
        position, size = position - size, 4 * size
    return found


def _read_by(fingerprint: str) -> ColumnElement[bool]:
    encoder = select(ReadingRow.fingerprint).where(ReadingRow.message_id == MessageRow.id)
    return encoder.scalar_subquery() == fingerprint


@cache
def _reaches(recent: int) -> Select[*tuple[Any, ...]]:
    """A message's place, the last position that it is recent for, and its writer's next."""

    def later(column: Any, *conditions: Any) -> Select[Any]:
        return (
            select(column)
            .where(_Other.thread_id == MessageRow.thread_id, _Other.position > MessageRow.position)
            .where(exists().where(ReadingRow.message_id == _Other.id), *conditions)
            .order_by(_Other.position)
            .limit(1)
            .correlate(MessageRow)
        )

    last = later(_Other.position, _Other.triage_model.is_not(None)).offset(recent - 1)
    reach = case((MessageRow.opens, _END), else_=func.coalesce(last.scalar_subquery(), _END))
    writers_next = later(_Other.id, _Other.person_id == MessageRow.person_id).scalar_subquery()
    return select(MessageRow.thread_id, MessageRow.position, reach, writers_next)


def _merged(spans: list[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    (first, last), *others = sorted(spans)
    for start, end in others:
        if start > last + 1:
            yield first, last
            first = start
        last = max(last, end)
    yield first, last
