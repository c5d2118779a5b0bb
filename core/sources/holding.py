"""Holding back the messages of long threads, to store them in the order of their writing.

Each that arrived before an earlier one would have to move up in its thread, again and again.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Generic, TypeVar

from core.message import Message

LONG_AFTER = 500  # messages of one thread in this import
_NOTABLE = 20  # of one thread in a batch; counting fewer would mean remembering every thread
_MOST_MESSAGES, _MOST_CHARACTERS = 100_000, 50_000_000

Origin = TypeVar("Origin")


class Holding(Generic[Origin]):
    def __init__(self) -> None:
        self._stored: Counter[str | None] = Counter()
        self._held: list[tuple[Message, Origin]] = []
        self._characters = 0
        self._holds_undated = False

    @property
    def is_full(self) -> bool:
        return len(self._held) >= _MOST_MESSAGES or self._characters > _MOST_CHARACTERS

    def note_stored(self, batch: Iterable[Message]) -> None:
        threads = Counter(message.thread_id for message in batch if message.thread_id)
        self._stored.update({id_: count for id_, count in threads.items() if count >= _NOTABLE})

    def finds_disorder(self, batch: Sequence[Message]) -> bool:
        """Whether replies without a thread or a time come newest first or shuffled, and are held.

        Any of them may be of a long thread, which would be moved whole to each parent that is late.
        """
        times = [m.created_at for m in batch if m.created_at and m.parent_id and not m.thread_id]
        back = sum(later < earlier for earlier, later in pairwise(times))
        if found := back >= _NOTABLE and back > 0.4 * len(set(times)):
            self._stored[None] = LONG_AFTER
        if not self._holds_undated and _replies_come_early(batch):
            found = self._holds_undated = True
        return found

    def holds(self, message: Message, origin: Origin) -> bool:
        """Whether it keeps the message."""
        is_long = self._stored[message.thread_id] >= LONG_AFTER
        if not (is_long if message.created_at else self._holds_undated):
            return False
        self._held.append((message, origin))
        self._characters += len(message.body)
        return True

    def release(self) -> list[tuple[Message, Origin]]:
        held, self._held, self._characters = self._held, [], 0
        dated = sorted(
            (each for each in held if each[0].created_at), key=lambda each: _sequence(each[0])
        )
        return dated + _parents_first([each for each in held if not each[0].created_at])


def _replies_come_early(batch: Iterable[Message]) -> bool:
    """Whether most of its undated replies do not follow their parents."""
    seen, replies, early = set(), 0, 0
    for message in batch:
        if message.parent_id and not message.created_at:
            replies += 1
            early += (message.parent_kind, message.parent_id) not in seen
        seen.add((message.kind, message.id))
    return early >= _NOTABLE and early > 0.4 * replies


def _parents_first(held: Sequence[tuple[Message, Origin]]) -> list[tuple[Message, Origin]]:
    """Otherwise in their order of arrival, which gives undated messages their places."""
    waiting: dict[object, list[tuple[Message, Origin]]] = defaultdict(list)
    for number, (message, origin) in enumerate(held):
        waiting[(message.kind, message.id) if message.id else number].append((message, origin))
    ordered = []
    for key in list(waiting):
        ancestry = []
        while copies := waiting.pop(key, None):
            ancestry.append(copies)
            key = (copies[0][0].parent_kind, copies[0][0].parent_id)
        ordered += [each for copies in reversed(ancestry) for each in copies]
    return ordered


def _sequence(message: Message) -> tuple[object, ...]:
    return message.thread_id or "", message.created_at, len(message.id or ""), message.id or ""
