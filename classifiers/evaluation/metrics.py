"""The measures, in NumPy alone. One that nothing defines, like a share of no messages, is NaN."""

from collections.abc import Collection, Sequence
from math import nan, sqrt
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from classifiers.arrays import Floats

SCORED_TRIAGE = ("amber", "red", "crisis")
SCORED_REPLIES = ("specific", "generic", "unhelpful")
HELPFUL = ("specific", "generic")
CALIBRATION_BINS = 10
_Z = 1.96


class CalibrationBin(NamedTuple):
    low: float
    high: float
    messages: int
    predicted: float  # the mean chance that was given
    observed: float  # the share that proved true


def mean(values: ArrayLike) -> float:
    array = np.asarray(values)
    return float(array.mean()) if array.size else nan


def share_interval(some: int, of: int) -> tuple[float, float]:
    """Wilson's 95% interval, which stays honest for a share such as none in 20.

    It is written out because importing SciPy's would add 0.4 s to a page's first view.
    """
    if not of:
        return 0.0, 1.0
    centre, spread = some + _Z**2 / 2, _Z * sqrt(some * (of - some) / of + _Z**2 / 4)
    return max(0.0, (centre - spread) / (of + _Z**2)), min(1.0, (centre + spread) / (of + _Z**2))


def count_interval(count: int) -> tuple[float, float]:
    """The 95% score interval for the mean of a Poisson count."""
    centre, spread = count + _Z**2 / 2, _Z * sqrt(count + _Z**2 / 4)
    return max(0.0, centre - spread), centre + spread


def among(labels: ArrayLike, chosen: Collection[str]) -> NDArray[np.bool_]:
    return np.isin(np.asarray(labels, str), list(chosen))


def confusion(
    truth: ArrayLike, given: ArrayLike, rows: Sequence[str], columns: Sequence[str] | None = None
) -> NDArray[np.intp]:
    """Counts, with a row for each true label and a column for each given one."""
    is_row = np.asarray(truth, str)[:, None] == np.array(rows)
    is_column = np.asarray(given, str)[:, None] == np.array(columns or rows)
    return np.asarray(is_row.T.astype(np.intp) @ is_column)


def f1(truth: ArrayLike, given: ArrayLike, positive: Collection[str]) -> float:
    """Of the labels in `positive`, taken as one, against all others."""
    real, found = among(truth, positive), among(given, positive)
    total = real.sum() + found.sum()
    return float(2 * (real & found).sum() / total) if total else nan


def macro_f1(truth: ArrayLike, given: ArrayLike, labels: Sequence[str] = SCORED_TRIAGE) -> float:
    """The mean F1 of those `labels` that occur or were given. `unread` is never right."""
    scores = np.array([f1(truth, given, [label]) for label in labels])
    return mean(scores[~np.isnan(scores)])


def reply_macro_f1(truth: ArrayLike, given: ArrayLike) -> float:
    return macro_f1(fold_harmful(truth), fold_harmful(given), SCORED_REPLIES)


def fold_harmful(replies: ArrayLike) -> NDArray[np.str_]:
    return np.where(among(replies, ["harmful"]), "unhelpful", np.asarray(replies, str))


def share_labelled(
    truth: ArrayLike, given: ArrayLike, of: Collection[str], as_: Collection[str]
) -> float:
    """Of the messages whose true label is in `of`, the share that were given one in `as_`."""
    return mean(among(given, as_)[among(truth, of)])


def calibration_bins(outcomes: ArrayLike, chances: ArrayLike) -> list[CalibrationBin]:
    """Ten bins of equal width, without the empty ones."""
    happened, said = np.asarray(outcomes, float), np.asarray(chances, float)
    bins = np.clip((said * CALIBRATION_BINS).astype(int), 0, CALIBRATION_BINS - 1)
    return [
        CalibrationBin(
            at / CALIBRATION_BINS,
            (at + 1) / CALIBRATION_BINS,
            int((bins == at).sum()),
            mean(said[bins == at]),
            mean(happened[bins == at]),
        )
        for at in np.unique(bins).tolist()
    ]


def calibration_error(outcomes: ArrayLike, chances: ArrayLike) -> float:
    """The gap between chance and outcome, averaged over the bins by their size."""
    bins = calibration_bins(outcomes, chances)
    gaps = sum(each.messages * abs(each.predicted - each.observed) for each in bins)
    return gaps / sum(each.messages for each in bins) if bins else nan


def auc(positive: NDArray[np.bool_], scores: NDArray[Any]) -> float:
    """The chance that a positive outscores a negative, with ties as half."""
    others = np.sort(scores[~positive])
    if not others.size:
        return nan
    below, up_to = (np.searchsorted(others, scores[positive], side) for side in ("left", "right"))
    return mean((below + up_to) / (2 * others.size))


def found_at(positive: NDArray[np.bool_], scores: NDArray[Any], false_alarms: float) -> float:
    """The share of positives found by the lowest line that flags at most that share of others."""
    others = np.sort(scores[~positive])[::-1]
    return mean(scores[positive] > others[int(false_alarms * others.size)]) if others.size else nan


def correlation(truth: Floats, given: Floats) -> float:
    if truth.size < 2 or not (np.ptp(truth) and np.ptp(given)):
        return nan
    return float(np.corrcoef(truth, given)[0, 1])
