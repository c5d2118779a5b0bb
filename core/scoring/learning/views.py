"""What the Model and Training pages and the `train` command show."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime
from enum import StrEnum, auto
from typing import Any

from pydantic import TypeAdapter

from classifiers.evaluation.metrics import CalibrationBin
from classifiers.learning.verdicts import PartVerdict
from core.jobs import Job

SHIPPED = 0  # the number of the version that came with Lightkeeper
PARTS = {"triage": "Triage", "reply": "Replies", "forecast": "Tone forecast"}


@dataclass(frozen=True, slots=True)
class TrainingReport:
    """Of one training run."""

    verdicts: tuple[PartVerdict, ...]
    messages: int
    unscored_labels: int  # left out, since their messages had no reading yet
    version: int | None = None  # the one that it made, if any

    @property
    def adopted(self) -> list[str]:
        return [verdict.part for verdict in self.verdicts if verdict.adopted]


_REPORT = TypeAdapter(TrainingReport)


def stored_report(values: Mapping[str, Any]) -> TrainingReport:
    return _REPORT.validate_python(values)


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


@dataclass(frozen=True, slots=True)
class AgreementCounts:
    labels: int
    same: int  # the model gave the person's label
    same_side: int  # both said urgent, or neither; for replies, helpful


@dataclass(frozen=True, slots=True)
class ModelAgreement:
    total: AgreementCounts
    periods: Mapping[date, AgreementCounts]  # by first day, in order; only those with labels
    period_days: int
    confusion: Mapping[str, Mapping[str, int]]  # by a person's label, then the model's
    calibration: tuple[CalibrationBin, ...]
    calibration_error: float | None
