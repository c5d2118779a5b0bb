"""Agreement beyond chance, for labels without an order. `None` where it is undefined."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

RESAMPLES = 1000
FEWEST_FOR_INTERVAL = 10


class Estimate(NamedTuple):
    value: float
    low: float | None  # a 95% bootstrap interval, over messages
    high: float | None


def alpha(votes: np.ndarray) -> Estimate | None:
    """Krippendorff's. `votes` counts the coders, with a row a message and a column a label."""
    votes = votes[votes.sum(axis=1) > 1]
    coders = votes.sum(axis=1)
    disagreement = (coders**2 - (votes**2).sum(axis=1)) / (coders - 1)

    def weighted(weights: np.ndarray) -> np.ndarray:
        totals = weights @ votes
        pairable = totals.sum(axis=1)
        expected = (pairable**2 - (totals**2).sum(axis=1)) / (pairable - 1)
        return np.asarray(1 - weights @ disagreement / expected)

    return _estimate(weighted, len(votes))


def kappa(first: list[str], second: list[str]) -> Estimate | None:
    """Cohen's, of two coders' labels for the same messages."""
    labels = np.array(sorted({*first, *second}), str)
    ours, theirs = (np.array(given, str)[:, None] == labels for given in (first, second))
    count = len(first)

    def weighted(weights: np.ndarray) -> np.ndarray:
        observed = weights @ (ours & theirs).any(axis=1) / count
        chance = ((weights @ ours) * (weights @ theirs)).sum(axis=1) / count**2
        return np.asarray((observed - chance) / (1 - chance))

    return _estimate(weighted, count)


def _estimate(weighted: Callable[[np.ndarray], np.ndarray], count: int) -> Estimate | None:
    """`weighted` gives the statistic for each row of how often each message is drawn."""
    if not count:
        return None
    with np.errstate(divide="ignore", invalid="ignore"):
        [value] = weighted(np.ones((1, count)))
        if not np.isfinite(value):
            return None
        if count < FEWEST_FOR_INTERVAL:
            return Estimate(float(value), None, None)
        draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES)
        low, high = np.nanpercentile(weighted(draws.astype(float)), [2.5, 97.5])
    return Estimate(float(value), float(low), float(high))
