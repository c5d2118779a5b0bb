"""Fitting messages into their threads, and keeping each thread's summary."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from sqlalchemy.orm import Session

from core import clock
from core.ingest import ordering
from db.bulk import Values, update_rows
from db.forum.labels import refresh_thread_labels
from db.forum.lookup import AnyRow, Key
from db.forum.places import Place, load_places, load_threads, mark_changed
from db.forum.tables import MessageRow, ThreadRow
from db.scoring.work import Priority, enqueue_later


@dataclass(slots=True)
class Layout:
    """Changes to stored threads, worked out before the new messages are written."""

    appended: list[Values] = field(default_factory=list)
    rearranged: list[Values] = field(default_factory=list)
    shifted: list[Values] = field(default_factory=list)
    stale_from: dict[int, int] = field(default_factory=dict)  # by thread, a position

    def save(self, session: Session, priorities: Mapping[int, Priority]) -> None:
        """`priorities`, by thread, is for the messages whose context has changed."""
        update_rows(session, ThreadRow, self.appended)
        if not self.rearranged:
            return
        update_rows(session, MessageRow, self.shifted)
        update_rows(session, ThreadRow, self.rearranged)
        thread_ids = [thread["key"] for thread in self.rearranged]
        refresh_thread_labels(session, thread_ids)
        mark_changed(session, thread_ids)
        for thread_id, position in self.stale_from.items():
            enqueue_later(session, thread_id, position, priorities[thread_id], clock.now())


def lay_out(
    session: Session,
    new: Mapping[int, list[Place]],
    parents: Mapping[Key, tuple[int, int]],
    disturbed: Collection[int],
) -> Layout:
    """Give the `new` places their positions in stored threads.

    Most arrive after all that their thread holds, which then need not be loaded.
    """
    layout = Layout()
    threads = load_threads(session, new)
    whole = {id_ for id_ in new if id_ in disturbed or not _come_last(new[id_], threads[id_])}
    stored = load_places(session, whole)
    for thread_id, places in new.items():
        if thread_id in whole:
            _rearrange(layout, threads[thread_id], stored[thread_id], places)
        else:
            _append(layout, threads[thread_id], places, parents)
    return layout


def summarise(places: list[Place]) -> Values:
    """The summary of a whole, arranged thread."""
    first = places[0]
    return {
        "community": _community(places),
        "first_message_id": first.id,
        "author_id": first.person_id if first.opens else None,
        "started_at": first.time,
        "last_at": max(place.time for place in places),
        "message_count": len(places),
    }


def _come_last(places: list[Place], thread: AnyRow) -> bool:
    return all(
        place.time > thread.last_at
        and place.number is None
        and place.parent_number is None
        and not place.opens_given
        and not (
            ordering.may_open(place)
            and (thread.author_id is None or place.external_id == thread.external_id)
        )
        for place in places
    )


def _append(
    layout: Layout, thread: AnyRow, places: list[Place], parents: Mapping[Key, tuple[int, int]]
) -> None:
    keys = ((place.parent_kind, place.parent_external_id or "") for place in places)
    earlier = {key: parents[key][0] for key in keys if parents.get(key, (0, 0))[1] == thread.id}
    ordering.append(places, thread.message_count, earlier)
    no_longer_green = thread.triage == "green" and any(place.has_text for place in places)
    layout.appended.append(
        {
            "key": thread.id,
            "community": thread.community or _community(places),
            "last_at": places[-1].time,
            "message_count": thread.message_count + len(places),
            "triage": None if no_longer_green else thread.triage,
        }
    )


def _rearrange(layout: Layout, thread: AnyRow, stored: list[Place], new: list[Place]) -> None:
    before = [_spot(place) for place in stored]
    places = stored + new
    ordering.arrange(places, thread.external_id)
    shifted = [place for place, spot in zip(stored, before, strict=True) if _spot(place) != spot]
    layout.shifted += ({"key": place.id, **_spot(place)} for place in shifted)
    layout.rearranged.append({"key": thread.id, **summarise(places)})
    if shifted:
        layout.stale_from[thread.id] = min(place.position for place in shifted)


def _spot(place: Place) -> Values:
    return {"position": place.position, "parent_id": place.parent_id, "opens": place.opens}


def _community(places: list[Place]) -> str | None:
    return next((place.community for place in places if place.community), None)
