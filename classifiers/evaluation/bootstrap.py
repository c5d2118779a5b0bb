"""Intervals from resampling whole threads, since the messages of one thread are alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import isnan, nan
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Every figure is worked out this often, which is why `metrics` has its own F1 and AUC. On 2,000
# messages they take 0.07 and 0.03 ms, where scikit-learn's take 1.8 and 1.3 ms.
RESAMPLES = 1000


@dataclass(frozen=True, slots=True)
class Figure:
    """A measure with its 95% interval. NaN where nothing defines it."""

    value: float
    low: float
    high: float
    style: str = ".3f"


class ThreadBootstrap:
    """The same threads are drawn for every figure, so that differences between them are paired."""

    def __init__(self, threads: Sequence[str]) -> None:
        names, self._thread_of = np.unique(np.array(threads, str), return_inverse=True)
        self.threads = len(names)

    def figure(
        self, statistic: Callable[..., float], *columns: NDArray[Any], style: str = ".3f"
    ) -> Figure:
        """`statistic` takes the `columns`, each with a row a message."""
        value = statistic(*columns) if self.threads else nan
        if isnan(value):
            return Figure(value, nan, nan, style)
        random, messages = np.random.default_rng(0), np.arange(len(self._thread_of))
        values = []
        for _ in range(RESAMPLES):
            drawn = random.integers(self.threads, size=self.threads)
            rows = messages.repeat(np.bincount(drawn, minlength=self.threads)[self._thread_of])
            values.append(statistic(*(column[rows] for column in columns)))
        low, high = np.nanquantile(values, [0.025, 0.975]).tolist()
        # Resampling cannot bound a share such as none in 200, and "0 to 0" would claim certainty.
        return Figure(value, low, high, style) if low < high else Figure(value, nan, nan, style)
