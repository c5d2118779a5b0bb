"""Linear SVMs, with their scores passed through a sigmoid: on three classes, and on two."""

from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any

import numpy as np
from sklearn.svm import LinearSVC

from classifiers.baselines.interface import Examples, Labels
from classifiers.baselines.linear import LinearMethod
from classifiers.evaluation import metrics

_STRENGTHS = (0.03, 0.1, 0.3, 1)


class Kavuluru(LinearMethod):
    classes_: tuple[str, ...] = metrics.SCORED_REPLIES
    side_weights = (0.1, 0.3, 1.0)

    def truth(self, examples: Examples) -> Labels:
        return metrics.fold_harmful(np.array([example.reply for example in examples], str))

    def score(self, truth: Labels, given: Labels) -> float:
        return metrics.reply_macro_f1(truth, given)

    def candidates(self) -> Iterable[Any]:
        return [
            LinearSVC(C=strength, class_weight=weights, dual=True, tol=1e-2, max_iter=5000)
            for strength, weights in product(_STRENGTHS, (None, "balanced"))
        ]


class BinaryKavuluru(Kavuluru):
    classes_ = ("helpful", "unhelpful")

    def truth(self, examples: Examples) -> Labels:
        return np.where(metrics.among(super().truth(examples), metrics.HELPFUL), *self.classes_)

    def score(self, truth: Labels, given: Labels) -> float:
        return metrics.f1(truth, given, ["helpful"])

    def boosts(self) -> Iterable[Sequence[float]]:
        return [(shift, 0.0) for shift in (0.0, 0.05, 0.1, -0.05)]
