"""The versions of the model: listing them, choosing one, and replacing one that is retired.

A release with a new encoder retires the version in use, so the team's labels are learned again.
"""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum, auto
from functools import cache

from pydantic import Field
from sqlalchemy.orm import Session

from classifiers.heads.heads import Heads
from classifiers.heads.thresholds import Thresholds
from classifiers.models import shipped_fingerprint, shipped_heads
from core import jobs
from core.accounts.access import SYSTEM, Actor, Permission, require
from core.accounts.audit import record
from core.errors import InvalidInputError, NotFoundError
from core.jobs import Job
from core.scoring.learning.material import is_encoded
from core.scoring.learning.runs import JOB_KIND, PARTS, TrainingReport, stored_report
from core.store import Store
from core.stored_settings import StoredSettings
from db.scoring import learning
from db.scoring.scores import active_heads_id, heads_blob
from db.tables.service import JobState

SHIPPED = 0  # the number of the version that came with Lightkeeper
MOST_TRIES = 3  # at relearning: a run that the machine has no memory for must not start for ever


@dataclass(frozen=True, slots=True)
class ModelVersion:
    number: int
    in_use: bool
    usable: bool  # false when it was trained for an earlier release's encoder
    model_version: str  # as in the export
    created_at: datetime | None = None
    report: TrainingReport | None = None
    replaced: int = SHIPPED  # the version that was in use when it was adopted

    @property
    def name(self) -> str:
        return "Shipped model" if self.number == SHIPPED else f"Version {self.number}"

    @property
    def changes(self) -> str:
        if self.report is None:
            return "Came with Lightkeeper"
        return ", ".join(
            f"{PARTS[verdict.part]} from {verdict.learned_from:,} "
            + ("follow-ups" if verdict.part == "forecast" else "labels")
            for verdict in self.report.verdicts
            if verdict.adopted
        )


class Relearning(StrEnum):
    """How far the team's labels are from being learned again for a new encoder."""

    WAITING = auto()  # for their messages to be read again
    RUNNING = auto()
    NO_BETTER = auto()  # it ran, and nothing was adopted
    STOPPED = auto()  # it failed, or was cancelled


@dataclass(frozen=True, slots=True)
class ModelVersions:
    all: tuple[ModelVersion, ...]  # the newest first
    rescoring: bool
    retired: ModelVersion | None = None  # in use until the encoder changed, and not yet replaced
    relearning: Relearning | None = None

    @property
    def in_use(self) -> ModelVersion:
        return next(version for version in self.all if version.in_use)


class Relearned(StoredSettings):
    """The runs that were started to replace a retired version."""

    key = "relearned"

    jobs: dict[str, list[int]] = Field(default_factory=dict)  # by the encoder's fingerprint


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


def thresholds_in_use(session: Session) -> Thresholds:
    heads_id = active_heads_id(session, _shipped().fingerprint)
    heads = _shipped() if heads_id is None else Heads.from_bytes(heads_blob(session, heads_id))
    return heads.thresholds


def triage_learned_at(session: Session) -> datetime | None:
    """When the triage in use learned from the team's labels, if it ever did."""
    known = _versions(session)
    version = known.in_use
    while version.report and "triage" not in version.report.adopted:
        version = _numbered(known, version.replaced)
    return version.created_at


def relearn_after_upgrade(store: Store) -> None:
    """Ask for a run, once all that it learns from has been read by the new encoder."""
    with store.read() as session:
        fingerprint = shipped_fingerprint()
        if not (_needs_relearning(session, fingerprint) and is_encoded(session, fingerprint)):
            return
    with store.write() as session:
        if _needs_relearning(session, fingerprint):
            earlier = Relearned.load(session).jobs.get(fingerprint, [])
            job_id = jobs.queue_job(session, SYSTEM, JOB_KIND, {})
            Relearned(jobs={fingerprint: [*earlier, job_id]}).save(session)


def _relearning(session: Session, fingerprint: str) -> Relearning:
    runs = _runs(session, fingerprint)
    if not runs or (runs[-1].problem == jobs.INTERRUPTED and len(runs) < MOST_TRIES):
        return Relearning.WAITING
    if runs[-1].unfinished:
        return Relearning.RUNNING
    return Relearning.NO_BETTER if runs[-1].state == JobState.DONE else Relearning.STOPPED


def _needs_relearning(session: Session, fingerprint: str) -> bool:
    was_in_use = learning.retired_heads_id(session, fingerprint) is not None
    return was_in_use and _relearning(session, fingerprint) == Relearning.WAITING


def _runs(session: Session, fingerprint: str) -> list[Job]:
    job_ids = Relearned.load(session).jobs.get(fingerprint, [])
    return [jobs.get_job(session, JOB_KIND, job_id) for job_id in job_ids]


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
    fingerprint, shipped_version = _shipped().fingerprint, _shipped().version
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
    progress = _relearning(session, fingerprint) if retired else None
    return ModelVersions((*trained, shipped), learning.is_rescoring(session), retired, progress)


@cache
def _shipped() -> Heads:
    return shipped_heads()
