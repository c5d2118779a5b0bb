"""Estimates with 95% intervals, and tests. What the data cannot define is NaN.

SciPy and statsmodels are slow to import, so only running analyses import this, never a page.
"""

from collections.abc import Sequence
from math import nan
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.weightstats import CompareMeans, DescrStatsW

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
    means = first.mean(0, dtype=float), second.mean(0, dtype=float)
    a, b = first.var(0, ddof=1, dtype=float), second.var(0, ddof=1, dtype=float)
    a[a + b < 1e-20] = nan  # a column that varies in neither group
    welch = CompareMeans(*(DescrStatsW(np.asarray(each, float)) for each in (first, second)))
    with np.errstate(divide="ignore", invalid="ignore"):
        _, p, freedom = welch.ttest_ind(usevar="unequal")
    pooled = ((n - 1) * a + (m - 1) * b) / (n + m - 2)
    correction = 1 - 3 / (4 * (n + m) - 9)
    g = correction * (means[0] - means[1]) / np.sqrt(pooled)
    # Hedges and Olkin's variance, with Welch's in place of the term that assumes equal spreads.
    variance = correction**2 * (a / n + b / m) / pooled + g**2 / (2 * (n + m))
    margin = stats.t.ppf(0.975, freedom) * np.sqrt(variance)
    return Effects(g, g - margin, g + margin, np.where(np.isnan(g), nan, p))


def holm(p: Floats) -> Floats:
    """Corrected for all the tests in the array, of any shape. NaN is no test."""
    tested, corrected = np.isfinite(p), np.full(p.shape, nan)
    if tested.any():
        corrected[tested] = multipletests(p[tested], method="holm")[1]
    return corrected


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
    """The first coefficient for each outcome, with an error that is robust to the clusters."""
    names, cluster_of = np.unique(clusters, return_inverse=True)
    effects = Effects(*np.full((4, outcomes.shape[1]), nan))
    if not len(design):
        return effects
    controls: list[int] = []  # statsmodels would count a redundant one against the freedom
    for column in range(1, design.shape[1]):
        if _are_independent(design[:, [*controls, column]]):
            controls.append(column)
    design = design[:, [0, *controls]]
    if not _are_independent(design):
        return effects
    for at, outcome in enumerate(outcomes.T):
        model = OLS(outcome, design)
        if len(names) < 2 or not model.df_resid:
            effects.size[at] = model.fit().params[0]
            continue
        fit = model.fit(cov_type="cluster", cov_kwds={"groups": cluster_of}, use_t=True)
        effects.size[at] = fit.params[0]
        if fit.cov_params()[0, 0] >= 1e-12:  # less is rounding: the outcome never varies
            with np.errstate(divide="ignore", invalid="ignore"):  # the controls' errors are unused
                effects.low[at], effects.high[at] = fit.conf_int()[0]
                effects.p[at] = fit.pvalues[0]
    return effects


def _are_independent(columns: Floats) -> bool:
    return bool(np.linalg.matrix_rank(columns) == columns.shape[1])
