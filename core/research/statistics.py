"""Estimates with 95% intervals, and tests. What the data cannot define is NaN."""

from collections.abc import Sequence
from math import nan
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse, stats

from classifiers.arrays import Floats
from core.reporting.charts import Interval


class Effects(NamedTuple):
    """One value for each column that was compared."""

    size: Floats
    low: Floats
    high: Floats
    p: Floats

    def interval(self, column: int = 0) -> Interval:
        return float(self.size[column]), float(self.low[column]), float(self.high[column])


def share(outcomes: Sequence[bool]) -> Interval:
    """With Wilson's interval."""
    if not outcomes:
        return nan, nan, nan
    test = stats.binomtest(sum(outcomes), len(outcomes))
    low, high = test.proportion_ci(method="wilson")
    return test.statistic, low, high


def clustered_mean(values: ArrayLike, clusters: ArrayLike) -> Interval:
    """With an interval that allows for the values of one cluster, such as a person, being alike."""
    column = np.asarray(values, float).reshape(-1, 1)
    return _regress(column, np.ones((len(column), 1)), clusters).interval()


def adjusted_difference(
    outcomes: NDArray[Any], treated: ArrayLike, controls: Sequence[ArrayLike], clusters: ArrayLike
) -> Effects:
    """How much higher each column is where `treated`, at equal `controls`, by least squares."""
    design = np.column_stack([treated, np.ones(len(outcomes)), *controls]).astype(float)
    return _regress(outcomes.astype(float), design, clusters)


def compare_means(first: NDArray[Any], second: NDArray[Any]) -> Effects:
    """Hedges' g of each column, with Welch's p. Rows are independent, such as people."""
    n, m = len(first), len(second)
    gap = first.mean(0, dtype=float) - second.mean(0, dtype=float)
    a, b = first.var(0, ddof=1, dtype=float), second.var(0, ddof=1, dtype=float)
    a[a + b < 1e-20] = nan  # a column that varies in neither group
    squared_error = a / n + b / m
    freedom = squared_error**2 / ((a / n) ** 2 / (n - 1) + (b / m) ** 2 / (m - 1))
    pooled = ((n - 1) * a + (m - 1) * b) / (n + m - 2)
    correction = 1 - 3 / (4 * (n + m) - 9)
    g = correction * gap / np.sqrt(pooled)
    # Hedges and Olkin's variance, with Welch's in place of the term that assumes equal spreads.
    margin = stats.t.ppf(0.975, freedom) * np.sqrt(
        correction**2 * squared_error / pooled + g**2 / (2 * (n + m))
    )
    p = 2 * stats.t.sf(abs(gap) / np.sqrt(squared_error), freedom)
    return Effects(g, g - margin, g + margin, p)


def holm(p: Floats) -> Floats:
    """Corrected for all the tests in the array, of any shape. NaN is no test."""
    flat = p.ravel()
    order = np.argsort(flat)[: np.isfinite(flat).sum()]
    corrected = np.full(flat.shape, nan)
    corrected[order] = np.maximum.accumulate(flat[order] * np.arange(len(order), 0, -1))
    return np.asarray(np.minimum(corrected, 1).reshape(p.shape))


def log_odds_z(first: NDArray[Any], second: NDArray[Any], prior: float = 500) -> Floats:
    """How far each word leans to the first group (Monroe, Colaresi and Quinn 2008).

    Both groups' counts, scaled to `prior` words, are added to each.
    """
    both = first + second
    alpha = np.where(both > 0, prior * both / both.sum(), nan)
    a, b = first + alpha, second + alpha
    with np.errstate(divide="ignore", invalid="ignore"):  # a vocabulary of one word
        lean = np.log(a / (first.sum() + prior - a)) - np.log(b / (second.sum() + prior - b))
    return np.asarray(lean / np.sqrt(1 / a + 1 / b))


def _regress(outcomes: Floats, design: Floats, clusters: ArrayLike) -> Effects:
    """The first coefficient, with the cluster-robust error CR1 and t on clusters less one."""
    names, cluster_of = np.unique(clusters, return_inverse=True)
    rows, groups = len(design), len(names)
    unknown = np.full(outcomes.shape[1], nan)
    rank = np.linalg.matrix_rank(design) if rows else 0
    if not rank or (design.shape[1] > 1 and rank == np.linalg.matrix_rank(design[:, 1:])):
        return Effects(unknown, unknown, unknown, unknown)
    solver = np.linalg.pinv(design)
    coefficients = solver @ outcomes
    size = coefficients[0]
    if groups < 2 or rows <= rank:
        return Effects(size, unknown, unknown, unknown)
    by_cluster = sparse.csr_array((solver[0], (cluster_of, np.arange(rows))))
    scores = by_cluster @ (outcomes - design @ coefficients)
    error = np.sqrt((scores**2).sum(0) * groups / (groups - 1) * (rows - 1) / (rows - rank))
    error[error < 1e-12] = nan  # an outcome that never varies
    margin = stats.t.ppf(0.975, groups - 1) * error
    return Effects(
        size, size - margin, size + margin, 2 * stats.t.sf(abs(size / error), groups - 1)
    )
