"""Finding jobs and moving them on."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from db.tables.service import UNFINISHED, JobRow, JobState


def unfinished_jobs(session: Session) -> Sequence[JobRow]:
    query = select(JobRow).where(JobRow.state.in_(UNFINISHED))
    return session.scalars(query.order_by(JobRow.id)).all()


def latest_jobs(session: Session, kind: str, limit: int) -> Sequence[JobRow]:
    query = select(JobRow).where(JobRow.kind == kind)
    return session.scalars(query.order_by(JobRow.id.desc()).limit(limit)).all()


def update_running(session: Session, job_id: int, **values: Any) -> bool:
    """False once the job has ended, as when someone has cancelled it."""
    query = update(JobRow).where(JobRow.id == job_id, JobRow.state == JobState.RUNNING)
    return session.connection().execute(query.values(values)).rowcount == 1


def end_job(session: Session, job_id: int, state: JobState, now: datetime, **values: Any) -> bool:
    """False if it had ended already, in which case that ending stands."""
    query = update(JobRow).where(JobRow.id == job_id, JobRow.state.in_(UNFINISHED))
    ending = query.values(state=state, ended_at=now, **values)
    return session.connection().execute(ending).rowcount == 1
