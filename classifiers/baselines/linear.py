"""What the two linear methods share: a model for each class, and settings chosen on dev."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.base import clone

from classifiers.arrays import Floats
from classifiers.baselines.blocks import FeatureBank
from classifiers.baselines.interface import Examples, Labels

# The score of a class that training always saw, or with the other sign never.
_CERTAIN = 30.0


class LinearMethod(ABC):
    classes_: tuple[str, ...]
    # The weights to try for the groups after the first, which could otherwise drown it.
    side_weights: tuple[float, ...] = (1.0,)

    def __init__(self, bank: FeatureBank, groups: Sequence[str]) -> None:
        self._bank, self._groups = bank, groups

    @abstractmethod
    def truth(self, examples: Examples) -> Labels: ...

    @abstractmethod
    def score(self, truth: Labels, given: Labels) -> float:
        """What tuning raises."""

    @abstractmethod
    def candidates(self) -> Iterable[Any]:
        """A binary scikit-learn model for each setting to try."""

    def boosts(self) -> Iterable[Sequence[float]]:
        """The constants to try adding to the classes' probabilities."""
        return [[0.0] * len(self.classes_)]

    def fit(self, train: Examples, dev: Examples) -> Self:
        self._train = tuple(train)
        features, truth = self._features(train), self.truth(train)
        dev_features, dev_truth = self._features(dev), self.truth(dev)
        best = -np.inf
        for candidate, scale in product(self.candidates(), self._scales(features.shape[1])):
            scaled = features @ sparse.diags_array(scale)
            lines = scale * [_line(candidate, scaled, truth == label) for label in self.classes_]
            chances = _chances(lines, dev_features)
            for boost in self.boosts():
                score = np.nan_to_num(self.score(dev_truth, self._labels(chances + boost)))
                if score > best:
                    best, self._lines, self.boost_ = score, lines, boost
        return self

    def predict_proba(self, examples: Examples) -> Floats:
        return _chances(self._lines, self._features(examples))

    def predict(self, examples: Examples) -> Labels:
        return self._labels(self.predict_proba(examples) + self.boost_)

    def _features(self, examples: Examples) -> Any:
        """Ending in a constant, whose weight is the intercept."""
        features = self._bank.matrix(self._groups, self._train, tuple(examples))
        return sparse.hstack([features, np.ones((len(examples), 1))], "csr")

    def _scales(self, columns: int) -> Iterator[Floats]:
        first = self._bank.matrix(self._groups[:1], self._train, self._train).shape[1]
        for weight in self.side_weights if len(self._groups) > 1 else [1.0]:
            scale = np.ones(columns)
            scale[first:-1] = weight
            yield scale

    def _labels(self, chances: Floats) -> Labels:
        return np.asarray(np.array(self.classes_)[chances.argmax(axis=1)])


def _line(candidate: Any, features: Any, is_class: Any) -> Floats:
    if is_class.all() or not is_class.any():
        line = np.zeros(features.shape[1])
        line[-1] = _CERTAIN if is_class.any() else -_CERTAIN
        return line
    model = clone(candidate).set_params(fit_intercept=False, random_state=0)
    return np.asarray(model.fit(features, is_class).coef_[0])


def _chances(lines: Floats, features: Any) -> Floats:
    each = expit(features @ lines.T)
    return np.asarray(each / each.sum(axis=1, keepdims=True))
