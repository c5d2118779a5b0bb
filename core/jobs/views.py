"""A job as a page sees it, and as its own function does."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from db.jobs.tables import UNFINISHED, JobState

__all__ = ["Job", "JobState", "Progress", "Task"]

Progress = Callable[[str, float], None]  # the step in words, and the share of the job that is done


@dataclass(frozen=True, slots=True)
class Job:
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
class Task:
    job_id: int
    parameters: Mapping[str, Any]
    progress: Progress  # cheap to call; raises ConflictError once the job is cancelled
