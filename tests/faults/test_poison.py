"""A message that a model cannot survive goes to a person, and holds up no other for long."""

import os
import signal

import pytest

from classifiers.models import Models
from core.scoring.scorer import SUSPECT_AFTER
from core.scoring.work_item import GIVE_UP_AFTER
from db.tables.cases import Level
from tests.support.exports import column
from tests.support.faults.forum import CRISIS, NAME, WORD, end_leases, outcome
from tests.support.faults.processes import command, run
from tests.support.forum import post, take_in

POISON = post("poison", None, f"What a lovely {WORD}!", thread="before", author=NAME)
OTHERS = [post(name, None, CRISIS, thread=name, author=name) for name in ("before", "after")]


def before_reading_the_poison(harm):
    read = Models.read
    Models.read = lambda self, text: (
        harm(text.body) if text.body == POISON.body else read(self, text)
    )


def raising_encoder():
    before_reading_the_poison(int)  # whose error quotes the text


def deadly_encoder():
    before_reading_the_poison(lambda _: os.kill(os.getpid(), signal.SIGKILL))


def raising_heads():
    judge = Models.judge

    def fussy(self, records, languages):
        if any(record.position == 1 for record in records):
            raise ValueError(POISON.body)
        return judge(self, records, languages)

    Models.judge = fussy


@pytest.fixture
def store(sqlite_store):
    take_in(sqlite_store, OTHERS[0], POISON, OTHERS[1])
    return sqlite_store


def assert_only_the_poison_is_left_for_a_person(store):
    found = outcome(store)
    assert column(store, "triage") == {"before": "crisis", "poison": "unread", "after": "crisis"}
    assert ("poison", Level.UNREAD, "open") in found.cases
    assert found.alerts == 2 * [("open", Level.CRISIS)]


@pytest.mark.parametrize("model", [raising_encoder, raising_heads])
def test_a_message_that_makes_a_model_raise(store, model):
    status, said = run(store.url, model, command("score"))
    assert (status, "ValueError" in said, "--retry-failed" in said) == (1, True, True), said
    assert_only_the_poison_is_left_for_a_person(store)

    assert run(store.url, command("score", "--retry-failed"))[0] == 0
    assert column(store, "triage")["poison"] == "green"


def test_a_message_that_kills_the_scorer(store):
    for death in range(1, GIVE_UP_AFTER + 1):
        assert run(store.url, deadly_encoder, command("score"))[0] == -signal.SIGKILL
        assert column(store, "triage")["poison"] == "unread"
        if death == SUSPECT_AFTER + 2:  # it has been singled out, and waits behind the others
            assert column(store, "triage")["after"] == "crisis"
        end_leases(store)
    status, said = run(store.url, deadly_encoder, command("score"))
    assert (status, "marked unread" in said) == (1, True), said
    assert_only_the_poison_is_left_for_a_person(store)
