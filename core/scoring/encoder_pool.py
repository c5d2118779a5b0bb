"""The threads that run the encoder."""

import itertools
import threading
from bisect import bisect_left
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, PriorityQueue, SimpleQueue

from classifiers.records import Reading, Text
from core.logs import describe
from core.scoring.context import LONG_MESSAGE, WorkItem

_Waiting = PriorityQueue[tuple[int, int, WorkItem | None]]
_STOP = -1
# The most characters in each class of length but the last.
_CLASSES = (LONG_MESSAGE, 4 * LONG_MESSAGE, 16 * LONG_MESSAGE)


class EncoderPool:
    """Reads the soonest lane first.

    Each class of length has its own threads, so no message waits for a much longer one.
    """

    def __init__(self, read: Callable[[Text], Reading], threads: int) -> None:
        self._read = read
        self._cores = threads
        self._order = itertools.count()
        self._classes: list[_Waiting] = [PriorityQueue() for _ in range(len(_CLASSES) + 1)]
        self._done: SimpleQueue[WorkItem] = SimpleQueue()
        short, *longer = self._classes
        self._every_core = threading.Event()
        self._every_core.set()
        self._threads = [
            (waiting, threading.Thread(target=self._work, args=(waiting, spare), daemon=True))
            for waiting, spare in [
                *((short, number == 1) for number in range(threads)),
                *((waiting, False) for waiting in longer * max(1, threads // 2)),
            ]
        ]
        for _, thread in self._threads:
            thread.start()

    @property
    def appetite(self) -> int:
        """How many messages in hand keep them busy."""
        return 32 * self._cores

    def spare_a_core(self, wanted: bool) -> None:
        """One thread rests after its next message, unless it is the only one."""
        if wanted:
            self._every_core.clear()
        else:
            self._every_core.set()

    def submit(self, item: WorkItem) -> None:
        self._classes[bisect_left(_CLASSES, item.length)].put((item.lane, next(self._order), item))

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

    def _work(self, waiting: _Waiting, spare: bool) -> None:
        while item := waiting.get()[2]:
            try:
                item.reading = self._read(item.text)
            except Exception as error:
                item.fail("read", describe(error))
            self._done.put(item)
            if spare:
                self._every_core.wait()
