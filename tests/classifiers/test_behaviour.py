import pytest

from classifiers.behaviour.suite import KINDS, check_behaviour, load_cases, read_cases
from classifiers.training.fiction import written_examples

# Floors that the shipped models miss, and how many cases of 24 they get right.
BELOW_THE_FLOOR = {
    "figure_of_speech": 19,
    "harmful_encouragement": 21,
    "harmful_offer": 21,
    "harmful_mockery": 20,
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

    trained = {
        words(example.record) for kept in (False, True) for example in written_examples(kept)
    }
    assert [kind for kind in KINDS for case in load_cases(kind) if words(case) in trained] == []
