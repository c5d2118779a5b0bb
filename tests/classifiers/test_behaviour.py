import pytest

from classifiers.behaviour.suite import (
    KINDS,
    check_behaviour,
    held_out_cases,
    load_cases,
    read_cases,
)
from classifiers.training.fiction import written_examples, written_in_other_languages

# Floors that the shipped models miss, and how many cases of 24 they get right.
BELOW_THE_FLOOR = {
    "danger_to_others": 22,
    "harmless_echo": 20,
    "safe_now": 20,
    "banter": 20,
    "harmful_encouragement": 22,
    "gentle_approval": 22,
    "cruel_among_kind": 20,
    "harmful_mockery": 20,
    "sarcasm": 14,
    "dangerous_advice": 18,
    "kind_to_child": 20,
    "rare_english": 20,
}


@pytest.fixture(scope="module")
def results(models):
    return {
        result.kind: result for result in check_behaviour(models.heads, read_cases(models.reader))
    }


def floor_case(kind):
    missed = pytest.mark.xfail(reason="below its floor: see the model card", strict=True)
    return pytest.param(kind, marks=[missed] if kind in BELOW_THE_FLOOR else [])


@pytest.mark.parametrize(("kind", "reached"), BELOW_THE_FLOOR.items())
def test_a_kind_below_its_floor_gets_no_worse(results, kind, reached):
    assert results[kind].passed >= reached


@pytest.mark.parametrize("kind", [floor_case(kind) for kind in KINDS])
def test_the_shipped_models_keep_the_floor(results, kind):
    result = results[kind]
    assert result.cases >= 20
    assert result.keeps_floor, f"{result.passed} of {result.cases} were {result.expected}"


def test_no_case_is_trained_on():
    def words(record):
        return " ".join(f"{record.opener or ''} {record.own}".lower().split())

    trained = {words(e.record) for e in (*written_examples(), *written_in_other_languages())}
    assert [kind for kind in KINDS for case in load_cases(kind) if words(case) in trained] == []
    assert trained.isdisjoint(words(case.record) for case in held_out_cases())
