"""The supervisor's check of the service: it restarts what hangs, and alerts the team."""

import logging
import time
from collections.abc import Iterator, Mapping

import httpx

from core import clock
from core.cases.alerts.delivery import AlertSender, OutageNotices
from core.cases.alerts.outbox import report_trouble
from core.errors import UnavailableError
from core.service.address import ListenAddress
from core.service.health import STORE, Trouble, expected_workers, health, silent_workers
from core.service.processes import DASHBOARD, ChildProcess
from core.service.workers import PROCESSES
from core.store import Store
from db.errors import LOCKED
from db.service.health import beat, heartbeats

log = logging.getLogger(__name__)

PING_SECONDS = 60
HUNG_AFTER_SECONDS = 60  # for a new process, and for a dashboard that gives no answer


class Watchdog:
    def __init__(
        self, store: Store, children: Mapping[str, ChildProcess], address: ListenAddress
    ) -> None:
        self._store = store
        self._children = children
        self._address = address
        self._suspected: set[Trouble] = set()
        self._reported: set[Trouble] = set()
        self._answered_at = time.monotonic()
        self._ping_at = 0.0
        self._sender = AlertSender(store)
        self._outage = OutageNotices(store)
        self._unwritable: str | None = None  # why the latest write failed

    def check(self) -> None:
        self._outage.remember_channels()
        troubles = {*health(self._store).troubles, *self._process_troubles()}
        # Only what is seen twice running counts: after the machine sleeps, all look stopped once.
        confirmed, self._suspected = self._suspected & troubles, troubles
        for trouble in confirmed - self._reported:
            log.error("%s", trouble.sentence)
        self._reported = confirmed
        if not troubles:
            self._unwritable = None
            self._outage.report_end()
            self._ping()
        elif down := [trouble.sentence for trouble in confirmed if trouble.part == STORE]:
            self._outage.report(down[0])
        elif confirmed and all(trouble.part != STORE for trouble in troubles):
            self._act_on({trouble.part for trouble in confirmed})

    def _act_on(self, parts: set[str]) -> None:
        try:
            # On a full disk every heartbeat stops, and a restart would not help.
            if self._unwritable in (None, LOCKED):
                self._restart_hung(parts)  # first, since what hangs may hold the write lock
            with self._store.write() as session:
                beat(session, {"watchdog": None}, clock.now())  # so that a full disk shows
                for part in sorted(() if self._unwritable else parts):
                    report_trouble(session, part)
        except UnavailableError as error:
            self._unwritable = str(error)
            self._outage.report(self._unwritable)
            raise
        if self._unwritable:  # the workers have yet to be heard from again
            self._unwritable, self._suspected = None, set()
        self._outage.report_end()
        self._sender.deliver_due()  # the sender of alerts may be what has stopped

    def _process_troubles(self) -> Iterator[Trouble]:
        for name, child in self._children.items():
            if child.keeps_ending:
                yield Trouble(f"{name} process", f"The {name} process keeps ending.")
        if self._address.answers():
            self._answered_at = time.monotonic()
        elif time.monotonic() - self._answered_at > HUNG_AFTER_SECONDS:
            yield Trouble(DASHBOARD, "The dashboard does not answer.")

    def _restart_hung(self, parts: set[str]) -> None:
        expected = expected_workers(self._store.environment)
        with self._store.read() as session:
            hung = parts & {*silent_workers(heartbeats(session), expected), DASHBOARD}
        for name, child in self._children.items():
            if hung & {*PROCESSES.get(name, [name])} and child.age > HUNG_AFTER_SECONDS:
                child.kill()

    def _ping(self) -> None:
        """Tell an outside monitor that all is well. It raises the alarm when this stops."""
        url = self._store.environment.heartbeat_url
        if url is None or time.monotonic() < self._ping_at:
            return
        self._ping_at = time.monotonic() + PING_SECONDS
        try:
            httpx.get(url.get_secret_value(), timeout=5).raise_for_status()
        except (httpx.HTTPError, httpx.InvalidURL) as error:  # its text would hold the secret URL
            log.warning("The heartbeat URL failed: %s", type(error).__name__)
