"""AUC and precision at the top, with bootstrap intervals over people.

People carry weights, so that a sample in which positives are too common still gives the
precision of the whole forum.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from classifiers.arrays import Floats
from classifiers.x2vec.history import Flags

TOP_SHARE = 0.01
DRAWS = 500


@dataclass(frozen=True)
class Bootstrapped:
    value: float
    draws: Floats  # of the bootstrap; the same people for each predictor, so differences pair up

    @property
    def interval(self) -> tuple[float, float]:
        low, high = np.percentile(self.draws, [2.5, 97.5])
        return float(low), float(high)

    def __sub__(self, other: "Bootstrapped") -> "Bootstrapped":
        return Bootstrapped(self.value - other.value, self.draws - other.draws)


@dataclass(frozen=True)
class Measures:
    auc: Bootstrapped
    top_precision: Bootstrapped


class Ranking:
    """People from the highest score down, with ties as one step.

    It sorts once for all draws. On 50,000 people a draw takes 1.1 ms, where scikit-learn's
    `roc_auc_score`, which sorts each time, takes 9 ms.
    """

    def __init__(self, positive: Flags, scores: Floats) -> None:
        self._order = np.argsort(-scores, kind="stable")
        self._positive = positive[self._order]
        self._ends = np.flatnonzero(np.diff(scores[self._order], append=-np.inf))

    def curve(self, weights: Floats) -> tuple[Floats, Floats]:
        """The weight of the others and of the positives above each step, from nobody on."""
        weights = weights[self._order]
        found = np.cumsum(weights * self._positive)[self._ends]
        return np.append(0, np.cumsum(weights)[self._ends] - found), np.append(0, found)

    def measure(self, weights: Floats) -> tuple[float, float]:
        others, found = self.curve(weights)
        flagged = others + found
        top = TOP_SHARE * flagged[-1]
        return (
            float(np.trapezoid(found, others) / (found[-1] * others[-1])),
            float(np.interp(top, flagged, found) / top),
        )


def measure(
    positive: Flags, scores: Mapping[str, Floats], weights: Floats, seed: int
) -> dict[str, Measures]:
    """Positives and others are drawn apart, so that each draw has the same number of each."""
    rankings = [Ranking(positive, each) for each in scores.values()]
    random = np.random.default_rng(seed)
    kinds = np.flatnonzero(positive), np.flatnonzero(~positive)
    draws = np.empty((len(rankings), 2, DRAWS))
    for draw in range(DRAWS):
        drawn = np.concatenate([random.choice(kind, len(kind)) for kind in kinds])
        redrawn = weights * np.bincount(drawn, minlength=len(positive))
        draws[:, :, draw] = [ranking.measure(redrawn) for ranking in rankings]
    return {
        name: Measures(*map(Bootstrapped, ranking.measure(weights), its_draws))
        for name, ranking, its_draws in zip(scores, rankings, draws, strict=True)
    }
