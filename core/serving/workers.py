"""The processes beside the dashboard, and the parts that each runs on threads."""

import pkgutil
import time
from collections.abc import Callable
from typing import NamedTuple

from core.serving.pulse import Pulse
from core.store import Store

MINUTE = 60
HOUR = 60 * MINUTE


class Job(NamedTuple):
    """Long work of low priority. It runs soon after the start, and then at intervals."""

    function: str  # "module:name", taking the store; imported only by the process that runs it
    every: float  # seconds


JOBS = [
    Job("core.forgetting.retention:forget_expired", every=HOUR),
    Job("core.cases.intake:drop_unneeded_wordings", every=HOUR / 12),
    Job("core.forgetting.register:note_erasures", every=HOUR),
    Job("core.forgetting.copies:sweep_scratch", every=HOUR),
    Job("core.search.indexing:index_for_a_while", every=1),
    Job("core.search.indexing:scrub_index", every=HOUR),
    Job("core.learning.relearning:relearn_after_upgrade", every=MINUTE),
]


def score(store: Store, pulse: Pulse, part: str = "scorer") -> None:
    from core.scoring.active import shipped_models
    from core.scoring.scorer import Scorer

    def keep_scoring() -> None:
        with Scorer(store, shipped_models()) as scorer:
            while not pulse.stopping.is_set():
                scorer.step()
                pulse.expect(part, 5 * MINUTE - (time.monotonic() - scorer.advanced_at))
                if scorer.advanced_at > scorer.started_at:
                    pulse.succeeded(part)

    pulse.repeat(part, keep_scoring, every=0, limit=15 * MINUTE)  # the first use builds models


def send_alerts(store: Store, pulse: Pulse) -> None:
    from core.alerts.delivery import deliver_due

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
    from core.jobs.worker import run_next_job

    pulse.repeat("requests", lambda: run_next_job(store, pulse.stopping), every=1, limit=24 * HOUR)


WORKERS: dict[str, dict[str, Callable[[Store, Pulse], None]]] = {
    "scorer": {"scorer": score},
    "relay": {"alerts": send_alerts, "sources": poll_sources},
    "jobs": {"jobs": run_jobs, "requests": run_requests},
}
