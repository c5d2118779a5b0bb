"""The order of a thread. It follows from the messages alone, not from how they arrived.

Fitting new messages into the end of a long thread, as arranging all of it would.

Fitting messages into their threads, and keeping each thread's summary.

Which thread a message belongs to, when its source did not say: that of its parent.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from itertools import groupby
from typing import Any, NamedTuple

from sqlalchemy.orm import Session

from core import clock
from core.cases.events import on_moved
from core.message import Message
from db.ingest import thread_order
from db.ingest.labels import refresh_thread_labels, refresh_tone_shifts
from db.ingest.lookup import AnyRow, Key
from db.ingest.thread_order import (
    Place,
    delete_threads,
    is_long,
    load_places,
    load_threads,
    mark_changed,
    thread_of,
)
from db.scoring.queue import Priority, enqueue_later
from db.statements import Values, update_rows
from db.tables.forum import MessageRow, ThreadRow


def arrange(places: list[Place], thread_external_id: str) -> None:
    """Sort a whole thread, and set each message's parent, position and whether it opens."""
    places.sort(key=sequence)
    link_parents(places, {}, {})
    opener = opener_among(places, thread_external_id, places[-1].time)
    replies = _parents_first([place for place in places if place is not opener])
    places[:] = [opener, *replies] if opener else replies
    for position, place in enumerate(places):
        place.position, place.opens = position, place is opener


def append(
    places: list[Place], start: int, earlier: Mapping[Key, int], numbered: Mapping[int, int]
) -> None:
    """Arrange replies that all come after the `start` messages of their thread."""
    places.sort(key=sequence)
    link_parents(places, earlier, numbered)
    places[:] = _parents_first(places)
    for position, place in enumerate(places, start):
        place.position = position


def opener_among(places: Sequence[Place], thread_external_id: str, end: datetime) -> Place | None:
    """Of places in their sequence, in a thread whose last message is from the time `end`."""
    return min(
        filter(may_open, places),
        key=lambda place: (
            not place.opens_given,
            place.created_at or end,
            place.external_id != thread_external_id,
        ),
        default=None,
    )


def may_open(place: Place) -> bool:
    if place.opens_given is not None:
        return place.opens_given
    return place.parent_external_id is None and place.parent_number is None


def link_parents(
    places: Sequence[Place], earlier: Mapping[Key, int], numbered: Mapping[int, int]
) -> None:
    by_key = {(place.kind, place.external_id): place.id for place in places}
    by_number = {place.number: place.id for place in places if place.number is not None}
    for place in places:
        if place.parent_external_id is not None:
            key = (place.parent_kind, place.parent_external_id)
            place.parent_id = by_key.get(key) or earlier.get(key)
        elif place.parent_number is not None:
            place.parent_id = by_number.get(place.parent_number) or numbered.get(
                place.parent_number
            )


def sequence(place: Place) -> tuple[Any, ...]:
    if place.created_at is None:
        return place.arrived_at, 1, place.id
    # Length first, so that 9 comes before 10.
    return place.created_at, 0, len(place.external_id), place.external_id, place.kind


def _parents_first(places: list[Place]) -> list[Place]:
    """Among messages of one moment, let no reply stand before what it answers."""
    ordered: list[Place] = []
    for _, simultaneous in groupby(places, key=lambda place: place.time):
        waiting: dict[int | None, Place] = {place.id: place for place in simultaneous}
        for first in list(waiting):
            ancestry = []
            place = waiting.pop(first, None)
            while place:
                ancestry.append(place)
                place = waiting.pop(place.parent_id, None)
            ordered.extend(reversed(ancestry))
    return ordered


class Tail(NamedTuple):
    """The stored messages that new ones may come before, and the parents that any of them name."""

    places: list[Place]
    by_key: dict[Key, int]
    by_number: dict[int, int]


def find_tail(
    session: Session,
    thread: AnyRow,
    new: list[Place],
    parents: Mapping[Key, int],
    orphan_ids: Collection[int],
) -> Tail | None:
    """None if the new messages change more than the end: the opening post, or an early reply."""
    first = thread_order.first_place(session, thread.id)
    candidates = sorted([first, *new] if first.opens else new, key=sequence)
    last_at = max(thread.last_at, candidates[-1].time)
    if opener_among(candidates, thread.external_id, last_at) not in (None, first):
        return None

    # A thread has the community of the first message that names one.
    others = {place.community for place in new} - {None, thread.community}
    if others and thread.community and not first.community:
        return None

    # A message that follows a stored one in sequence follows all that stand before that one.
    earliest, missing = min(map(sequence, new)), set(orphan_ids)
    places = []
    for place in thread_order.places_backwards(session, thread.id, thread.message_count):
        if not place.position or (not missing and sequence(place) < earliest):
            break
        places.append(place)
        missing.discard(place.id)
        earliest = min(earliest, sequence(place))
    if missing or (not first.opens and sequence(first) > earliest):
        return None

    brought = {place.number for place in new if place.number is not None}
    named = {place.parent_number for place in new + places if place.parent_number is not None}
    rows = thread_order.numbered(session, thread.id, brought | named, brought)
    numbers = Counter([row.number for row in rows] + [place.number for place in new])
    del numbers[None]
    waiting = {row.id for row in rows if row.parent_number in brought}
    if numbers.total() > len(numbers) or waiting - {place.id for place in places}:
        return None
    linked = {
        (place.parent_kind, place.parent_external_id): place.parent_id
        for place in places
        if place.parent_external_id is not None and place.parent_id
    }
    return Tail(places, {**parents, **linked}, {row.number: row.id for row in rows})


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
        if not (self.rearranged or self.shifted):
            return
        update_rows(session, MessageRow, self.shifted)
        update_rows(session, ThreadRow, self.rearranged)
        whole = {thread["key"] for thread in self.rearranged}
        refresh_thread_labels(session, whole)
        refresh_tone_shifts(session, self.stale_from.keys() - whole)
        mark_changed(session, self.stale_from.keys() | whole)
        for thread_id, position in self.stale_from.items():
            enqueue_later(session, thread_id, position, priorities[thread_id], clock.now())


def lay_out(
    session: Session,
    new: Mapping[int, list[Place]],
    parents: Mapping[Key, tuple[int, int]],
    orphans: Sequence[AnyRow] = (),
) -> Layout:
    """Give the `new` places their positions in stored threads. One with none is arranged afresh.

    Most arrive after all that their thread holds, which then need not be loaded. `orphans` are the
    stored replies to them.
    """
    layout = Layout()
    threads = load_threads(session, new)
    waiting = defaultdict(list)
    for orphan in orphans:
        waiting[orphan.thread_id].append(orphan.id)
    whole = []
    for id_, places in new.items():
        thread, tail = threads[id_], None
        keys = ((place.parent_kind, place.parent_external_id or "") for place in places)
        earlier = {key: parents[key][0] for key in keys if parents.get(key, (0, 0))[1] == id_}
        if places and id_ not in waiting and _come_last(places, thread):
            tail = Tail([], earlier, {})
        elif places and is_long(thread.message_count):
            tail = find_tail(session, thread, places, earlier, waiting[id_])
        if tail:
            _append(layout, thread, tail, places)
        else:
            whole.append(id_)
    stored = load_places(session, whole)
    for id_ in whole:
        _rearrange(layout, threads[id_], stored[id_], new[id_])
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
            may_open(place)
            and (thread.author_id is None or place.external_id == thread.external_id)
        )
        for place in places
    )


def _append(layout: Layout, thread: AnyRow, tail: Tail, new: list[Place]) -> None:
    places = tail.places + new
    with _noting_shifts(layout, thread, tail.places):
        start = thread.message_count - len(tail.places)
        append(places, start, tail.by_key, tail.by_number)
    no_longer_green = thread.triage == "green" and any(place.has_text for place in new)
    layout.appended.append(
        {
            "key": thread.id,
            "community": thread.community or _community(places),
            "last_at": max(thread.last_at, places[-1].time),
            "message_count": thread.message_count + len(new),
            "triage": None if no_longer_green else thread.triage,
        }
    )


def _rearrange(layout: Layout, thread: AnyRow, stored: list[Place], new: list[Place]) -> None:
    places = stored + new
    with _noting_shifts(layout, thread, stored):
        arrange(places, thread.external_id)
    layout.rearranged.append({"key": thread.id, **summarise(places)})


@contextmanager
def _noting_shifts(layout: Layout, thread: AnyRow, stored: list[Place]) -> Iterator[None]:
    before = [_spot(place) for place in stored]
    yield
    shifted = [place for place, spot in zip(stored, before, strict=True) if _spot(place) != spot]
    layout.shifted += ({"key": place.id, **_spot(place)} for place in shifted)
    if shifted:
        layout.stale_from[thread.id] = min(place.position for place in shifted)


def _spot(place: Place) -> Values:
    return {"position": place.position, "parent_id": place.parent_id, "opens": place.opens}


def _community(places: list[Place]) -> str | None:
    return next((place.community for place in places if place.community), None)


def find_threads(
    messages: Mapping[Key, Message], parents: Mapping[Key, tuple[int, int]]
) -> dict[Key, int | str]:
    """Each message's thread: the id of a stored one, or else its id at the source.

    Replies to a parent that is missing gather under that parent's id until it arrives.
    """
    threads: dict[Key, int | str] = {}
    for key in messages:
        trail: dict[Key, None] = {}
        thread: int | str | None = None
        while thread is None:
            message = messages.get(key)
            if key in threads:
                thread = threads[key]
            elif message is None:
                thread = parents[key][1] if key in parents else key[1]
            elif key in trail:  # replies in a circle
                thread = key[1]
            else:
                trail[key] = None
                if message.thread_id is not None or message.parent_id is None:
                    thread = message.thread_id or key[1]
                else:
                    key = (message.parent_kind, message.parent_id)
        threads.update(dict.fromkeys(trail, thread))
    return threads


def reunite(session: Session, pairs: Sequence[tuple[int, int]], priority: Priority) -> None:
    """Move each (reply, parent) pair's reply, with all that follows it, to the parent's thread."""
    moves = _Moves(session)
    for reply_id, parent_id in pairs:
        moves.add([reply_id], thread_of(session, reply_id), thread_of(session, parent_id))
    moves.finish(priority)


def move(session: Session, targets: Mapping[int, int], priority: Priority) -> None:
    """Move messages to the threads in `targets`, which are arranged afresh even if none moves."""
    routes = defaultdict(list)
    for message_id, target in targets.items():
        routes[thread_of(session, message_id), target].append(message_id)
    moves = _Moves(session, set(targets.values()))
    for (origin, target), message_ids in routes.items():
        moves.add(message_ids, origin, target)
    moves.finish(priority)


class _Moves:
    def __init__(self, session: Session, changed: Collection[int] = ()) -> None:
        self._session = session
        self._changed = set(changed)
        self._emptied: set[int] = set()
        self._moved: set[int] = set()

    def add(self, message_ids: Collection[int], origin: int, target: int) -> None:
        """Replies that name no thread go with their parents."""
        if origin == target:
            return
        places = load_places(self._session, [origin])[origin]
        branch = _branch(places, set(message_ids))
        rows = [{"key": id_, "thread_id": target, "position": -1} for id_ in branch]
        update_rows(self._session, MessageRow, rows)
        self._moved |= branch
        self._changed |= {origin, target}
        self._emptied.discard(target)
        if len(branch) == len(places):
            self._emptied.add(origin)

    def finish(self, priority: Priority) -> None:
        if kept := self._changed - self._emptied:
            layout = lay_out(self._session, {thread_id: [] for thread_id in kept}, {})
            layout.save(self._session, dict.fromkeys(kept, priority))
        if self._moved:
            on_moved(self._session, sorted(self._moved))
            delete_threads(self._session, self._emptied)


def _branch(places: list[Place], root_ids: set[int]) -> set[int]:
    replies = defaultdict(list)
    for place in places:
        if not place.thread_given:
            replies[place.parent_kind, place.parent_external_id].append(place)
    branch = [place for place in places if place.id in root_ids]
    for place in branch:
        branch += replies.pop((place.kind, place.external_id), [])
    return {place.id for place in branch}
