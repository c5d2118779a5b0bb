"""How the model's labels compare with those that people gave the same messages afterwards."""

from collections import Counter, defaultdict
from collections.abc import Collection
from datetime import date, timedelta

from classifiers.evaluation import metrics
from classifiers.labels import REPLY_LABELS, TRIAGE_LABELS, URGENT_LABELS
from core import clock
from core.accounts.access import Actor, Permission, require
from core.scoring.learning.views import AgreementCounts, ModelAgreement
from core.store import Store
from db.scoring import learning

CALIBRATED_ON = 5000  # the latest labels
_DAILY_UP_TO = 31

# The labels in the order shown, and those whose summed chance should be calibrated.
_TASKS = {
    "triage": (TRIAGE_LABELS[::-1], URGENT_LABELS),
    "reply": (REPLY_LABELS, metrics.HELPFUL),
}

Pairs = Counter[tuple[str, str]]  # a person's label and the model's


def get_agreement(
    store: Store, actor: Actor, task: str = "triage", days: int = 90
) -> ModelAgreement:
    """Messages that the model called unread, or has not scored, are left out."""
    require(store, actor, Permission.VIEW_MODEL)
    known, side = _TASKS[task]
    since = clock.now() - timedelta(days=days)
    with store.snapshot() as session:
        daily = learning.daily_pairs(session, task, since)
        latest = learning.latest_chances(session, task, since, CALIBRATED_ON)

    period_days = 1 if days <= _DAILY_UP_TO else 7
    periods: dict[date, Pairs] = defaultdict(Counter)
    for stored_day, label, said, count in daily:
        if said in known:
            day = date.fromisoformat(str(stored_day))
            periods[day - timedelta(day.weekday() % period_days)][label, said] += count
    pairs: Pairs = sum(periods.values(), Counter())

    compared = [row for row in latest if row[1] in known and row[2] is not None]
    outcomes, chances = [row[0] in side for row in compared], [row[2] for row in compared]
    return ModelAgreement(
        total=_tally(pairs, side),
        periods={start: _tally(periods[start], side) for start in sorted(periods)},
        period_days=period_days,
        confusion={label: {said: pairs[label, said] for said in known} for label in known},
        calibration=tuple(metrics.calibration_bins(outcomes, chances)),
        calibration_error=metrics.calibration_error(outcomes, chances) if compared else None,
    )


def _tally(pairs: Pairs, side: Collection[str]) -> AgreementCounts:
    return AgreementCounts(
        labels=pairs.total(),
        same=sum(count for (label, said), count in pairs.items() if label == said),
        same_side=sum(
            count for (label, said), count in pairs.items() if (label in side) == (said in side)
        ),
    )
