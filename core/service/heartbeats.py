"""The heartbeats of one process's workers.

Each worker says when it will next be heard from. Its heartbeat stops when it misses that deadline,
so that a hang shows as a crash does. `core.service.health` reads them.
"""

import logging
import threading
import time
from collections.abc import Callable

from core import clock
from core.errors import LightkeeperError, StoreUnreadableError
from core.logs import describe, explain, summarise
from core.store import Store
from db.service.health import beat

log = logging.getLogger(__name__)

BEAT_SECONDS = 3
RETRY_SECONDS = 2
LONGEST_RETRY_SECONDS = 10
FAILURES_TOLERATED = 2  # a restarted database or a busy moment is no cause for alarm


class Heartbeats:
    def __init__(self, store: Store) -> None:
        self.stopping = threading.Event()
        self._store = store
        self._deadlines: dict[str, float] = {}
        self._failures: dict[str, int] = {}
        self._problems: dict[str, str] = {}
        self._logged: dict[str, str] = {}

    def expect(self, worker: str, within: float) -> None:
        """Set the worker's deadline, in seconds from now."""
        self._deadlines[worker] = time.monotonic() + within

    def succeeded(self, worker: str) -> None:
        self._failures.pop(worker, None)
        self._problems.pop(worker, None)
        if self._logged.pop(worker, None):
            log.warning("%s: Working again.", worker)

    def repeat(self, worker: str, work: Callable[[], object], every: float, limit: float) -> None:
        """Call `work` until told to stop, outliving its errors. A call may take `limit` seconds."""
        pause = 0.0
        while not self.stopping.wait(pause):
            self.expect(worker, limit)
            try:
                work()
            except Exception as error:
                pause = self._failed(worker, error)
            else:
                self.succeeded(worker)
                pause = every
            self.expect(worker, pause + BEAT_SECONDS)

    def run(self) -> None:
        """Beat until told to stop."""
        while not self.stopping.wait(BEAT_SECONDS):
            try:
                self.beat()
            except LightkeeperError as error:
                self._log("heartbeat", str(error))
            else:
                self.succeeded("heartbeat")

    def beat(self) -> None:
        now = time.monotonic()
        alive = [worker for worker, deadline in list(self._deadlines.items()) if deadline > now]
        with self._store.write() as session:
            beat(session, {worker: self._problems.get(worker) for worker in alive}, clock.now())

    def _log(self, worker: str, problem: str) -> None:
        """Once for as long as it lasts: the log may share the disk that is full."""
        if self._logged.get(worker) != problem:
            self._logged[worker] = problem
            log.error("%s: %s", worker, problem)

    def _failed(self, worker: str, error: Exception) -> float:
        """Returns how long to wait before the next try."""
        self._log(worker, explain(error) or describe(error))
        failures = self._failures[worker] = self._failures.get(worker, 0) + 1
        if failures > FAILURES_TOLERATED:
            self._problems[worker] = summarise(error)
        if isinstance(error, StoreUnreadableError):  # so as to be at work as soon as it is back
            return RETRY_SECONDS / 2
        return min(RETRY_SECONDS * failures, LONGEST_RETRY_SECONDS)
