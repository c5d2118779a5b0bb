"""Where messages stand in their threads, read in parts so that no work grows with a thread."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ScalarSelect, Select, delete, exists, func, or_, select, update
from sqlalchemy.orm import Session, aliased

from db.tables.forum import MessageRow, ThreadRow

_Scored = aliased(MessageRow)
# In a query on threads: where the scored part ends, so that a search from the end can start there.
LAST_SCORED: ScalarSelect[Any] = (
    select(func.max(_Scored.position))
    .where(_Scored.thread_id == ThreadRow.id, _Scored.triage_model.is_not(None))
    .correlate(ThreadRow)
    .scalar_subquery()
)


@dataclass
class Placement:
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


class StoredThread(NamedTuple):
    id: int
    external_id: str
    community: str | None
    author_id: int | None
    last_at: datetime
    message_count: int
    triage: str | None


class Numbering(NamedTuple):
    """A message of a forum whose replies name their parents by number within the thread."""

    id: int
    number: int | None
    parent_number: int | None


_PLACEMENTS = select(*(getattr(MessageRow, field.name) for field in fields(Placement)))
_THREADS = select(*(getattr(ThreadRow, name) for name in StoredThread._fields))


def load_threads(session: Session, thread_ids: Collection[int]) -> dict[int, StoredThread]:
    if not thread_ids:
        return {}
    rows = session.connection().execute(_THREADS.where(ThreadRow.id.in_(thread_ids)))
    return {row.id: StoredThread(*row) for row in rows}


def load_placements(session: Session, thread_ids: Collection[int]) -> dict[int, list[Placement]]:
    """Each thread's messages, in order."""
    in_order = _PLACEMENTS.order_by(MessageRow.thread_id, MessageRow.position)
    return _placements(session, thread_ids, in_order)


def first_placements(session: Session, thread_ids: Collection[int]) -> dict[int, Placement]:
    found = _placements(session, thread_ids, _PLACEMENTS.where(MessageRow.position == 0))
    return {thread_id: first for thread_id, [first] in found.items()}


def stretches_from_end(
    session: Session, thread_ids: Collection[int], skipped: int, size: int
) -> dict[int, list[Placement]]:
    """Each thread's `size` messages before its last `skipped`, backwards, and never its first."""
    end = ThreadRow.message_count - skipped
    stretch = _PLACEMENTS.join(ThreadRow).where(
        ThreadRow.id.in_(thread_ids), MessageRow.position.between(end - size, end - 1)
    )
    found = defaultdict(list)
    # Sorted and sifted here, so that the database has no reason to read a thread from its start.
    for row in sorted(session.connection().execute(stretch), key=lambda row: -row.position):
        if row.position > 0:
            found[row.thread_id].append(Placement(*row))
    return found


def numberings(
    session: Session, numbers: Mapping[int, Collection[int]]
) -> defaultdict[int, list[Numbering]]:
    """By thread, the messages that have one of its `numbers` or answer one."""
    found: defaultdict[int, list[Numbering]] = defaultdict(list)
    if wanted := {number for among in numbers.values() for number in among}:
        query = select(
            MessageRow.thread_id, MessageRow.id, MessageRow.number, MessageRow.parent_number
        ).where(
            MessageRow.thread_id.in_([id_ for id_, among in numbers.items() if among]),
            or_(MessageRow.number.in_(wanted), MessageRow.parent_number.in_(wanted)),
        )
        for thread_id, id_, number, parent_number in session.connection().execute(query):
            if number in numbers[thread_id] or parent_number in numbers[thread_id]:
                found[thread_id].append(Numbering(id_, number, parent_number))
    return found


def holds_only_replies_to(session: Session, thread_id: int, root_ids: Collection[int]) -> bool:
    """Whether all else in the thread is there only for answering these, directly or not."""
    other = exists().where(
        MessageRow.thread_id == thread_id,
        MessageRow.id.not_in(root_ids),
        MessageRow.thread_given
        | MessageRow.parent_id.is_(None)
        | MessageRow.parent_external_id.is_(None),
    )
    return not session.connection().scalar(select(other))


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


def _placements(
    session: Session, thread_ids: Collection[int], query: Select[*tuple[Any, ...]]
) -> dict[int, list[Placement]]:
    found = defaultdict(list)
    if thread_ids:
        for row in session.connection().execute(query.where(MessageRow.thread_id.in_(thread_ids))):
            placement = Placement(*row)
            found[placement.thread_id].append(placement)
    return found
