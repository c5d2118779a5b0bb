"""What every method offers, ours too, so that all go through one evaluation."""

from collections.abc import Sequence
from typing import Protocol, Self

import numpy as np
from numpy.typing import NDArray

from classifiers.arrays import Floats
from classifiers.data.examples import Example

Examples = Sequence[Example]
Labels = NDArray[np.str_]


class Classifier(Protocol):
    @property
    def classes_(self) -> tuple[str, ...]: ...

    def fit(self, train: Examples, dev: Examples) -> Self:
        """Learn from `train`, and choose settings on `dev`."""

    def predict_proba(self, examples: Examples) -> Floats:
        """A row an example, in the order of `classes_`."""

    def predict(self, examples: Examples) -> Labels:
        """Not always the likeliest class: a method may lean towards the graver ones."""


class Forecaster(Protocol):
    def fit(self, train: Examples, dev: Examples) -> Self:
        """Learn from the follow-ups of `train`, and stop by those of `dev`."""

    def predict(self, examples: Examples) -> Floats:
        """The tone of the thread author's next message."""
