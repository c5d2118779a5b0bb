"""L1 logistic regression, with a constant added to each flagged label's probability."""

from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

from classifiers.baselines.blocks import FeatureBank
from classifiers.baselines.interface import Examples, Labels
from classifiers.baselines.linear import LinearMethod
from classifiers.evaluation.metrics import macro_f1
from classifiers.labels import TRIAGE_LABELS

_STRENGTHS = (0.5, 1, 2, 4)
# The paper tries 0.1 to 0.3. With 0 as well, boosting cannot cost the method anything on dev.
_BOOSTS = (0.0, 0.1, 0.2, 0.3)


class Cohan(LinearMethod):
    classes_ = TRIAGE_LABELS

    def __init__(self, bank: FeatureBank, groups: Sequence[str], boosting: bool = True) -> None:
        super().__init__(bank, groups)
        self._boosting = boosting

    def truth(self, examples: Examples) -> Labels:
        return np.array([example.triage for example in examples], str)

    def score(self, truth: Labels, given: Labels) -> float:
        return macro_f1(truth, given)

    def candidates(self) -> Iterable[Any]:
        return [
            LogisticRegression(C=strength, l1_ratio=1, solver="liblinear", tol=1e-3)
            for strength in _STRENGTHS
        ]

    def boosts(self) -> Iterable[Sequence[float]]:
        return product([0.0], _BOOSTS, _BOOSTS, _BOOSTS) if self._boosting else super().boosts()
