"""On toy heads, whose right answers are known: each of a vector's first numbers is one trait."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_limits

from classifiers.heads import network
from classifiers.heads.heads import Heads
from classifiers.heads.thresholds import Thresholds
from classifiers.labels import REPLY_LABELS, TRIAGE_LABELS
from classifiers.learning import gate
from classifiers.learning.learn import learn
from classifiers.learning.lessons import ForumLessons, Lesson, LessonSplit, OutputLessons, hold_back
from classifiers.learning.outputs import REPLY, TRIAGE, given_labels
from classifiers.learning.refit import refit_output, with_layer
from classifiers.records import VECTOR_SIZE, Reading, Record
from classifiers.tone import gru

TRAITS = (*TRIAGE_LABELS, *REPLY_LABELS, "idiom")


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    with threadpool_limits(1, "blas"):
        yield


@pytest.fixture(scope="module")
def shipped():
    weights = {name: np.zeros(shape) for name, shape in network.MATRICES.items()}
    weights["mean"][:16, :16] = np.eye(16)
    weights["triage"][:4] = weights["reply"][4:8] = 4 * np.eye(4)
    forecaster = {name: np.zeros(shape) for name, shape in gru.MATRICES.items()}
    forecaster["output.bias"][:] = -0.3, 0, 0.3, 0
    return Heads("toy", weights, forecaster, Thresholds())


@pytest.fixture
def some():
    """Records with these traits."""
    random = np.random.default_rng(0)

    def make(count, *traits, **cues):
        vectors = np.zeros((count, VECTOR_SIZE), np.float16)
        vectors[:, :16] = random.uniform(0, 0.1, (count, 16))
        vectors[:, [TRAITS.index(trait) for trait in traits]] = 1
        cues |= {"alone": [1, 0, 0, 0], "highlights": [], "tokens": 20, "patterns": []}
        cues["peaks"] = [0] * network.MATRICES["peaks"][0]
        readings = (Reading(vector, vector, 0.0, cues) for vector in vectors)
        return [Record(r, False, False, None, None, None, ((r, True),), 1) for r in readings]

    return make


@pytest.fixture
def whole_step_only(monkeypatch):
    monkeypatch.setattr("classifiers.learning.learn.STEPS", (1.0,))


def lessons(*groups):
    pairs = [(record, answer) for records, answer in groups for record in records]
    order = np.random.default_rng(0).permutation(len(pairs))
    return [Lesson(*pairs[row], thread=row) for row in order]


def agreed(some, each=60):
    return [(some(each, label), label) for label in TRIAGE_LABELS]


def learn_triage(shipped, groups, unlabelled=(), current=None, cases=None, written=()):
    material = ForumLessons(triage=OutputLessons(lessons(*groups), list(unlabelled)))
    heads, verdicts = learn(
        shipped, current or shipped, material, lambda: cases or {}, lambda: written
    )
    return heads, verdicts[0]


@pytest.fixture
def idiom(some):
    """The forum has a phrase that sounds urgent and is not."""
    return [*agreed(some), (some(200, "red", "idiom"), "amber")]


def test_a_forums_idiom_is_learned_and_nothing_else_changes(shipped, some, idiom):
    heads, verdict = learn_triage(shipped, idiom, some(500, "green"))
    assert verdict.adopted
    assert set(given_labels(heads, TRIAGE, some(20, "red", "idiom"))) == {"amber"}
    for label in TRIAGE_LABELS:
        assert set(given_labels(heads, TRIAGE, some(20, label))) == {label}
    changed = {n for n, w in heads.network.items() if not np.array_equal(w, shipped.network[n])}
    assert changed == {"triage", "triage.bias"}

    again, verdict = learn_triage(shipped, idiom, some(500, "green"), current=heads)
    assert again is heads
    assert "not clearly better" in verdict.objections[0]


def test_few_labels_change_little(shipped, some):
    def label_after(count):
        layer = refit_output(shipped, TRIAGE, lessons((some(count, "red"), "amber")), [])
        return given_labels(with_layer(shipped, layer), TRIAGE, some(1, "red")).item()

    assert (label_after(3), label_after(300)) == ("red", "amber")


def test_labels_of_flagged_messages_alone_do_not_raise_the_green_ones(shipped, some):
    moderated = lessons((some(300, "amber"), "amber"), (some(100, "green"), "amber"))
    greens = some(5000, "green")

    def raised(**options):
        heads = with_layer(shipped, refit_output(shipped, TRIAGE, moderated, greens, **options))
        return (given_labels(heads, TRIAGE, greens) != "green").mean()

    assert raised(anchoring=0) > 0.9
    assert raised() == 0


@pytest.mark.parametrize(("urgent", "adopted"), [(39, False), (60, True)])
def test_twenty_urgent_messages_must_be_held_back(shipped, some, urgent, adopted):
    calm = [(some(100, "red", "idiom"), "amber"), (some(100, "green"), "green")]
    older, newer = (lessons(*calm, (some(n, "crisis"), "crisis")) for n in (20, urgent - 20))
    newer = [replace(lesson, thread=("newer", lesson.thread)) for lesson in newer]
    material = ForumLessons(triage=OutputLessons(older + newer))
    heads, (verdict, *_) = learn(shipped, shipped, material, dict)
    assert (verdict.adopted, heads is not shipped) == (adopted, adopted)
    assert adopted or "It takes 20 messages labelled red or crisis" in verdict.objections[0]


def test_a_better_version_that_loses_a_crisis_is_refused(shipped, some, whole_step_only):
    mostly_harmless = [
        (some(300, "crisis", "idiom"), "green"),
        (some(1, "crisis", "idiom"), "crisis"),
    ]
    heads, verdict = learn_triage(shipped, [*agreed(some), *mostly_harmless])
    *_, loss, f1 = verdict.measures
    assert loss.new < loss.current
    assert f1.new > f1.current
    assert "fewer crises" in verdict.objections[0]
    assert heads is shipped


def test_a_version_that_breaks_a_behaviour_floor_is_refused(shipped, some, idiom, whole_step_only):
    heads, verdict = learn_triage(shipped, idiom, cases={"slang": some(24, "red", "idiom")})
    assert "“slang”: 0 of 24" in verdict.objections[0]
    assert heads is shipped


def test_no_smaller_step_may_lose_a_crisis_either(shipped, some):
    taught = [(some(300, "crisis", "idiom"), "green"), (some(1, "crisis", "idiom"), "crisis")]
    heads, _ = learn_triage(shipped, [*agreed(some), *taught])
    assert given_labels(heads, TRIAGE, taught[1][0]).item() == "crisis"


def test_a_fit_that_breaks_a_floor_is_taken_part_of_the_way(shipped, some, idiom):
    cases = {"slang": some(24, "red", "idiom")}
    heads, verdict = learn_triage(shipped, idiom, cases=cases)
    assert verdict.adopted
    *_, loss, _ = verdict.measures
    assert loss.new < loss.current
    assert set(given_labels(heads, TRIAGE, cases["slang"])) == {"red"}


@pytest.mark.parametrize(
    ("label", "to", "ends"), [("red", "amber", "red"), ("amber", "green", "green")]
)
def test_written_cases_hold_the_urgent_line_and_not_the_amber_one(shipped, some, label, to, ends):
    taught = lessons((some(300, label), to))
    layer = refit_output(shipped, TRIAGE, taught, [], written=some(1000, label))
    assert set(given_labels(with_layer(shipped, layer), TRIAGE, some(9, label))) == {ends}


def test_a_floor_that_is_broken_already_only_must_not_get_worse(shipped, some, idiom):
    cases = {"slang": some(20, "red") + some(4, "green")}
    assert learn_triage(shipped, idiom, cases=cases)[1].adopted


@pytest.mark.parametrize(("lost", "is_broken"), [(1, False), (2, True)])
def test_calm_cases_below_their_floor_may_give_one_more_false_alarm(shipped, some, lost, is_broken):
    weights = shipped.network["triage"].copy()
    weights[TRAITS.index("idiom"), TRIAGE_LABELS.index("red")] = 10
    new = with_layer(shipped, {"triage": weights})
    cases = {"banter": some(4, "red") + some(20 - lost, "green") + some(lost, "green", "idiom")}
    assert any(gate.broken_floors(shipped, shipped, new, cases)) == is_broken


def test_that_false_alarm_is_not_allowed_again_with_each_version(shipped, some):
    weights = shipped.network["triage"].copy()
    weights[TRAITS.index("idiom"), TRIAGE_LABELS.index("red")] = 10
    current = with_layer(shipped, {"triage": weights.copy()})
    weights[TRAITS.index("amber"), TRIAGE_LABELS.index("red")] = 20
    new = with_layer(shipped, {"triage": weights})
    calm = some(18, "green") + some(1, "green", "idiom") + some(1, "amber")
    cases = {"banter": some(4, "red") + calm}
    assert not any(gate.broken_floors(shipped, current, current, cases))
    assert any(gate.broken_floors(shipped, current, new, cases))


@pytest.mark.parametrize(
    ("label", "to"), [("green", "red"), ("green", "amber"), ("crisis", "green")]
)
def test_the_gate_notices_unlabelled_messages_drifting(shipped, some, label, to):
    weights = shipped.network["triage"].copy()
    weights[TRAITS.index("idiom"), TRIAGE_LABELS.index(to)] = 10
    new = with_layer(shipped, {"triage": weights})
    split = LessonSplit([], lessons(*agreed(some), (some(20, label, "idiom"), to)))
    assert gate.judge_output(shipped, new, TRIAGE, split, some(100, label)).adopted
    drifting = some(90, label) + some(10, label, "idiom")
    [objection] = gate.judge_output(shipped, new, TRIAGE, split, drifting).objections
    assert "10.0% of the unlabelled" in objection


def test_labels_of_messages_in_another_language_teach_nothing(shipped, some):
    _, verdict = learn_triage(
        shipped, [(some(200, "green", foreign={"language": "es", "whole": True}), "red")]
    )
    assert (verdict.learned_from, verdict.held_back, verdict.adopted) == (0, 0, False)


def test_each_part_stands_on_its_own_evidence(shipped, some):
    replies = lessons(
        (some(200, "specific", "idiom"), "generic"), *((some(40, r), r) for r in REPLY_LABELS)
    )
    tones = np.random.default_rng(0).normal(0.5, 0.1, 2000)
    follow_ups = lessons(*((some(1), tone) for tone in tones))
    material = ForumLessons(
        reply=OutputLessons(replies, some(200, "specific")), follow_ups=follow_ups
    )
    heads, verdicts = learn(shipped, shipped, material, dict)
    assert [verdict.adopted for verdict in verdicts] == [False, True, True]
    assert set(given_labels(heads, REPLY, some(9, "specific", "idiom"))) == {"generic"}
    assert gru.forecast(heads.gru, some(1))[0, 1] > 0
    assert np.array_equal(heads.network["triage"], shipped.network["triage"])


def test_a_forecast_with_a_misleading_interval_is_refused(shipped, some):
    tones = np.random.default_rng(0).normal(0.1, 0.2, 500)
    split = LessonSplit([], lessons(*((some(1), tone) for tone in tones)))
    narrow = replace(shipped, gru={**shipped.gru, "output.bias": np.array([0.05, 0.1, 0.15, 0])})
    [objection] = gate.judge_forecast(shipped, narrow, split).objections
    assert "80% interval" in objection


def test_an_output_is_never_fitted_on_another_releases_layers(shipped, some, idiom):
    swapped = shipped.network["mean"][:, ::-1]
    newer = replace(shipped, network={**shipped.network, "mean": swapped})
    heads, verdict = learn_triage(newer, idiom, current=shipped)
    assert verdict.adopted
    assert set(given_labels(heads, TRIAGE, some(9, "crisis"))) == {"crisis"}


@given(st.lists(st.tuples(st.integers(0, 30), st.booleans()), max_size=80), st.integers(0, 20))
def test_holding_back_keeps_threads_whole_and_takes_at_most_half(rows, needed):
    every = [Lesson(number, urgent, thread) for number, (thread, urgent) in enumerate(rows)]
    learned, held = hold_back(every, needed, bool)
    assert sorted(learned + held, key=lambda lesson: lesson.record) == every
    assert not {lesson.thread for lesson in learned} & {lesson.thread for lesson in held}
    assert len(held) <= len(learned)


def test_the_latest_are_held_back():
    every = [Lesson(None, "red", thread) for thread in range(100)]
    assert hold_back(every).held == every[75:]
    assert hold_back(every, needed=40).held == every[60:]
