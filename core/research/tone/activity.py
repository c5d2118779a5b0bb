"""When and where each person wrote, across the whole store."""

from array import array
from collections.abc import Iterable
from datetime import datetime
from math import inf

import numpy as np

from core.store import Store
from db.research.reading import dated_messages

_READ_AT_ONCE = 20_000


class Activity:
    def __init__(self, messages: Iterable[tuple[int, int, datetime]]) -> None:
        """Takes each message's writer, thread and time."""
        flat = array("d")
        for person, thread, at in messages:
            flat.extend((person, thread, at.timestamp()))
        rows = np.array(flat).reshape(-1, 3)
        in_order = rows[np.lexsort((rows[:, 2], rows[:, 0]))]
        self._people, self._threads, self._times = in_order.T.copy()
        self.end = float(self._times.max(initial=-inf))

    def next_elsewhere(self, person: int, thread: int, after: datetime) -> float:
        """The timestamp of their first later message in another thread, or infinity."""
        later = (at for at in self._later(person, after) if self._threads[at] != thread)
        return next((float(self._times[at]) for at in later), inf)

    def writes_after(self, person: int, after: datetime) -> bool:
        return bool(self._later(person, after))

    def _later(self, person: int, after: datetime) -> range:
        first, end = np.searchsorted(self._people, [float(person), person + 1.0])
        return range(
            first + np.searchsorted(self._times[first:end], after.timestamp(), "right"), end
        )


def load_activity(store: Store) -> Activity:
    def messages() -> Iterable[tuple[int, int, datetime]]:
        after = 0
        while True:
            with store.read() as session:
                rows = dated_messages(session, after, _READ_AT_ONCE)
            if not rows:
                return
            yield from ((person, thread, at) for _, person, thread, at in rows)
            after = rows[-1].id

    return Activity(messages())
