"""The kinds of job.

Each is a function `(store, task) -> result`, named as "module:name" so that only the process that
runs it imports it. Parameters and results are JSON, and are kept: they must hold no member's
words or name, which erasure would not find here.

How `serve` runs waiting jobs: one at a time, each in a process of its own.

A job's libraries and memory then leave with it, and cancelling can stop it at any point.
"""

import logging
import pkgutil
import signal
import sys
import threading
from typing import Any

from core.errors import LightkeeperError
from core.jobs import INTERRUPTED, Task, Work, end, run_job, take_next_job
from core.logs import describe
from core.research.runs import ANALYSES, job_kind
from core.service.processes import Child
from core.service.workers import JOB
from core.store import Store
from db.jobs import unfinished_jobs
from db.tables.service import JobRow, JobState

KINDS = {
    "train": "core.scoring.learning.training:train",
}
KINDS |= dict.fromkeys(map(job_kind, ANALYSES), "core.research.runs:run_task")


log = logging.getLogger(__name__)

_LOOK_SECONDS = 0.5


def run_next_job(store: Store, stopping: threading.Event) -> None:
    """Returns when the job that has waited longest has ended, or at once if there is none."""
    with store.read() as session:
        if all(row.state != JobState.WAITING for row in unfinished_jobs(session)):
            return
    with store.write() as session:
        job_id = take_next_job(session)
    if job_id is None:
        return
    child = Child(JOB, store.environment, str(job_id))
    try:
        while child.is_running and _is_wanted(store, job_id):
            if stopping.wait(_LOOK_SECONDS):
                break
    finally:
        child.kill()
        child.ask_to_stop()
        child.wait()
        end(store, job_id, JobState.FAILED, problem=INTERRUPTED)  # unless it has ended


def run_taken_job(store: Store, job_id: int) -> dict[str, Any]:
    return run_job(store, job_id, _work_by_kind)


def _work_by_kind(store: Store, task: Task) -> dict[str, Any]:
    with store.read() as session:
        kind = session.get_one(JobRow, task.job_id).kind
    work: Work = pkgutil.resolve_name(KINDS[kind])
    return work(store, task)


def run_in_child(job_id: int) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with Store.open() as store:
        try:
            run_taken_job(store, job_id)
        except LightkeeperError:
            pass  # its page says why
        except Exception as error:
            log.error("Job %d failed.\n%s", job_id, describe(error))


def _is_wanted(store: Store, job_id: int) -> bool:
    with store.read() as session:
        return any(row.id == job_id for row in unfinished_jobs(session))
