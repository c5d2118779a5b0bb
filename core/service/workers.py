"""A worker's heartbeats. A part beats only while it keeps its word, so a hang shows too.

The processes beside the dashboard, and the parts that each runs on threads.

How each process under the supervisor starts: `python -m core.serving.child NAME [OPTIONS]`.
"""

import logging
import os
import pkgutil
import runpy
import signal
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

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


class Pulse:
    def __init__(self, store: Store) -> None:
        self.stopping = threading.Event()
        self._store = store
        self._due: dict[str, float] = {}
        self._failures: dict[str, int] = {}
        self._problems: dict[str, str] = {}
        self._logged: dict[str, str] = {}

    def expect(self, part: str, within: float) -> None:
        """Say that `part` will be heard from again within so many seconds."""
        self._due[part] = time.monotonic() + within

    def succeeded(self, part: str) -> None:
        self._failures.pop(part, None)
        self._problems.pop(part, None)
        if self._logged.pop(part, None):
            log.warning("%s: Working again.", part)

    def repeat(self, part: str, work: Callable[[], object], every: float, limit: float) -> None:
        """Call `work` until told to stop, outliving its errors. A call may take `limit` seconds."""
        pause = 0.0
        while not self.stopping.wait(pause):
            self.expect(part, limit)
            try:
                work()
            except Exception as error:
                pause = self._failed(part, error)
            else:
                self.succeeded(part)
                pause = every
            self.expect(part, pause + BEAT_SECONDS)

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
        alive = [part for part, due in list(self._due.items()) if due > now]
        with self._store.write() as session:
            beat(session, {part: self._problems.get(part) for part in alive}, clock.now())

    def _log(self, part: str, problem: str) -> None:
        """Once for as long as it lasts: the log may share the disk that is full."""
        if self._logged.get(part) != problem:
            self._logged[part] = problem
            log.error("%s: %s", part, problem)

    def _failed(self, part: str, error: Exception) -> float:
        self._log(part, explain(error) or describe(error))
        failures = self._failures[part] = self._failures.get(part, 0) + 1
        if failures > FAILURES_TOLERATED:
            self._problems[part] = summarise(error)
        if isinstance(error, StoreUnreadableError):  # so as to be at work as soon as it is back
            return RETRY_SECONDS / 2
        return min(RETRY_SECONDS * failures, LONGEST_RETRY_SECONDS)


MINUTE = 60
HOUR = 60 * MINUTE


class Job(NamedTuple):
    """Long work of low priority. It runs soon after the start, and then at intervals."""

    function: str  # "module:name", taking the store; imported only by the process that runs it
    every: float  # seconds


JOBS = [
    Job("core.ingest.forgetting.retention:forget_expired", every=HOUR),
    Job("core.cases.events:drop_unneeded_wordings", every=HOUR / 12),
    Job("core.ingest.forgetting.register:note_erasures", every=HOUR),
    Job("core.ingest.forgetting.copies:sweep_scratch", every=HOUR),
    Job("core.threads.search_index:index_for_a_while", every=1),
    Job("core.threads.search_index:scrub_index", every=HOUR),
    Job("core.scoring.learning.versions:relearn_after_upgrade", every=MINUTE),
]


def score(store: Store, pulse: Pulse, part: str = "scorer") -> None:
    from core.scoring.models import shipped_models
    from core.scoring.scorer import Scorer, tune_process

    unreleased: set[int] = set()

    def keep_scoring() -> None:
        models = shipped_models(store.environment)
        tune_process()
        with Scorer(store, models, unreleased=unreleased) as scorer:
            while not pulse.stopping.is_set():
                scorer.step()
                pulse.expect(part, 5 * MINUTE - (time.monotonic() - scorer.advanced_at))
                if scorer.advanced_at > scorer.started_at:
                    pulse.succeeded(part)

    pulse.repeat(part, keep_scoring, every=0, limit=15 * MINUTE)  # the first use builds models


def send_alerts(store: Store, pulse: Pulse) -> None:
    from core.cases.alerts.delivery import deliver_due

    pulse.repeat("alerts", lambda: deliver_due(store), every=0.25, limit=5 * MINUTE)


def poll_sources(store: Store, pulse: Pulse) -> None:
    from core.sources.live.polling import Poller

    pulse.repeat("sources", Poller(store).start_due, every=0.5, limit=5 * MINUTE)


def run_jobs(store: Store, pulse: Pulse) -> None:
    due = dict.fromkeys(JOBS, time.monotonic() + 5)  # after the rush of starting

    def run_due() -> None:
        for job in sorted(due, key=due.__getitem__):
            if due[job] <= time.monotonic():
                due[job] = time.monotonic()  # if it raises, it goes behind the others
                pkgutil.resolve_name(job.function)(store)
                due[job] = time.monotonic() + job.every

    pulse.repeat("jobs", run_due, every=1, limit=6 * HOUR)


def run_requests(store: Store, pulse: Pulse) -> None:
    """Apart from the recurring jobs, so that retention never waits behind a long analysis."""
    from core.service.jobs import run_next_job

    pulse.repeat("requests", lambda: run_next_job(store, pulse.stopping), every=1, limit=24 * HOUR)


WORKERS: dict[str, dict[str, Callable[[Store, Pulse], None]]] = {
    "scorer": {"scorer": score},
    "relay": {"alerts": send_alerts, "sources": poll_sources},
    "jobs": {"jobs": run_jobs, "requests": run_requests},
}


DASHBOARD = "dashboard"
JOB = "job"  # one that someone asked for, under the jobs process
GRACE_SECONDS = 8


def main() -> None:
    name = sys.argv.pop(1)
    threading.Thread(target=_end_with_the_supervisor, args=(_take_input(),), daemon=True).start()
    if name == DASHBOARD:
        runpy.run_module(DASHBOARD, run_name="__main__")  # by name: core may not import it
        return
    # Not the recurring jobs: they write often, and all others would wait for their turn to end.
    if name == JOB and hasattr(os, "nice"):
        os.nice(10)
    try:
        _work(name)
    except LightkeeperError as error:
        sys.exit(f"Error: {error}")


def _work(name: str) -> None:
    from core.logs import configure_logging
    from core.store import Store

    configure_logging()
    if name == JOB:
        from core.service.jobs import run_in_child

        run_in_child(int(sys.argv[1]))
        return
    with Store.open() as store:
        pulse = Pulse(store)
        signal.signal(signal.SIGTERM, _exit_once)
        threads = [
            threading.Thread(target=part, args=(store, pulse), daemon=True)
            for part in WORKERS[name].values()
        ]
        try:
            for thread in threads:
                thread.start()
            pulse.run()
        finally:
            pulse.stopping.set()
            for thread in filter(threading.Thread.is_alive, threads):
                thread.join(timeout=GRACE_SECONDS / 2)


def _exit_once(*_: object) -> None:
    """By an exception, since setting an Event from a signal handler can deadlock."""
    # A service manager may signal every process, and the supervisor then asks as well.
    signal.signal(signal.SIGTERM, lambda *_: None)
    sys.exit()


def _take_input() -> int:
    """Move the supervisor's pipe off standard input.

    On Windows, numpy hangs while loading if a thread is reading standard input (numpy#24290).
    """
    pipe = os.dup(sys.stdin.fileno())
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), sys.stdin.fileno())
    return pipe


def _end_with_the_supervisor(pipe: int) -> None:
    """The supervisor holds the other end of the pipe, which closes however it ends."""
    os.read(pipe, 1)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(GRACE_SECONDS)
    os._exit(1)


if __name__ == "__main__":
    main()
