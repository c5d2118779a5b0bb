"""The threads that run the encoder."""

import itertools
import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, PriorityQueue, SimpleQueue

from classifiers.records import Reading
from core.logs import describe
from core.scoring.tasks import Task

log = logging.getLogger(__name__)

_Waiting = PriorityQueue[tuple[int, int, Task | None]]
_STOP = -1


class Readers:
    """Reads the soonest lane first. Long messages have their own threads, to hold up no other."""

    def __init__(self, read: Callable[[str, str], Reading], threads: int) -> None:
        self._read = read
        self._order = itertools.count()
        self._short: _Waiting = PriorityQueue()
        self._long: _Waiting = PriorityQueue()
        self._done: SimpleQueue[Task] = SimpleQueue()
        self._threads = [
            (waiting, threading.Thread(target=self._work, args=(waiting,), daemon=True))
            for waiting in (self._short, self._long) * threads
        ]
        for _, thread in self._threads:
            thread.start()

    def submit(self, task: Task) -> None:
        (self._long if task.is_long else self._short).put((task.lane, next(self._order), task))

    def collect(self) -> list[Task]:
        """The tasks that have been read, or have failed, since the last call."""
        done = []
        with suppress(Empty):
            while True:
                done.append(self._done.get_nowait())
        return done

    def close(self) -> None:
        """Drop what is waiting, and let each thread end the message that it is reading."""
        for waiting, _ in self._threads:
            waiting.put((_STOP, next(self._order), None))
        for _, thread in self._threads:
            thread.join(timeout=30)

    def _work(self, waiting: _Waiting) -> None:
        while task := waiting.get()[2]:
            try:
                task.reading = self._read(task.title, task.body)
            except Exception as error:
                log.error("Could not read message %d:\n%s", task.message_id, describe(error))
                task.failed = True
            self._done.put(task)
