"""How `serve` runs waiting jobs: one at a time, each in a process of its own.

A job's libraries and memory then leave with it, and cancelling can stop it at any point.
"""

import logging
import os
import signal
import sys
import threading

from core.errors import LightkeeperError
from core.jobs.ledger import INTERRUPTED, take_next_job
from core.jobs.running import end, run_job
from core.jobs.views import JobState
from core.logs import describe
from core.serving.child import JOB
from core.serving.processes import Child
from core.store import Store
from db.jobs.queries import unfinished_jobs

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
    child = Child(JOB, {**os.environ, "LIGHTKEEPER_DB": store.url}, str(job_id))
    try:
        while child.is_running and _is_wanted(store, job_id):
            if stopping.wait(_LOOK_SECONDS):
                break
    finally:
        child.kill()
        child.ask_to_stop()
        child.wait()
        end(store, job_id, JobState.FAILED, problem=INTERRUPTED)  # unless it has ended


def run_in_child(job_id: int) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with Store.open() as store:
        try:
            run_job(store, job_id)
        except LightkeeperError:
            pass  # its page says why
        except Exception as error:
            log.error("Job %d failed.\n%s", job_id, describe(error))


def _is_wanted(store: Store, job_id: int) -> bool:
    with store.read() as session:
        return any(row.id == job_id for row in unfinished_jobs(session))
