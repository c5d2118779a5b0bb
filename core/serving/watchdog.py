"""The supervisor's own look at the health of the service, and its alerts."""

import logging
import time
from collections.abc import Iterator, Mapping

import httpx

from core.alerts.delivery import deliver_due
from core.alerts.outbox import report_trouble
from core.serving.address import Address
from core.serving.child import DASHBOARD
from core.serving.health import Trouble, health, silent_parts
from core.serving.processes import Child
from core.serving.workers import WORKERS
from core.settings.environment import Environment
from core.store import Store

log = logging.getLogger(__name__)

PING_SECONDS = 60
HUNG_AFTER_SECONDS = 60  # for a new process, and for a dashboard that gives no answer


class Watchdog:
    def __init__(self, store: Store, children: Mapping[str, Child], address: Address) -> None:
        self._store = store
        self._children = children
        self._address = address
        self._suspected: set[Trouble] = set()
        self._reported: set[Trouble] = set()
        self._answered_at = time.monotonic()
        self._ping_at = 0.0

    def check(self) -> None:
        troubles = {*health(self._store).troubles, *self._process_troubles()}
        # Seen twice running: after a sleep of the machine or the database, all look silent once.
        confirmed, self._suspected = self._suspected & troubles, troubles
        for trouble in confirmed - self._reported:
            log.error("%s", trouble.sentence)
        self._reported = confirmed
        if not troubles:
            self._ping()
        elif confirmed and all(trouble.part != "store" for trouble in troubles):
            parts = {trouble.part for trouble in confirmed}
            self._restart_hung(parts)  # first, since what hangs may hold the write lock
            self._alert(parts)

    def _process_troubles(self) -> Iterator[Trouble]:
        for name, child in self._children.items():
            if child.keeps_ending:
                yield Trouble(f"{name} process", f"The {name} process keeps ending.")
        if self._address.answers():
            self._answered_at = time.monotonic()
        elif time.monotonic() - self._answered_at > HUNG_AFTER_SECONDS:
            yield Trouble(DASHBOARD, "The dashboard does not answer.")

    def _restart_hung(self, parts: set[str]) -> None:
        with self._store.read() as session:
            hung = parts & {*silent_parts(session), DASHBOARD}
        for name, child in self._children.items():
            if hung & {*WORKERS.get(name, [name])} and child.age > HUNG_AFTER_SECONDS:
                child.kill()

    def _alert(self, parts: set[str]) -> None:
        with self._store.write() as session:
            for part in sorted(parts):
                report_trouble(session, part)
        deliver_due(self._store)  # the sender of alerts may be what has stopped

    def _ping(self) -> None:
        """Tell an outside monitor that all is well. It raises the alarm when this stops."""
        url = Environment().heartbeat_url
        if url is None or time.monotonic() < self._ping_at:
            return
        self._ping_at = time.monotonic() + PING_SECONDS
        try:
            httpx.get(url.get_secret_value(), timeout=5).raise_for_status()
        except (httpx.HTTPError, httpx.InvalidURL) as error:  # its text would hold the secret URL
            log.warning("The heartbeat URL failed: %s", type(error).__name__)
