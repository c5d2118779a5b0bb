"""Asking for a training run, and following it.

Learning the team's labels again when a new encoder has retired the version that was in use.

Listing the versions of the model, and going back to one.
"""

from functools import cache

from pydantic import Field
from sqlalchemy.orm import Session

from classifiers.labels import URGENT_LABELS
from classifiers.models import shipped_fingerprint, shipped_heads
from core import jobs as core_jobs
from core.accounts.access import SYSTEM, Actor, Permission, require
from core.accounts.audit import record
from core.errors import InvalidInputError, NotFoundError
from core.jobs import Job, Progress, run_job
from core.scoring.learning.training import is_encoded, train
from core.scoring.learning.views import (
    SHIPPED,
    ModelVersion,
    ModelVersions,
    Relearning,
    TrainingOverview,
    TrainingReport,
    TrainingRun,
    stored_report,
)
from core.store import Store
from core.stored_settings import StoredSettings
from db.scoring import learning
from db.scoring.learning import count_labels, retired_heads_id
from db.scoring.scores import active_heads_id
from db.tables.service import JobState

KIND = "train"


def ask_for_training(store: Store, actor: Actor) -> int:
    """`serve` runs it in the background."""
    require(store, actor, Permission.TRAIN)
    with store.write() as session:
        return core_jobs.queue_job(session, actor, KIND, {})


def train_now(store: Store, actor: Actor, progress: Progress | None = None) -> TrainingReport:
    """In this process, which may load torch."""
    require(store, actor, Permission.TRAIN)
    with store.write() as session:
        job_id = core_jobs.begin_job(session, actor, KIND, {})
    return stored_report(run_job(store, job_id, train, progress))


def cancel_training(store: Store, actor: Actor, job_id: int) -> None:
    require(store, actor, Permission.TRAIN)
    with store.write() as session:
        core_jobs.cancel_job(session, actor, KIND, job_id)


def get_training_job(store: Store, actor: Actor, job_id: int) -> Job:
    require(store, actor, Permission.TRAIN)
    with store.read() as session:
        return core_jobs.get_job(session, KIND, job_id)


def get_training(store: Store, actor: Actor) -> TrainingOverview:
    require(store, actor, Permission.TRAIN)
    with store.snapshot() as session:
        triage, reply = count_labels(session, "triage"), count_labels(session, "reply")
        runs = []
        for job in core_jobs.recent_jobs(session, KIND, limit=6):
            result = core_jobs.job_result(session, KIND, job.id)
            runs.append(TrainingRun(job, stored_report(result) if result else None))
    urgent = sum(triage.get(label, 0) for label in URGENT_LABELS)
    return TrainingOverview(sum(triage.values()), urgent, sum(reply.values()), tuple(runs))


MOST_TRIES = 3  # a run that the machine has no memory for must not start for ever


class Relearned(StoredSettings):
    key = "relearned"

    jobs: dict[str, list[int]] = Field(default_factory=dict)  # by the encoder's fingerprint


def relearn_after_upgrade(store: Store) -> None:
    """Ask for a run, once all that it learns from has been read by the new encoder."""
    with store.read() as session:
        fingerprint = shipped_fingerprint()
        if not (_is_owed(session, fingerprint) and is_encoded(session, fingerprint)):
            return
    with store.write() as session:
        if _is_owed(session, fingerprint):
            earlier = Relearned.load(session).jobs.get(fingerprint, [])
            job_id = core_jobs.queue_job(session, SYSTEM, KIND, {})
            Relearned(jobs={fingerprint: [*earlier, job_id]}).save(session)


def relearning(session: Session, fingerprint: str) -> Relearning:
    runs = _runs(session, fingerprint)
    if not runs or (runs[-1].problem == core_jobs.INTERRUPTED and len(runs) < MOST_TRIES):
        return Relearning.WAITING
    if runs[-1].unfinished:
        return Relearning.RUNNING
    return Relearning.NO_BETTER if runs[-1].state == JobState.DONE else Relearning.STOPPED


def _is_owed(session: Session, fingerprint: str) -> bool:
    was_in_use = retired_heads_id(session, fingerprint) is not None
    return was_in_use and relearning(session, fingerprint) == Relearning.WAITING


def _runs(session: Session, fingerprint: str) -> list[Job]:
    job_ids = Relearned.load(session).jobs.get(fingerprint, [])
    return [core_jobs.get_job(session, KIND, job_id) for job_id in job_ids]


def list_versions(store: Store, actor: Actor) -> ModelVersions:
    require(store, actor, Permission.VIEW_MODEL)
    with store.snapshot() as session:
        return _versions(session)


def use_version(store: Store, actor: Actor, number: int | None = None) -> ModelVersion:
    """Score with this version from now on; by default, the one that the version in use replaced."""
    require(store, actor, Permission.TRAIN)
    _shipped()  # reads a file, so not under the write lock
    with store.write() as session:
        known = _versions(session)
        chosen = _previous(known) if number is None else _numbered(known, number)
        if not chosen.in_use:
            learning.activate(session, chosen.number)
            record(session, actor, "model.switch", version=chosen.number, was=known.in_use.number)
    return chosen


def _previous(known: ModelVersions) -> ModelVersion:
    """Not simply the next lower number, which may be a version that was itself rolled back."""
    if known.in_use.number == SHIPPED:
        raise InvalidInputError("The shipped model is in use, and there is nothing before it.")
    return _numbered(known, known.in_use.replaced)


def _numbered(known: ModelVersions, number: int) -> ModelVersion:
    version = next((each for each in known.all if each.number == number), None)
    if version is None:
        raise NotFoundError(f"There is no version {number}.")
    if not version.usable:
        raise InvalidInputError(
            f"{version.name} was trained for an earlier release's encoder. Train a new one."
        )
    return version


def _versions(session: Session) -> ModelVersions:
    fingerprint, shipped_version = _shipped()
    active = active_heads_id(session, fingerprint)
    trained = [
        ModelVersion(
            row.id,
            in_use=row.id == active,
            usable=row.fingerprint == fingerprint,
            model_version=row.report["model_version"],
            created_at=row.created_at,
            report=stored_report(row.report),
            replaced=row.report["replaced"],
        )
        for row in learning.all_versions(session)
    ]
    shipped = ModelVersion(
        SHIPPED, in_use=active is None, usable=True, model_version=shipped_version
    )
    retired_id = learning.retired_heads_id(session, fingerprint)
    retired = next((each for each in trained if each.number == retired_id), None)
    progress = relearning(session, fingerprint) if retired else None
    return ModelVersions((*trained, shipped), learning.is_rescoring(session), retired, progress)


@cache
def _shipped() -> tuple[str, str]:
    heads = shipped_heads()
    return heads.fingerprint, heads.version
