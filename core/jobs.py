"""Jobs: long work that someone asks for, such as training or an analysis.

The action that asks for or reads a job checks the permission. Parameters and results are JSON, and
are kept: they must hold no member's words or name, which erasure would not find here. The kinds of
job are listed in `core.service.job_runner`.
"""

import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy.orm import Session

from core import clock
from core.accounts.access import Actor
from core.accounts.audit import record
from core.errors import ConflictError, NotFoundError, UnavailableError
from core.logs import explain, summarise
from core.store import Store
from db import jobs
from db.tables.service import UNFINISHED, JobRow, JobState

__all__ = ["Job", "JobState", "Progress", "RunningJob"]  # pages may not import JobState from db

Progress = Callable[[str, float], None]  # the step in words, and the share of the job that is done

SILENT_AFTER = timedelta(minutes=2)
INTERRUPTED = "It was interrupted, by a restart or for lack of memory. Start it again."

REPORT_SECONDS = 1.0


@dataclass(frozen=True, slots=True)
class Job:
    """A job as a page shows it."""

    id: int
    kind: str
    parameters: Mapping[str, Any]
    state: JobState
    asked_at: datetime
    started_at: datetime | None
    ended_at: datetime | None
    step: str
    fraction: float
    problem: str | None

    @property
    def unfinished(self) -> bool:
        return self.state in UNFINISHED


@dataclass(frozen=True, slots=True)
class RunningJob:
    """What a job's function is given."""

    job_id: int
    parameters: Mapping[str, Any]
    progress: Progress  # cheap to call; raises ConflictError once the job is cancelled


JobFunction = Callable[[Store, RunningJob], dict[str, Any]]


def queue_job(session: Session, actor: Actor, kind: str, parameters: Mapping[str, Any]) -> int:
    """For `serve` to run. Asking again for a job that is unfinished gives that one."""
    return (_same_job(session, kind, parameters) or _add(session, actor, kind, parameters)).id


def begin_job(session: Session, actor: Actor, kind: str, parameters: Mapping[str, Any]) -> int:
    """For the caller to run at once, with `run_job`."""
    row = _same_job(session, kind, parameters) or _add(session, actor, kind, parameters)
    if row.state == JobState.RUNNING:
        raise ConflictError("The same job is running already. Wait for it to end.")
    return _start(row)


def take_next_job(session: Session) -> int | None:
    rows = _live_jobs(session)
    return next((_start(row) for row in rows if row.state == JobState.WAITING), None)


def cancel_job(session: Session, actor: Actor, kind: str, job_id: int) -> None:
    if jobs.end_job(session, _row(session, kind, job_id).id, JobState.CANCELLED, clock.now()):
        record(session, actor, "job.cancel", kind=kind, job=job_id)


def recent_jobs(session: Session, kind: str, limit: int = 10) -> list[Job]:
    return [_view(row) for row in jobs.latest_jobs(session, kind, limit)]


def get_job(session: Session, kind: str, job_id: int) -> Job:
    return _view(_row(session, kind, job_id))


def job_result(session: Session, kind: str, job_id: int) -> dict[str, Any] | None:
    return _row(session, kind, job_id).result


def run_job(
    store: Store, job_id: int, function: JobFunction, watcher: Progress | None = None
) -> dict[str, Any]:
    """Run a job that has been begun or taken. Its failure is both recorded and raised."""
    with store.read() as session:
        row = session.get_one(JobRow, job_id)
    reporter = _Reporter(store, job_id, watcher)
    reporter.start()
    try:
        result = function(store, RunningJob(job_id, row.parameters, reporter.note))
        end_job(store, job_id, JobState.DONE, result=result, fraction=1.0)
    except BaseException as error:
        end_job(store, job_id, JobState.FAILED, problem=_problem(error))
        raise
    finally:
        reporter.ended.set()
        reporter.join()
    return result


def end_job(store: Store, job_id: int, state: JobState, **values: Any) -> None:
    """Does nothing to a job that has ended already."""
    with store.write() as session:
        jobs.end_job(session, job_id, state, clock.now(), **values)


def _row(session: Session, kind: str, job_id: int) -> JobRow:
    """Naming the kind keeps the permission for one kind from opening another's jobs."""
    row = session.get(JobRow, job_id)
    if row is None or row.kind != kind:
        raise NotFoundError("There is no such job.")
    return row


def _add(session: Session, actor: Actor, kind: str, parameters: Mapping[str, Any]) -> JobRow:
    row = JobRow(
        kind=kind,
        parameters=dict(parameters),
        account_id=actor.id,
        state=JobState.WAITING,
        asked_at=clock.now(),
    )
    session.add(row)
    session.flush()
    record(session, actor, "job.ask", kind=kind, job=row.id)
    return row


def _start(row: JobRow) -> int:
    row.state = JobState.RUNNING
    row.started_at = row.heard_at = clock.now()
    return row.id


def _same_job(session: Session, kind: str, parameters: Mapping[str, Any]) -> JobRow | None:
    rows = _live_jobs(session)
    return next((row for row in rows if (row.kind, row.parameters) == (kind, parameters)), None)


def _live_jobs(session: Session) -> list[JobRow]:
    """The unfinished jobs, after ending those whose process has gone."""
    live = []
    for row in jobs.unfinished_jobs(session):
        if _is_silent(row):
            jobs.end_job(session, row.id, JobState.FAILED, clock.now(), problem=INTERRUPTED)
        else:
            live.append(row)
    return live


def _is_silent(row: JobRow) -> bool:
    heard_at = row.heard_at if row.state == JobState.RUNNING else None
    return heard_at is not None and clock.now() - heard_at > SILENT_AFTER


def _view(row: JobRow) -> Job:
    silent = _is_silent(row)
    return Job(
        id=row.id,
        kind=row.kind,
        parameters=row.parameters,
        state=JobState.FAILED if silent else JobState(row.state),
        asked_at=row.asked_at,
        started_at=row.started_at,
        ended_at=row.heard_at if silent else row.ended_at,
        step=row.step,
        fraction=row.fraction,
        problem=INTERRUPTED if silent else row.problem,
    )


def _problem(error: BaseException) -> str:
    if words := explain(error):
        return words
    if isinstance(error, KeyboardInterrupt | SystemExit):
        return INTERRUPTED
    return f"It failed ({summarise(error)}). The server's log has the place."


class _Reporter(threading.Thread):
    """Writes the latest progress each second, which also shows that the process is alive."""

    def __init__(self, store: Store, job_id: int, watcher: Progress | None) -> None:
        super().__init__(daemon=True)
        self.ended = threading.Event()
        self._store = store
        self._job_id = job_id
        self._watcher = watcher
        self._latest = "Starting", 0.0

    def note(self, step: str, fraction: float) -> None:
        if self.ended.is_set():
            raise ConflictError("The job was cancelled.")
        self._latest = step, min(max(fraction, 0.0), 1.0)
        if self._watcher:
            self._watcher(*self._latest)

    def run(self) -> None:
        while not self.ended.wait(REPORT_SECONDS):
            step, fraction = self._latest
            with suppress(UnavailableError), self._store.write() as session:
                if not jobs.update_running(
                    session, self._job_id, step=step, fraction=fraction, heard_at=clock.now()
                ):
                    self.ended.set()
