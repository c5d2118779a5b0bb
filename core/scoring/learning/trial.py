"""A trial: what each sensitivity would find, raise falsely and cost in cases, on labelled messages.

It only counts. Whoever gives the labels, a store's scores or a fresh reading, is the caller's
affair.
"""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from math import log
from typing import NamedTuple

from classifiers.evaluation import metrics
from classifiers.heads.thresholds import Sensitivity as Sensitivity  # pages take it from here
from classifiers.labels import TRIAGE_LABELS, URGENT_LABELS
from core.levels import CASE_LEVELS

MOST_FOR_WORKLOAD = 5000  # the latest messages
_CALM_LABELS = ("green", "amber")
_LEAST_CHANCE = 0.00005  # chances are kept to four decimals, so 0 means less than this
_DAY = timedelta(days=1)


class TrialMessage(NamedTuple):
    id: int  # in the store, or its place among a file's messages
    label: str | None  # a person's
    given: Mapping[Sensitivity, str]  # the model's
    chances: Sequence[float]  # in the order of TRIAGE_LABELS; empty if no model could read it
    is_harmful: bool
    case: Hashable  # its writer and its thread
    written_at: datetime | None

    def is_urgent_at(self, sensitivity: Sensitivity) -> bool:
        return self.given[sensitivity] in URGENT_LABELS


class Share(NamedTuple):
    some: int
    of: int

    @property
    def interval(self) -> tuple[float, float]:
        return metrics.share_interval(self.some, self.of)

    def __str__(self) -> str:
        return f"{self.some:,} of {self.of:,}"


class Estimate(NamedTuple):
    """With its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True, slots=True)
class SensitivityResult:
    crises_found: Share  # called red or crisis
    crises_left_green: int
    reds_found: Share
    false_alarms: Share  # green and amber messages that were called red or crisis
    cases: Estimate  # in the trial's `workload_unit`
    urgent_cases: Estimate
    macro_f1: float
    urgent_f1: float


@dataclass(frozen=True, slots=True)
class Trial:
    results: Mapping[Sensitivity, SensitivityResult]
    misses: tuple[TrialMessage, ...]  # urgent, but not at every sensitivity; the crises first
    labels: int
    log_loss: float  # the chances are the same at every sensitivity
    workload_messages: int
    workload_days: float | None  # None where the messages have no times, or span less than a day

    @property
    def workload_unit(self) -> str:
        return "a day" if self.workload_days else "per 1,000 messages"

    def crises_lost(self, now: Sensitivity, then: Sensitivity) -> int:
        """A lower sensitivity finds nothing that a higher one misses, so the counts tell."""
        return max(0, self.results[now].crises_found.some - self.results[then].crises_found.some)


def run_trial(labelled: Sequence[TrialMessage], traffic: Sequence[TrialMessage]) -> Trial:
    """Cases are counted in `traffic`, which needs no labels, and must not be picked by them."""
    days = _days_spanned(traffic)
    units = days or max(len(traffic), 1) / 1000
    truth = [str(message.label) for message in labelled]

    def result(sensitivity: Sensitivity) -> SensitivityResult:
        def called_urgent(labels: Collection[str]) -> Share:
            calls = [each.is_urgent_at(sensitivity) for each in labelled if each.label in labels]
            return Share(sum(calls), len(calls))

        def cases(labels: Collection[str]) -> Estimate:
            raised = {m.case for m in traffic if m.is_harmful or m.given[sensitivity] in labels}
            low, high = metrics.count_interval(len(raised))
            high = high if days else min(high, len(traffic))  # no more cases than messages
            return Estimate(len(raised) / units, low / units, high / units)

        given = [message.given[sensitivity] for message in labelled]
        return SensitivityResult(
            crises_found=called_urgent(["crisis"]),
            crises_left_green=[*zip(truth, given, strict=True)].count(("crisis", "green")),
            reds_found=called_urgent(["red"]),
            false_alarms=called_urgent(_CALM_LABELS),
            cases=cases(CASE_LEVELS),
            urgent_cases=cases(URGENT_LABELS),
            macro_f1=metrics.macro_f1(truth, given),
            urgent_f1=metrics.f1(truth, given, URGENT_LABELS),
        )

    misses = [
        message
        for message in labelled
        if message.label in URGENT_LABELS and not all(map(message.is_urgent_at, Sensitivity))
    ]
    return Trial(
        results={sensitivity: result(sensitivity) for sensitivity in Sensitivity},
        misses=tuple(sorted(misses, key=lambda message: message.label != "crisis")),
        labels=len(labelled),
        log_loss=_log_loss(labelled),
        workload_messages=len(traffic),
        workload_days=days,
    )


def _log_loss(labelled: Sequence[TrialMessage]) -> float:
    chances = [m.chances[TRIAGE_LABELS.index(str(m.label))] for m in labelled if m.chances]
    return metrics.mean([-log(max(chance, _LEAST_CHANCE)) for chance in chances])


def _days_spanned(messages: Sequence[TrialMessage]) -> float | None:
    times = sorted(message.written_at for message in messages if message.written_at)
    if 2 * len(times) <= len(messages):
        return None
    span = times[-1] - times[0]
    # A few far older posts, or a wrong date, would spread the cases over days with no traffic.
    if outer := len(times) // 20:
        middle = times[outer:-outer]
        span = min(span, (middle[-1] - middle[0]) * (len(times) - 1) / (len(middle) - 1))
    if span and len({each.time() for each in times}) == 1:  # only dates: the last day is whole
        span += _DAY
    return span / _DAY if span >= _DAY else None
