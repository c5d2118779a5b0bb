"""Tones, and the baselines that learn nothing."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from statistics import fmean
from typing import Self

import numpy as np

from classifiers.arrays import Floats
from classifiers.baselines.interface import Examples
from classifiers.data.examples import Example, Text
from classifiers.tone.vader import message_tone

RULES: dict[str, Callable[[Sequence[float]], float]] = {
    "Unchanged": lambda tones: tones[0],
    "Mean": fmean,
    "Last": lambda tones: tones[-1],
    "Always 0": lambda _: 0.0,  # not the paper's: it shows how much of a gain needs no model
}


class Tones:
    """The tones of whole threads. A record holds only the latest messages; Mean needs them all."""

    def __init__(self, examples: Iterable[Example]) -> None:
        self._threads: dict[tuple[str, str], list[Example]] = defaultdict(list)
        for example in examples:
            self._threads[example.source, example.thread].append(example)
        self.of: Callable[[Text], float] = cache(lambda text: message_tone(text.own_sentences()))

    def so_far(self, example: Example, author_only: bool = False) -> list[float]:
        records = (each.record for each in self._threads[example.source, example.thread])
        return [
            self.of(record.own)
            for record in records
            if record.position <= example.record.position
            and (record.by_thread_author or not author_only)
        ]

    def outcomes(self, examples: Examples) -> Floats:
        return np.array([self.of(e.follow_up) if e.follow_up else np.nan for e in examples])


@dataclass(frozen=True)
class Rule:
    name: str  # a key of RULES
    tones: Tones

    def fit(self, train: Examples, dev: Examples) -> Self:
        return self

    def predict(self, examples: Examples) -> Floats:
        return np.array([RULES[self.name](self.tones.so_far(example)) for example in examples])
