"""How the model's labels compare with those that people gave the same messages afterwards."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import date, timedelta

from classifiers.evaluation import metrics
from classifiers.labels import REPLY_LABELS, TRIAGE_LABELS, URGENT_LABELS
from core import clock
from core.accounts.access import Actor, Permission, require
from core.store import Store
from db.scoring import learning

_CALIBRATED_ON = 5000  # the latest labels
_DAILY_UP_TO = 31

# The labels in the order shown, and those whose summed chance should be calibrated.
_TASKS = {
    "triage": (TRIAGE_LABELS[::-1], URGENT_LABELS),
    "reply": (REPLY_LABELS, metrics.HELPFUL),
}

_Pairs = Counter[tuple[str, str]]  # a person's label and the model's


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
    calibration: tuple[metrics.CalibrationBin, ...]
    calibration_error: float | None


def get_agreement(
    store: Store, actor: Actor, task: str = "triage", days: int = 90
) -> ModelAgreement:
    """Messages that the model called unread, or has not scored, are left out."""
    require(store, actor, Permission.VIEW_MODEL)
    known, side = _TASKS[task]
    since = clock.now() - timedelta(days=days)
    with store.snapshot() as session:
        daily = learning.daily_pairs(session, task, since)
        latest = learning.latest_chances(session, task, since, _CALIBRATED_ON)

    period_days = 1 if days <= _DAILY_UP_TO else 7
    periods: dict[date, _Pairs] = defaultdict(Counter)
    for day, label, said, count in daily:
        if said and said in known:
            periods[day - timedelta(day.weekday() % period_days)][label, said] += count
    pairs: _Pairs = sum(periods.values(), Counter())

    chances, outcomes = [], []
    for label, said, chance in latest:
        if said in known and chance is not None:
            chances.append(chance)
            outcomes.append(label in side)
    return ModelAgreement(
        total=_counts(pairs, side),
        periods={start: _counts(periods[start], side) for start in sorted(periods)},
        period_days=period_days,
        confusion={label: {said: pairs[label, said] for said in known} for label in known},
        calibration=tuple(metrics.calibration_bins(outcomes, chances)),
        calibration_error=metrics.calibration_error(outcomes, chances) if chances else None,
    )


def _counts(pairs: _Pairs, side: Collection[str]) -> AgreementCounts:
    return AgreementCounts(
        labels=pairs.total(),
        same=sum(count for (label, said), count in pairs.items() if label == said),
        same_side=sum(
            count for (label, said), count in pairs.items() if (label in side) == (said in side)
        ),
    )
