"""The order of a thread, which follows from its messages alone and not from how they arrived.

New messages are arranged together with the thread's tail: the stored messages that they can
displace. That is usually none or a few, so the work does not grow with the thread. Only when the
start of a thread changes is its tail all of it.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import groupby

from sqlalchemy.orm import Session

from core import clock
from core.message import Message, has_text
from db.ingest import thread_order
from db.ingest.labels import YIELD_TO_PENDING, refresh_thread_labels, refresh_tone_shifts
from db.ingest.lookup import Key, Location, Orphan
from db.ingest.thread_order import Numbering, Placement, StoredThread
from db.scoring.queue import Priority, enqueue_later
from db.statements import Values, update_rows
from db.tables.forum import MessageRow, ThreadRow

_SortKey = tuple[datetime | int | str, ...]
_FIRST_STRETCH = 4  # messages read from a thread's end; each further stretch is twice as long


@dataclass(frozen=True, slots=True)
class Tail:
    """A thread from the position `start` on, with the ids of the parents that stand before that."""

    start: int = 0
    stored: Sequence[Placement] = ()
    parents_by_key: Mapping[Key, int] = field(default_factory=dict)
    parents_by_number: Mapping[int, int] = field(default_factory=dict)


_NEW_THREAD = Tail()


@dataclass(slots=True)
class ThreadChanges:
    """Changes to stored threads, worked out before the new messages are written."""

    extended: list[Values] = field(default_factory=list)
    rearranged: list[Values] = field(default_factory=list)
    shifted: list[Values] = field(default_factory=list)  # messages
    stale_from: dict[int, int] = field(default_factory=dict)  # by thread, a position

    def save(self, session: Session, priorities: Mapping[int, Priority]) -> None:
        """`priorities`, by thread, is for the messages whose context has changed."""
        update_rows(session, ThreadRow, self.extended)
        if not (self.rearranged or self.shifted):
            return
        update_rows(session, MessageRow, self.shifted)
        update_rows(session, ThreadRow, self.rearranged)
        whole = {thread["key"] for thread in self.rearranged}
        refresh_thread_labels(session, whole)
        refresh_tone_shifts(session, self.stale_from.keys() - whole)
        thread_order.mark_changed(session, self.stale_from.keys() | whole)
        for thread_id, position in self.stale_from.items():
            enqueue_later(session, thread_id, position, priorities[thread_id], clock.now())


def new_placement(
    message_id: int, key: Key, message: Message, person_id: int, arrived_at: datetime
) -> Placement:
    return Placement(
        id=message_id,
        kind=key[0],
        external_id=key[1],
        person_id=person_id,
        community=message.community,
        created_at=message.created_at,
        arrived_at=arrived_at,
        parent_kind=message.parent_kind,
        parent_external_id=message.parent_id,
        number=message.number,
        parent_number=message.parent_number,
        thread_given=message.thread_id is not None,
        opens_given=message.opens,
        has_text=has_text(message),
    )


def arrange(
    new: Sequence[Placement], thread_name: str, tail: Tail = _NEW_THREAD
) -> list[Placement]:
    """The tail and the new messages in order, each given its parent and its position."""
    messages = sorted([*tail.stored, *new], key=_sort_key)
    _link_parents(messages, tail)
    opener = None if tail.start else _opener_among(messages, thread_name, messages[-1].time)
    replies = _parents_first([message for message in messages if message is not opener])
    ordered = [opener, *replies] if opener else replies
    for position, message in enumerate(ordered, tail.start):
        message.position, message.opens = position, message is opener
    return ordered


def summarise(messages: Sequence[Placement]) -> Values:
    """The summary of a whole, arranged thread."""
    first = messages[0]
    return {
        "community": _community(messages),
        "first_message_id": first.id,
        "author_id": first.person_id if first.opens else None,
        "started_at": first.time,
        "last_at": max(message.time for message in messages),
        "message_count": len(messages),
    }


def fit_in(
    session: Session,
    new: Mapping[int, Sequence[Placement]],
    parents: Mapping[Key, Location],
    orphans: Sequence[Orphan],
) -> ThreadChanges:
    """Give the `new` messages of stored threads their positions.

    `parents` are the stored messages that they answer, and `orphans` those that answer them.
    """
    threads = thread_order.load_threads(session, new)
    tails = _find_tails(session, threads, new, parents, orphans)
    return _arrange_tails(session, threads, new, tails)


def rearrange(
    session: Session,
    priorities: Mapping[int, Priority],
    stale_from: Mapping[int, int] | None = None,
) -> None:
    """Order these threads afresh. Each is judged again from its first change, or `stale_from`."""
    changes = _arrange_tails(session, thread_order.load_threads(session, priorities), {}, {})
    for thread_id, position in (stale_from or {}).items():
        changes.stale_from[thread_id] = min(position, changes.stale_from.get(thread_id, position))
    changes.save(session, priorities)


def _arrange_tails(
    session: Session,
    threads: Mapping[int, StoredThread],
    new: Mapping[int, Sequence[Placement]],
    tails: Mapping[int, Tail],
) -> ThreadChanges:
    """A thread that is not in `tails` is arranged from its start."""
    changes = ThreadChanges()
    whole = thread_order.load_placements(session, threads.keys() - tails.keys())
    for id_, thread in threads.items():
        tail = tails.get(id_) or Tail(stored=whole[id_])
        before = [_standing(message) for message in tail.stored]
        ordered = arrange(new.get(id_, ()), thread.external_id, tail)
        if shifted := [
            m for m, was in zip(tail.stored, before, strict=True) if _standing(m) != was
        ]:
            changes.shifted += ({"key": message.id, **_standing(message)} for message in shifted)
            changes.stale_from[id_] = min(message.position for message in shifted)
        if tail.start:
            changes.extended.append({"key": id_, **_extended_summary(thread, ordered, new[id_])})
        else:
            changes.rearranged.append({"key": id_, **summarise(ordered)})
    return changes


def _standing(message: Placement) -> Values:
    return {"position": message.position, "parent_id": message.parent_id, "opens": message.opens}


def _extended_summary(
    thread: StoredThread, ordered: Sequence[Placement], new: Sequence[Placement]
) -> Values:
    awaits_scores = thread.triage in YIELD_TO_PENDING and any(each.has_text for each in new)
    return {
        "community": thread.community or _community(ordered),
        "last_at": max(thread.last_at, ordered[-1].time),
        "message_count": thread.message_count + len(new),
        "triage": None if awaits_scores else thread.triage,
    }


def _community(messages: Sequence[Placement]) -> str | None:
    """A thread has the community of the first message that names one."""
    return next((message.community for message in messages if message.community), None)


# The rules of order.


def _sort_key(message: Placement) -> _SortKey:
    if message.created_at is None:
        return message.arrived_at, 1, message.id
    # Length first, so that 9 comes before 10.
    return message.created_at, 0, len(message.external_id), message.external_id, message.kind


def _may_open(message: Placement) -> bool:
    if message.opens_given is not None:
        return message.opens_given
    return message.parent_external_id is None and message.parent_number is None


def _opener_among(
    messages: Sequence[Placement], thread_name: str, last_at: datetime
) -> Placement | None:
    """Of sorted messages, in a thread whose last message is from the time `last_at`."""
    return min(
        filter(_may_open, messages),
        key=lambda message: (
            not message.opens_given,
            message.created_at or last_at,
            message.external_id != thread_name,
        ),
        default=None,
    )


def _link_parents(messages: Sequence[Placement], tail: Tail) -> None:
    by_key = {(message.kind, message.external_id): message.id for message in messages}
    by_number = {message.number: message.id for message in messages if message.number is not None}
    for message in messages:
        if message.parent_external_id is not None:
            key = (message.parent_kind, message.parent_external_id)
            message.parent_id = by_key.get(key) or tail.parents_by_key.get(key)
        elif (number := message.parent_number) is not None:
            message.parent_id = by_number.get(number) or tail.parents_by_number.get(number)


def _parents_first(messages: Sequence[Placement]) -> list[Placement]:
    """Among messages of one moment, let no reply stand before what it answers."""
    if len({message.time for message in messages}) == len(messages):
        return list(messages)
    ordered: list[Placement] = []
    for _, simultaneous in groupby(messages, key=lambda message: message.time):
        waiting: dict[int | None, Placement] = {message.id: message for message in simultaneous}
        for first in list(waiting):
            ancestry = []
            message = waiting.pop(first, None)
            while message:
                ancestry.append(message)
                message = waiting.pop(message.parent_id, None)
            ordered.extend(reversed(ancestry))
    return ordered


# How far back new messages reach.


@dataclass(slots=True)
class _TailSearch:
    """Walks back from a thread's end until nothing further can be displaced."""

    earliest: _SortKey
    unmet_orphans: set[int]
    passed: list[Placement] = field(default_factory=list)

    def walk(self, stretch: Sequence[Placement]) -> bool:
        """Returns whether it passed all of the stretch."""
        for message in stretch:
            # What sorts after a stored message also follows all that stand before that one.
            if not self.unmet_orphans and _sort_key(message) < self.earliest:
                return False
            self.passed.append(message)
            self.unmet_orphans.discard(message.id)
            self.earliest = min(self.earliest, _sort_key(message))
        return True

    def reaches(self, first: Placement) -> bool:
        return bool(self.unmet_orphans) or (not first.opens and _sort_key(first) > self.earliest)


def _find_tails(
    session: Session,
    threads: Mapping[int, StoredThread],
    new: Mapping[int, Sequence[Placement]],
    parents: Mapping[Key, Location],
    orphans: Sequence[Orphan],
) -> dict[int, Tail]:
    """By thread. It leaves out those whose start may change."""
    waiting = defaultdict(set)
    for orphan in orphans:
        waiting[orphan.thread_id].add(orphan.id)
    doubtful = {id_ for id_ in new if id_ in waiting or not _come_last(new[id_], threads[id_])}
    firsts = thread_order.first_placements(session, doubtful)
    searches = {
        id_: _TailSearch(min(map(_sort_key, new[id_])), waiting[id_])
        for id_, first in firsts.items()
        if not _may_change_summary(new[id_], threads[id_], first)
    }
    _walk_back(session, searches)
    displaced: dict[int, list[Placement]] = {id_: [] for id_ in new.keys() - doubtful}
    displaced |= {
        id_: each.passed for id_, each in searches.items() if not each.reaches(firsts[id_])
    }

    numberings = thread_order.numberings(
        session, {id_: _numbers_in([*new[id_], *stored]) for id_, stored in displaced.items()}
    )
    return {
        id_: Tail(
            threads[id_].message_count - len(stored),
            stored,
            _parents_by_key(id_, new[id_], stored, parents),
            {each.number: each.id for each in numberings[id_] if each.number is not None},
        )
        for id_, stored in displaced.items()
        if not _numbers_reach_further(new[id_], stored, numberings[id_])
    }


def _come_last(new: Sequence[Placement], thread: StoredThread) -> bool:
    """Whether the thread's summary alone shows that they displace nothing, as most do."""
    return all(
        message.time > thread.last_at
        and not message.opens_given
        and not (
            _may_open(message)
            and (thread.author_id is None or message.external_id == thread.external_id)
        )
        for message in new
    )


def _may_change_summary(new: Sequence[Placement], thread: StoredThread, first: Placement) -> bool:
    """Whether one of them may become the opening post, or the first to name a community."""
    candidates = sorted([first, *new] if first.opens else new, key=_sort_key)
    last_at = max(thread.last_at, candidates[-1].time)
    if _opener_among(candidates, thread.external_id, last_at) not in (None, first):
        return True
    other_communities = {message.community for message in new} - {None, thread.community}
    return bool(other_communities and thread.community and not first.community)


def _walk_back(session: Session, searches: Mapping[int, _TailSearch]) -> None:
    """All threads at once, in one query for each stretch."""
    unfinished, skipped, size = set(searches), 0, _FIRST_STRETCH
    while unfinished:
        stretches = thread_order.stretches_from_end(session, unfinished, skipped, size)
        unfinished = {
            id_
            for id_, stretch in stretches.items()
            if searches[id_].walk(stretch) and len(stretch) == size
        }
        skipped, size = skipped + size, 2 * size


def _parents_by_key(
    thread_id: int,
    new: Sequence[Placement],
    stored: Sequence[Placement],
    parents: Mapping[Key, Location],
) -> dict[Key, int]:
    found = {}
    for message in new:
        key = (message.parent_kind, message.parent_external_id or "")
        if (parent := parents.get(key)) and parent.thread_id == thread_id:
            found[key] = parent.message_id
    for message in stored:
        if message.parent_external_id is not None and message.parent_id:
            found[message.parent_kind, message.parent_external_id] = message.parent_id
    return found


def _numbers_in(messages: Sequence[Placement]) -> set[int]:
    return {n for each in messages for n in (each.number, each.parent_number) if n is not None}


def _numbers_reach_further(
    new: Sequence[Placement], stored: Sequence[Placement], numberings: Sequence[Numbering]
) -> bool:
    """Whether a number is used twice, or a reply before the tail answers a new one by number."""
    brought = [message.number for message in new if message.number is not None]
    uses = Counter(brought + [each.number for each in numberings if each.number is not None])
    new_numbers = set(brought)
    answering = {each.id for each in numberings if each.parent_number in new_numbers}
    return uses.total() > len(uses) or not answering <= {message.id for message in stored}
