"""The words of earlier messages, in which a message's quotations and lead-in are looked for.

The scored messages that have given messages as context, or would have if those were read.

There is no join here. After an import PostgreSQL believes that next to nothing is scored, and it
would begin one by reading all that is.

The outlines of threads that judging needs: who wrote each message, and what it answers.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from functools import cache
from typing import Any

from sqlalchemy import Select, and_, bindparam, case, exists, func, select
from sqlalchemy.orm import Session, aliased

from db.ingest.lookup import AnyRow
from db.ingest.thread_order import last_scored, latest_of, long_among
from db.tables.forum import SCORED, MessageRow, TextRow
from db.tables.scoring import ReadingRow, ScoreRow

# Quotations are looked for in this many messages, the opening post and the message answered, so
# that a message costs no more in a very long thread.
QUOTATION_REACH = 1000

_Other = aliased(MessageRow)
# Built once: making these statements takes longer than running them.
_PLACES = (
    select(
        MessageRow.id,
        MessageRow.thread_id,
        MessageRow.position,
        MessageRow.person_id,
        ScoreRow.quotations,
        select(_Other.position)
        .where(_Other.id == MessageRow.parent_id)
        .scalar_subquery()
        .label("parent_position"),
        select(_Other.person_id)
        .where(_Other.thread_id == MessageRow.thread_id, _Other.position < MessageRow.position)
        .where(_Other.has_text)
        .order_by(_Other.position.desc())
        .limit(1)
        .scalar_subquery()
        .label("last_writer"),
    )
    .outerjoin_from(MessageRow, ScoreRow)
    .where(MessageRow.id.in_(bindparam("ids", expanding=True)))
)
_STRETCH = (
    select(
        MessageRow.position, MessageRow.person_id, TextRow.title, TextRow.body, ScoreRow.quotations
    )
    .outerjoin_from(MessageRow, TextRow)
    .outerjoin(ScoreRow, ScoreRow.message_id == MessageRow.id)
    .where(MessageRow.thread_id == bindparam("thread"))
    .where(MessageRow.position.between(bindparam("first"), bindparam("last")))
)


def places_of(session: Session, message_ids: Collection[int]) -> Sequence[AnyRow]:
    """Where each stands, who wrote the last words before it, and its quotations as last found."""
    return session.connection().execute(_PLACES, {"ids": list(message_ids)}).all()


def stretch(session: Session, thread_id: int, positions: range) -> Sequence[AnyRow]:
    values = {"thread": thread_id, "first": positions.start, "last": positions.stop - 1}
    return session.connection().execute(_STRETCH, values).all()


_END = 2**31 - 1
_Later = aliased(MessageRow)
_SCORED_BUT_NOT_BY_INDEX = func.coalesce(MessageRow.triage_model, "") != ""


def dependents(session: Session, message_ids: Collection[int], recent: int) -> list[Select[int]]:
    """All that follows an opening post; else the next `recent`, the replies, the writer's next."""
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
    read_by = select(ReadingRow.fingerprint).where(ReadingRow.message_id == MessageRow.id)
    return messages.where(MessageRow.arrived_at > since, read_by.scalar_subquery() == fingerprint)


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


@cache
def _reaches(recent: int) -> Select[*tuple[Any, ...]]:
    """A message's place, the last position that it is recent for, and its writer's next."""

    def later(column: Any, *conditions: Any) -> Select[Any]:
        return (
            select(column)
            .where(_Later.thread_id == MessageRow.thread_id, _Later.position > MessageRow.position)
            .where(exists().where(ReadingRow.message_id == _Later.id), *conditions)
            .order_by(_Later.position)
            .limit(1)
            .correlate(MessageRow)
        )

    last = later(_Later.position, _Later.triage_model.is_not(None)).offset(recent - 1)
    reach = case((MessageRow.opens, _END), else_=func.coalesce(last.scalar_subquery(), _END))
    writers_next = later(_Later.id, _Later.person_id == MessageRow.person_id).scalar_subquery()
    return select(MessageRow.thread_id, MessageRow.position, reach, writers_next)


def _merged(spans: list[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    (first, last), *others = sorted(spans)
    for start, end in others:
        if start > last + 1:
            yield first, last
            first = start
        last = max(last, end)
    yield first, last


_Earlier = aliased(MessageRow)


def load_outlines(
    session: Session, thread_ids: Collection[int], fingerprint: str
) -> defaultdict[int, list[AnyRow]]:
    """Each thread's messages in order, with whether this encoder has read them."""
    outlines = defaultdict(list)
    query = _outline(fingerprint).where(MessageRow.thread_id.in_(thread_ids))
    for row in session.connection().execute(query).all():
        outlines[row[0]].append(row)
    return outlines


def outlines_around(
    session: Session,
    thread_ids: Collection[int],
    message_ids: Collection[int],
    fingerprint: str,
    recent: int,
) -> defaultdict[int, list[AnyRow]]:
    """The same, but of a long thread only these messages and whatever can be their context.

    That is the opening post, the `recent` read messages before each, its parent and its writer's
    last. The last of the other scored messages is there too, to tell whether any comes later.
    """
    long = long_among(session, thread_ids)
    outlines = load_outlines(session, set(thread_ids) - long.keys(), fingerprint)
    for thread_id in long:
        needed = set(_around(session, thread_id, message_ids, fingerprint, recent))
        rows = session.connection().execute(_outline(fingerprint).where(MessageRow.id.in_(needed)))
        outlines[thread_id] = [row for row in rows if row.thread_id == thread_id]
    return outlines


def outline_for_reply(
    session: Session, thread_id: int, parent_id: int | None, fingerprint: str, recent: int
) -> list[AnyRow]:
    """What a newcomer's reply at the end of the thread would have as context."""
    if not long_among(session, [thread_id]):
        return load_outlines(session, [thread_id], fingerprint)[thread_id]
    read = _in_thread(thread_id, _is_read(MessageRow, fingerprint))
    near = latest_of(session, read, last_scored(session, thread_id), 1)
    near += [parent_id] if parent_id else []
    return outlines_around(session, [thread_id], near, fingerprint, recent)[thread_id]


def _outline(fingerprint: str) -> Select[*tuple[Any, ...]]:
    return (
        select(
            MessageRow.thread_id,
            MessageRow.id,
            MessageRow.person_id,
            MessageRow.parent_id,
            MessageRow.opens,
            MessageRow.revision,
            MessageRow.triage_model,
            ReadingRow.message_id.is_not(None).label("is_read"),
        )
        .outerjoin(
            ReadingRow,
            and_(ReadingRow.message_id == MessageRow.id, ReadingRow.fingerprint == fingerprint),
        )
        .order_by(MessageRow.thread_id, MessageRow.position)
    )


def _around(
    session: Session, thread_id: int, message_ids: Collection[int], fingerprint: str, recent: int
) -> Iterator[int]:
    writers_last = (
        select(_Earlier.id)
        .where(
            _Earlier.thread_id == MessageRow.thread_id,
            _Earlier.person_id == MessageRow.person_id,
            _Earlier.position < MessageRow.position,
            _is_read(_Earlier, fingerprint),
        )
        .order_by(_Earlier.position.desc())
        .limit(1)
        .scalar_subquery()
    )
    own = session.execute(
        select(MessageRow.position, MessageRow.id, MessageRow.parent_id, writers_last).where(
            # Adding 0 keeps the query off the thread's index.
            MessageRow.id.in_(message_ids),
            MessageRow.thread_id + 0 == thread_id,
        )
    ).all()
    yield from (id_ for _, *ids in own for id_ in ids if id_ is not None)
    yield from session.scalars(_in_thread(thread_id, MessageRow.position == 0))
    others = _in_thread(thread_id, MessageRow.id.not_in(message_ids))
    yield from latest_of(session, others, last_scored(session, thread_id), 1)
    read = _in_thread(thread_id, _is_read(MessageRow, fingerprint))
    for first, last in _runs(sorted(row.position for row in own)):
        yield from latest_of(session, read, first - 1, recent)
        yield from session.scalars(_in_thread(thread_id, MessageRow.position.between(first, last)))


def _runs(positions: Sequence[int], gap: int = 32) -> list[list[int]]:
    """The first and last of each stretch of positions that lie close together."""
    runs: list[list[int]] = []
    for position in positions:
        if runs and position - runs[-1][1] <= gap:
            runs[-1][1] = position
        else:
            runs.append([position, position])
    return runs


def _in_thread(thread_id: int, *conditions: Any) -> Select[int]:
    return select(MessageRow.id).where(MessageRow.thread_id == thread_id, *conditions)


def _is_read(message: Any, fingerprint: str) -> Any:
    return exists().where(
        ReadingRow.message_id == message.id, ReadingRow.fingerprint == fingerprint
    )
