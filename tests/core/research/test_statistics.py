"""The statistics, against SciPy and worked examples."""

from math import log, log2, sqrt

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from core.research.cohorts.word_use import divergence, jaccard
from core.research.statistics import (
    adjusted_difference,
    clustered_mean,
    compare_means,
    holm,
    log_odds_z,
    share,
)
from core.research.tone.figures import density, quadrants


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_welch_s_p_is_scipy_s(random):
    first, second = random.normal(0.4, 3, (12, 20)), random.normal(0, 1, (40, 20))
    expected = stats.ttest_ind(first, second, equal_var=False).pvalue
    assert compare_means(first, second).p == approx(expected)


def test_hedges_g_of_a_worked_example_and_of_a_constant():
    first = np.array([[2, 4, 6, 8, 10], [1] * 5]).T
    second = np.array([[1, 2, 3, 4, 5], [1] * 5]).T
    effects = compare_means(first, second)
    assert effects.size[0] == approx(3 / 2.5 * (1 - 3 / 31))
    assert np.isnan([effects.size[1], effects.p[1]]).all()


def test_the_interval_of_g_holds_the_truth_95_times_in_100(random):
    effects = compare_means(random.normal(0.5, 1, (40, 4000)), random.normal(0, 1, (90, 4000)))
    assert np.mean((effects.low < 0.5) & (effects.high > 0.5)) == approx(0.95, abs=0.012)


def test_holm_s_correction_counts_only_tests_that_were_made():
    corrected = holm(np.array([[0.01, 0.04, np.nan], [0.03, 0.005, np.nan]]))
    np.testing.assert_allclose(corrected, [[0.03, 0.06, np.nan], [0.06, 0.02, np.nan]])


def test_wilson_s_interval():
    assert share([True] * 81 + [False] * 182) == approx((0.308, 0.2553, 0.3662), abs=1e-4)


def test_a_mean_s_interval_is_student_s_and_repeating_a_person_does_not_narrow_it(random):
    values = random.normal(size=15)
    expected = values.mean(), *stats.ttest_1samp(values, 0).confidence_interval()
    assert clustered_mean(values, range(15)) == approx(expected)
    assert clustered_mean(values.repeat(7), np.arange(15).repeat(7)) == approx(expected)


def test_an_adjusted_difference_without_controls_has_student_s_t(random):
    values, treated = random.normal(size=40), np.arange(40) < 20
    t = stats.ttest_ind(values[treated], values[~treated]).statistic
    effects = adjusted_difference(values[:, None], treated, [], range(40))
    assert effects.p[0] == approx(2 * stats.t.sf(abs(t), 39))


def test_an_adjusted_difference_removes_what_the_control_explains(random):
    length = random.normal(size=2000)
    treated = length + random.normal(size=2000) > 0
    outcome = (3 * length + 0.5 * treated + random.normal(0, 0.1, 2000))[:, None]
    assert adjusted_difference(outcome, treated, [length], range(2000)).size == approx(
        0.5, abs=0.02
    )
    assert np.isnan(adjusted_difference(outcome, treated, [treated], range(2000)).size)


def test_log_odds_of_a_worked_example():
    z = log_odds_z(np.array([30, 70]), np.array([10, 90]), prior=10)
    assert z[0] == approx((log(32 / 78) - log(12 / 98)) / sqrt(1 / 32 + 1 / 12))


def test_divergence_and_jaccard_of_worked_examples():
    assert divergence(np.array([4, 0]), np.array([0, 4])) == approx(0.9 * log2(19))
    assert jaccard(np.array([3, 1, 0, 0]), np.array([1, 0, 2, 0])) == approx(1 / 3)


def test_the_density_is_scipy_s_away_from_the_edges(random):
    x, y = random.normal(0.2, 0.2, 3000), random.normal(-0.1, 0.25, 3000)
    centres = np.linspace(-0.96, 0.96, 25)
    grid = np.meshgrid(centres, centres, indexing="ij")
    expected = stats.gaussian_kde([x, y])(np.reshape(grid, (2, -1))).reshape(25, 25)
    assert density(x, y) == approx(expected, abs=0.15)


def test_a_tone_of_zero_is_in_no_quadrant():
    x, y = np.array([[1, -1, -1, -1, 0], [1, 1, 1, -1, 1]])
    assert quadrants(x, y) == [0.2, 0.4, 0.2, 0, 0.2]
