"""Long threads, of which importing and scoring read only the parts that they need.

Short ones are read whole, which takes fewer queries. Both ways give the same results.

Where messages stand in their threads.

Reading a long thread from its end, to fit new messages in without loading all of it.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

from sqlalchemy import ScalarSelect, Select, delete, func, or_, select, update
from sqlalchemy.orm import Session, aliased

from db.ingest.lookup import AnyRow
from db.tables.forum import SCORED, MessageRow, ThreadRow

LONG_THREAD = 300  # messages

_Scored = aliased(MessageRow)
# In a query on threads: where the scored part ends, so that a search from the end can start there.
LAST_SCORED: ScalarSelect[Any] = (
    select(func.max(_Scored.position))
    .where(_Scored.thread_id == ThreadRow.id, _Scored.triage_model.is_not(None))
    .correlate(ThreadRow)
    .scalar_subquery()
)


def is_long(message_count: Any) -> Any:
    """Takes a number or a column."""
    return message_count > LONG_THREAD


def last_scored(session: Session, thread_id: int) -> int:
    position: int | None = session.scalar(
        select(LAST_SCORED).select_from(ThreadRow).where(ThreadRow.id == thread_id)
    )
    return -1 if position is None else position


def latest_of(session: Session, ids: Select[int], end: int, count: int) -> list[int]:
    """The last `count` that a query on one thread's scored messages finds, up to position `end`.

    In widening stretches: without statistics, PostgreSQL would sort the whole thread for a LIMIT.
    """
    found: list[int] = []
    query, size = ids.where(SCORED).order_by(MessageRow.position.desc()), 64
    while end >= 0 and len(found) < count:
        stretch = query.where(MessageRow.position.between(end - size + 1, end))
        found += session.scalars(stretch.limit(count - len(found)))
        end, size = end - size, 4 * size
    return found


def long_among(session: Session, thread_ids: Collection[int]) -> dict[int, int | None]:
    """The long ones, with their authors."""
    query = select(ThreadRow.id, ThreadRow.author_id).where(
        ThreadRow.id.in_(thread_ids), is_long(ThreadRow.message_count)
    )
    return dict(iter(session.connection().execute(query)))


@dataclass(slots=True)
class Place:
    """The columns of a message that decide its place, and that place."""

    id: int
    kind: str
    external_id: str
    person_id: int
    community: str | None
    created_at: datetime | None
    arrived_at: datetime
    parent_kind: str
    parent_external_id: str | None
    number: int | None
    parent_number: int | None
    thread_given: bool
    opens_given: bool | None
    has_text: bool
    thread_id: int = 0
    position: int = -1
    parent_id: int | None = None
    opens: bool = False

    @property
    def time(self) -> datetime:
        return self.created_at or self.arrived_at


PLACES = select(*(getattr(MessageRow, field.name) for field in fields(Place)))


def load_places(session: Session, thread_ids: Collection[int]) -> defaultdict[int, list[Place]]:
    """Each thread's messages, in order."""
    places = defaultdict(list)
    if thread_ids:
        rows = session.connection().execute(
            PLACES.where(MessageRow.thread_id.in_(thread_ids)).order_by(
                MessageRow.thread_id, MessageRow.position
            )
        )
        for row in rows:
            place = Place(*row)
            places[place.thread_id].append(place)
    return places


def load_threads(session: Session, thread_ids: Collection[int]) -> dict[int, AnyRow]:
    rows = session.connection().execute(select(ThreadRow).where(ThreadRow.id.in_(thread_ids)))
    return {row.id: row for row in rows}


def thread_of(session: Session, message_id: int) -> int:
    return session.scalars(select(MessageRow.thread_id).where(MessageRow.id == message_id)).one()


def by_thread(session: Session, message_ids: Collection[int]) -> dict[int, list[int]]:
    found = defaultdict(list)
    query = select(MessageRow.thread_id, MessageRow.id).where(MessageRow.id.in_(message_ids))
    for thread_id, id_ in session.connection().execute(query):
        found[thread_id].append(id_)
    return found


def mark_changed(session: Session, thread_ids: Collection[int]) -> None:
    """Tell any scorer that is judging these threads that it saw them too early."""
    session.connection().execute(
        update(ThreadRow).where(ThreadRow.id.in_(thread_ids)).values(version=ThreadRow.version + 1)
    )


def delete_threads(session: Session, thread_ids: Collection[int]) -> None:
    session.connection().execute(delete(ThreadRow).where(ThreadRow.id.in_(thread_ids)))


def first_place(session: Session, thread_id: int) -> Place:
    first = PLACES.where(MessageRow.thread_id == thread_id, MessageRow.position == 0)
    return Place(*session.connection().execute(first).one())


def places_backwards(session: Session, thread_id: int, count: int) -> Iterator[Place]:
    """Of a thread of `count` messages. It loads little more than is taken."""
    end, size = count, 8
    while end > 0:
        page = PLACES.where(
            MessageRow.thread_id == thread_id, MessageRow.position.between(end - size, end - 1)
        )
        rows = session.connection().execute(page.order_by(MessageRow.position.desc())).all()
        yield from (Place(*row) for row in rows)
        end, size = end - size, min(2 * size, 512)


def numbered(
    session: Session, thread_id: int, numbers: Collection[int], answering: Collection[int]
) -> Sequence[AnyRow]:
    """The thread's messages that have one of `numbers`, or name one of `answering` as parent."""
    query = select(MessageRow.id, MessageRow.number, MessageRow.parent_number).where(
        MessageRow.thread_id == thread_id,
        or_(MessageRow.number.in_(numbers), MessageRow.parent_number.in_(answering)),
    )
    return session.connection().execute(query).all() if numbers else ()
