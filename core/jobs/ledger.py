"""Asking for jobs and reading them. The action that calls these checks the permission."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from sqlalchemy.orm import Session

from core import clock
from core.accounts.actors import Actor
from core.audit.trail import record
from core.errors import ConflictError, NotFoundError
from core.jobs.views import Job, JobState
from db.jobs import queries
from db.jobs.tables import JobRow

SILENT_AFTER = timedelta(minutes=2)
INTERRUPTED = "It was interrupted, by a restart or for lack of memory. Start it again."


def queue_job(session: Session, actor: Actor, kind: str, parameters: Mapping[str, Any]) -> int:
    """For `serve` to run. Asking again for a job that is unfinished gives that one."""
    return (_same_job(session, kind, parameters) or _add(session, actor, kind, parameters)).id


def begin_job(session: Session, actor: Actor, kind: str, parameters: Mapping[str, Any]) -> int:
    """For the caller to run at once, with `running.run_job`."""
    row = _same_job(session, kind, parameters) or _add(session, actor, kind, parameters)
    if row.state == JobState.RUNNING:
        raise ConflictError("The same job is running already. Wait for it to end.")
    return _start(row)


def take_next_job(session: Session) -> int | None:
    rows = _live_jobs(session)
    return next((_start(row) for row in rows if row.state == JobState.WAITING), None)


def cancel_job(session: Session, actor: Actor, kind: str, job_id: int) -> None:
    if queries.end_job(session, _row(session, kind, job_id).id, JobState.CANCELLED, clock.now()):
        record(session, actor, "job.cancel", kind=kind, job=job_id)


def recent_jobs(session: Session, kind: str, limit: int = 10) -> list[Job]:
    return [_view(row) for row in queries.latest_jobs(session, kind, limit)]


def get_job(session: Session, kind: str, job_id: int) -> Job:
    return _view(_row(session, kind, job_id))


def job_result(session: Session, kind: str, job_id: int) -> dict[str, Any] | None:
    return _row(session, kind, job_id).result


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
    for row in queries.unfinished_jobs(session):
        if _is_silent(row):
            queries.end_job(session, row.id, JobState.FAILED, clock.now(), problem=INTERRUPTED)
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
