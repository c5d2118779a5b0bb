"""Asking for a training run, following it, and its report. `training` does the work."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter

from classifiers.labels import URGENT_LABELS
from classifiers.learning.verdicts import PartVerdict
from core import jobs
from core.accounts.access import Actor, Permission, require
from core.jobs import Job
from core.store import Store
from db.scoring.learning import count_labels

JOB_KIND = "train"
PARTS = {"triage": "Triage", "reply": "Replies", "forecast": "Tone forecast"}


@dataclass(frozen=True, slots=True)
class TrainingReport:
    verdicts: tuple[PartVerdict, ...]
    messages: int
    unscored_labels: int  # left out, since their messages had no reading yet
    version: int | None = None  # the one that it made, if any

    @property
    def adopted(self) -> list[str]:
        return [verdict.part for verdict in self.verdicts if verdict.adopted]


@dataclass(frozen=True, slots=True)
class TrainingRun:
    job: Job
    report: TrainingReport | None


@dataclass(frozen=True, slots=True)
class TrainingOverview:
    triage_labels: int
    urgent_labels: int
    reply_labels: int
    runs: tuple[TrainingRun, ...]  # the newest first


_REPORT = TypeAdapter(TrainingReport)


def stored_report(values: Mapping[str, Any]) -> TrainingReport:
    return _REPORT.validate_python(values)


def ask_for_training(store: Store, actor: Actor) -> int:
    """`serve` runs it in the background."""
    require(store, actor, Permission.TRAIN)
    with store.write() as session:
        return jobs.queue_job(session, actor, JOB_KIND, {})


def cancel_training(store: Store, actor: Actor, job_id: int) -> None:
    require(store, actor, Permission.TRAIN)
    with store.write() as session:
        jobs.cancel_job(session, actor, JOB_KIND, job_id)


def get_training_job(store: Store, actor: Actor, job_id: int) -> Job:
    require(store, actor, Permission.TRAIN)
    with store.read() as session:
        return jobs.get_job(session, JOB_KIND, job_id)


def get_training(store: Store, actor: Actor) -> TrainingOverview:
    require(store, actor, Permission.TRAIN)
    with store.snapshot() as session:
        triage, reply = count_labels(session, "triage"), count_labels(session, "reply")
        runs = []
        for job in jobs.recent_jobs(session, JOB_KIND, limit=6):
            result = jobs.job_result(session, JOB_KIND, job.id)
            runs.append(TrainingRun(job, stored_report(result) if result else None))
    urgent = sum(triage.get(label, 0) for label in URGENT_LABELS)
    return TrainingOverview(sum(triage.values()), urgent, sum(reply.values()), tuple(runs))
