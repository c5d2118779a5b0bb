from math import isnan

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics as reference

from classifiers.evaluation import metrics
from classifiers.evaluation.bootstrap import Figure, ThreadBootstrap
from classifiers.evaluation.tables import MetricTable, as_json
from classifiers.labels import TRIAGE_LABELS, URGENT_LABELS

ANSWERS = [*TRIAGE_LABELS, "unread"]


@settings(max_examples=40)
@given(st.lists(st.tuples(st.sampled_from(TRIAGE_LABELS), st.sampled_from(ANSWERS))))
def test_f1_and_confusion_agree_with_scikit_learn(pairs):
    truth, said = zip(*pairs, *((label, "green") for label in TRIAGE_LABELS), strict=True)
    expected = reference.f1_score(truth, said, labels=metrics.SCORED_TRIAGE, average="macro")
    assert metrics.macro_f1(truth, said) == pytest.approx(expected)
    counts = reference.confusion_matrix(truth, said, labels=ANSWERS)[:4]
    assert (metrics.confusion(truth, said, TRIAGE_LABELS, ANSWERS) == counts).all()


@settings(max_examples=40)
@given(st.lists(st.tuples(st.booleans(), st.integers(0, 5))))
def test_auc_agrees_with_scikit_learn_on_ties(pairs):
    positive, scores = map(np.array, zip(*pairs, (True, 3), (False, 3), strict=True))
    assert metrics.auc(positive, scores) == pytest.approx(reference.roc_auc_score(positive, scores))


def test_unread_is_wrong_but_neither_green_nor_urgent():
    truth, said = ["crisis", "crisis"], ["crisis", "unread"]
    assert metrics.macro_f1(truth, said) == pytest.approx(2 / 3)
    assert metrics.share_labelled(truth, said, ["crisis"], URGENT_LABELS) == 0.5
    assert metrics.share_labelled(truth, said, ["crisis"], ["green"]) == 0


def test_harmful_is_folded_into_unhelpful():
    assert metrics.reply_macro_f1(["harmful", "generic"], ["unhelpful", "generic"]) == 1


def test_the_share_found_never_flags_more_others_than_allowed():
    scores = np.r_[np.arange(100), 96.5, 97, 97.5, 200]
    positive = np.arange(104) >= 100
    assert metrics.found_at(positive, scores, 0.02) == 0.5  # above 97, as are only 98 and 99
    assert metrics.found_at(positive, np.ones(104), 0.02) == 0


def test_calibration_error_weighs_bins_by_their_size():
    outcomes, chances = [0, 0, 1, 1], [0.12, 0.14, 0.16, 1.0]
    low, high = metrics.calibration_bins(outcomes, chances)
    assert low == pytest.approx((0.1, 0.2, 3, 0.14, 1 / 3))
    assert high == (0.9, 1.0, 1, 1.0, 1.0)
    assert metrics.calibration_error(outcomes, chances) == pytest.approx(0.75 * (1 / 3 - 0.14))


def test_what_nothing_defines_is_nan():
    assert isnan(metrics.macro_f1(["green"], ["green"]))
    assert isnan(metrics.calibration_error([], []))
    assert isnan(metrics.auc(np.array([False]), np.array([0.5])))
    assert isnan(metrics.correlation(np.array([1.0, 2.0]), np.zeros(2)))
    assert isnan(ThreadBootstrap([]).figure(metrics.mean, np.zeros(0)).value)


def test_intervals_count_threads_and_not_messages():
    values = np.repeat(np.arange(100) % 2, 4)
    by_thread = ThreadBootstrap([str(n // 4) for n in range(400)]).figure(metrics.mean, values)
    by_message = ThreadBootstrap([str(n) for n in range(400)]).figure(metrics.mean, values)
    assert by_thread.high - by_thread.low == pytest.approx(2 * 1.96 * 0.5 / 100**0.5, rel=0.1)
    assert by_message.high - by_message.low == pytest.approx(2 * 1.96 * 0.5 / 400**0.5, rel=0.1)


def test_no_miss_in_a_sample_is_not_shown_as_certain():
    figure = ThreadBootstrap(list("abcdef")).figure(metrics.mean, np.zeros(6), style=".1%")
    assert "| 0.0% |" in MetricTable("T", ["A"], [[figure]]).markdown()
    assert '"high": null' in as_json({}, [MetricTable("T", ["A"], [[figure]])])


def test_a_communitys_name_stays_text_in_a_table():
    row = ["a|b\x1b[2J\n![x](y)<img>", Figure(0.5, 0.25, 0.75, ".0%")]
    line = MetricTable("T", ["Source", "Share"], [row]).markdown().splitlines()[-1]
    assert line == r"| a\|b?\[2J?!\[x](y)\<img> | 50% (25 to 75) |"
