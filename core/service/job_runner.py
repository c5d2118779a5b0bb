"""How `serve` runs waiting jobs: one at a time, each as `python -m core.service.job_runner ID`.

A job's libraries and memory then leave with its process, and cancelling can stop it at any point.
"""

import logging
import os
import signal
import sys
import threading
from typing import Any

from core.errors import LightkeeperError
from core.jobs import INTERRUPTED, JobFunction, RunningJob, end_job, run_job, take_next_job
from core.logs import configure_logging, describe
from core.service.processes import ChildProcess, end_with_parent
from core.store import Store
from db.jobs import unfinished_jobs
from db.tables.service import JobRow, JobState

log = logging.getLogger(__name__)

_CHECK_SECONDS = 0.5
_NICENESS = 10


def function_for(kind: str) -> JobFunction:
    """Every kind of job. Each is imported here, so that a process loads only what it runs."""
    if kind == "train":
        from core.scoring.learning.training import train

        return train
    if kind == "second_reader.behaviour":
        from core.research.evaluation_second_reader import run_behaviour_job

        return run_behaviour_job
    from core.research.runs import ANALYSES, job_kind, run_task

    return dict.fromkeys(map(job_kind, ANALYSES), run_task)[kind]


def run_next_job(store: Store, stopping: threading.Event) -> None:
    """Returns when the job that has waited longest has ended, or at once if there is none."""
    with store.read() as session:
        if all(row.state != JobState.WAITING for row in unfinished_jobs(session)):
            return
    with store.write() as session:
        job_id = take_next_job(session)
    if job_id is None:
        return
    child = ChildProcess("job", store.environment, "core.service.job_runner", str(job_id))
    try:
        while child.is_running and _is_unfinished(store, job_id):
            if stopping.wait(_CHECK_SECONDS):
                break
    finally:
        child.kill()
        child.ask_to_stop()
        child.wait()
        end_job(store, job_id, JobState.FAILED, problem=INTERRUPTED)  # unless it has ended


def run_taken_job(store: Store, job_id: int) -> dict[str, Any]:
    """In this process."""
    return run_job(store, job_id, _run_by_kind)


def _run_by_kind(store: Store, job: RunningJob) -> dict[str, Any]:
    with store.read() as session:
        kind = session.get_one(JobRow, job.job_id).kind
    return function_for(kind)(store, job)


def _is_unfinished(store: Store, job_id: int) -> bool:
    with store.read() as session:
        return any(row.id == job_id for row in unfinished_jobs(session))


def _main(job_id: int) -> None:
    end_with_parent()
    configure_logging()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    with Store.open() as store:
        try:
            run_taken_job(store, job_id)
        except LightkeeperError:
            pass  # its page says why
        except Exception as error:
            log.error("Job %d failed.\n%s", job_id, describe(error))


if __name__ == "__main__":
    _main(int(sys.argv[1]))
