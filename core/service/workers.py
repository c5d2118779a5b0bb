"""The workers beside the dashboard, and the processes in which they run, a thread each.

The supervisor starts each process as `python -m core.service.workers NAME`. A worker imports what
it needs itself, so that no process loads another's libraries.
"""

import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterable
from functools import partial

from core.errors import LightkeeperError
from core.logs import configure_logging
from core.service.heartbeats import Heartbeats
from core.service.job_runner import run_next_job
from core.service.processes import GRACE_SECONDS, end_with_parent
from core.store import Store

MINUTE = 60
HOUR = 60 * MINUTE
_HOUSEKEEPING_DELAY_SECONDS = 5  # until the rush of starting is over

Worker = Callable[[Store, Heartbeats], None]
Chore = Callable[[Store], object]


def score(store: Store, heartbeats: Heartbeats, name: str = "scorer") -> None:
    from core.scoring.models import shipped_models
    from core.scoring.scorer import Scorer, tune_process

    unreleased: set[int] = set()

    def keep_scoring() -> None:
        models = shipped_models(store.environment)
        tune_process()
        with Scorer(store, models, unreleased=unreleased) as scorer:
            while not heartbeats.stopping.is_set():
                scorer.step()
                heartbeats.expect(name, 5 * MINUTE - (time.monotonic() - scorer.advanced_at))
                if scorer.advanced_at > scorer.started_at:
                    heartbeats.succeeded(name)

    heartbeats.repeat(name, keep_scoring, every=0, limit=15 * MINUTE)  # the first use builds models


def read_again(store: Store, heartbeats: Heartbeats) -> None:
    """In a process of its own, so that no first label or alert ever waits for it."""
    from core.scoring.second_reader.client import configured_reader
    from core.scoring.second_reader.reading import PAUSES, SecondReading

    reader = configured_reader(store.environment)
    assert reader is not None
    reading = SecondReading(store, reader)
    limit = 5 * MINUTE + 3 * store.environment.reader_timeout
    heartbeats.repeat(
        "second reader", lambda: heartbeats.stopping.wait(PAUSES[reading.step()]), 0, limit
    )


def send_alerts(store: Store, heartbeats: Heartbeats) -> None:
    from core.cases.alerts.delivery import AlertSender

    heartbeats.repeat("alerts", AlertSender(store).deliver_due, every=0.25, limit=5 * MINUTE)


def poll_sources(store: Store, heartbeats: Heartbeats) -> None:
    from core.sources.live.polling import Poller

    heartbeats.repeat("sources", Poller(store).start_due, every=0.5, limit=5 * MINUTE)


def keep_house(store: Store, heartbeats: Heartbeats) -> None:
    """At normal priority: chores write often, and all other writers wait for each write to end."""
    start = time.monotonic() + _HOUSEKEEPING_DELAY_SECONDS
    due_at: dict[Chore, float] = {}

    def run_due() -> None:
        if time.monotonic() < start:
            return
        intervals = chores()
        for chore in sorted(intervals, key=lambda each: due_at.setdefault(each, start)):
            if due_at[chore] <= time.monotonic():
                due_at[chore] = time.monotonic()  # if it raises, it goes behind the others
                chore(store)
                due_at[chore] = time.monotonic() + intervals[chore]

    heartbeats.repeat("jobs", run_due, every=1, limit=6 * HOUR)


def chores() -> dict[Chore, float]:
    """The recurring work, each with the seconds between its runs."""
    from core.cases.events import drop_unneeded_wordings
    from core.ingest.forgetting.copies import sweep_scratch
    from core.ingest.forgetting.register import note_erasures
    from core.ingest.forgetting.retention import forget_expired
    from core.members.looks import refresh_signs
    from core.scoring.learning.versions import relearn_after_upgrade
    from core.threads.name_finding import TURN_SECONDS, find_names_for_a_while
    from core.threads.search_index import index_for_a_while, scrub_index

    return {
        forget_expired: HOUR,
        drop_unneeded_wordings: 5 * MINUTE,
        note_erasures: HOUR,
        sweep_scratch: HOUR,
        find_names_for_a_while: TURN_SECONDS,
        index_for_a_while: 1,
        scrub_index: HOUR,
        relearn_after_upgrade: MINUTE,
        refresh_signs: MINUTE,
    }


def run_requested_jobs(store: Store, heartbeats: Heartbeats) -> None:
    """Apart from the chores, so that retention never waits behind a long analysis."""
    heartbeats.repeat(
        "requests", lambda: run_next_job(store, heartbeats.stopping), every=1, limit=24 * HOUR
    )


# Each process's workers, by the names of their heartbeats, which the store keeps.
PROCESSES: dict[str, dict[str, Worker]] = {
    "scorer": {"scorer": score},
    "relay": {"alerts": send_alerts, "sources": poll_sources},
    "jobs": {"jobs": keep_house, "requests": run_requested_jobs},
    "second reader": {"second reader": read_again},
}


def run_extra_scorer(store: Store) -> None:
    """`score --follow`: score until interrupted, beside the scorer of `serve` and as it does."""
    from core.service.health import EXTRA_SCORER

    name = f"{EXTRA_SCORER} {socket.gethostname()}"
    _run_workers(store, [partial(score, name=name)], GRACE_SECONDS)


def _run_workers(store: Store, workers: Iterable[Worker], grace_seconds: float) -> None:
    """Until the main thread is interrupted. Each worker then has `grace_seconds` to finish."""
    heartbeats = Heartbeats(store)
    threads = [
        threading.Thread(target=worker, args=(store, heartbeats), daemon=True) for worker in workers
    ]
    try:
        for thread in threads:
            thread.start()
        heartbeats.run()
    finally:
        heartbeats.stopping.set()
        for thread in filter(threading.Thread.is_alive, threads):
            thread.join(timeout=grace_seconds)


def _main(process: str) -> None:
    end_with_parent()
    configure_logging()
    try:
        with Store.open() as store:
            signal.signal(signal.SIGTERM, _exit_once)
            _run_workers(store, PROCESSES[process].values(), GRACE_SECONDS / 2)
    except LightkeeperError as error:
        sys.exit(f"Error: {error}")


def _exit_once(*_: object) -> None:
    """By an exception, since setting an Event from a signal handler can deadlock."""
    # A service manager may signal every process, and the supervisor then asks as well.
    signal.signal(signal.SIGTERM, lambda *_: None)
    sys.exit()


if __name__ == "__main__":
    _main(sys.argv[1])
