"""The shapes of table that triage and replies share."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from classifiers.baselines.interface import Examples, Labels
from classifiers.evaluation.bench import Answers
from classifiers.evaluation.bootstrap import Figure, ThreadBootstrap
from classifiers.evaluation.metrics import confusion
from classifiers.evaluation.ours import OURS
from classifiers.evaluation.tables import Cell, MetricTable
from classifiers.labels import UNREAD

Mask = NDArray[np.bool_]
PERCENT = ".1%"
MOST_SOURCES = 12


class Metric(NamedTuple):
    name: str
    of: Callable[[Labels, Labels, Any], float]  # takes the truth, the given labels and chances
    style: str = ".3f"


class MethodComparison:
    """The true labels of some messages, and each method's answers. Ours are first."""

    def __init__(self, examples: Examples, truth: Labels, answers: Mapping[str, Answers]) -> None:
        self.examples, self.truth, self.answers = examples, truth, answers
        self._sample = ThreadBootstrap([example.thread for example in examples])

    def where(self, mask: Mask) -> "MethodComparison":
        return MethodComparison(
            [*compress(self.examples, mask)],
            self.truth[mask],
            {name: Answers(*(a[mask] for a in each)) for name, each in self.answers.items()},
        )

    def figure(self, measure: Metric, answers: Answers) -> Figure:
        return self._sample.figure(measure.of, self.truth, *answers, style=measure.style)

    def figures(self, measure: Metric) -> list[Figure]:
        return [self.figure(measure, answers) for answers in self.answers.values()]

    def header(self) -> list[str]:
        return ["Measure", "Messages", *self.answers, *["Difference"] * (len(self.answers) - 1)]

    def row(self, measure: Metric) -> list[Cell]:
        ours, *others = self.answers.values()

        def gap(truth: Labels, *both: Any) -> float:
            return measure.of(truth, *both[:2]) - measure.of(truth, *both[2:])

        gaps = [
            self._sample.figure(gap, self.truth, *ours, *other, style=f"+{measure.style}")
            for other in others
        ]
        return [measure.name, len(self.truth), *self.figures(measure), *gaps]

    def confusion(self, title: str, labels: Sequence[str]) -> MetricTable:
        given = [*labels, UNREAD]
        counts = confusion(self.truth, self.answers[OURS].given, labels, given).tolist()
        rows = [[label, *row] for label, row in zip(labels, counts, strict=True)]
        return MetricTable(title, ["True label", *given], rows, f"The columns are {OURS}'s labels.")


def by_source(examples: Examples) -> Iterator[tuple[str, Mask]]:
    """The largest sources, and the rest together."""
    sources = np.array([example.source for example in examples], str)
    largest = [name for name, _ in Counter(sources.tolist()).most_common(MOST_SOURCES)]
    for name in sorted(largest):
        yield name, sources == name
    if (rest := ~np.isin(sources, largest)).any():
        yield "the other sources", rest
