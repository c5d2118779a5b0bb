"""Where messages stand in their threads."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, fields
from datetime import datetime

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from db.forum.lookup import AnyRow
from db.forum.tables import MessageRow, ThreadRow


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
