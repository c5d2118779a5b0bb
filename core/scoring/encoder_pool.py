"""The threads that run the encoder."""

import itertools
import threading
from bisect import bisect_left
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, PriorityQueue, SimpleQueue

from classifiers.records import Reading, Text
from core.scoring.judging import read_text
from core.scoring.work_item import LONG_MESSAGE, WorkItem

_Waiting = PriorityQueue[tuple[int, int, WorkItem | None]]
_STOP = -1
# The most characters of a message in each queue but the last.
_LENGTH_LIMITS = (LONG_MESSAGE, 4 * LONG_MESSAGE, 16 * LONG_MESSAGE)


class EncoderPool:
    """Reads the soonest lane first.

    Each range of lengths has its own queue and threads, so no message waits for a much longer one.
    """

    def __init__(self, read: Callable[[Text], Reading], threads: int) -> None:
        self._read = read
        self._cores = threads
        self._order = itertools.count()
        self._queues: list[_Waiting] = [PriorityQueue() for _ in range(len(_LENGTH_LIMITS) + 1)]
        self._done: SimpleQueue[WorkItem] = SimpleQueue()
        short, *longer = self._queues
        self._every_core = threading.Event()
        self._every_core.set()
        self._threads = [
            (waiting, threading.Thread(target=self._work, args=(waiting, may_rest), daemon=True))
            for waiting, may_rest in [
                *((short, number == 1) for number in range(threads)),
                *((waiting, False) for waiting in longer * max(1, threads // 2)),
            ]
        ]
        for _, thread in self._threads:
            thread.start()

    @property
    def capacity(self) -> int:
        """How many messages it takes to keep the pool busy."""
        return 32 * self._cores

    def spare_a_core(self, wanted: bool) -> None:
        """One thread rests after its next message, unless it is the only one."""
        if wanted:
            self._every_core.clear()
        else:
            self._every_core.set()

    def submit(self, item: WorkItem) -> None:
        self._queues[bisect_left(_LENGTH_LIMITS, item.length)].put(
            (item.lane, next(self._order), item)
        )

    def collect(self) -> list[WorkItem]:
        """The items that have been read, have failed or were lost, since the last call."""
        done = []
        with suppress(Empty):
            while True:
                done.append(self._done.get_nowait())
        return done

    def close(self) -> None:
        """Drop what is waiting, and let each thread end the message that it is reading."""
        for waiting, _ in self._threads:
            waiting.put((_STOP, next(self._order), None))
        self._every_core.set()
        for _, thread in self._threads:
            thread.join(timeout=30)

    def _work(self, waiting: _Waiting, may_rest: bool) -> None:
        while item := waiting.get()[2]:
            item.set_reading(read_text(self._read, item.text))
            self._done.put(item)
            if may_rest:
                self._every_core.wait()
