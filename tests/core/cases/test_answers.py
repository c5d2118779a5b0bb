"""When a reply counts as an answer, and whose word on it wins."""

import pytest

from classifiers.records import Forecast
from core.cases.decisions import undo
from core.cases.labels import label_reply
from core.threads.reading import get_thread
from db.tables.cases import CaseRow, State
from tests.support.exports import exported


def first_case(shift):
    return min(shift.rows(CaseRow), key=lambda case: case.id)


@pytest.mark.parametrize(
    ("triage", "score", "fields"),
    [
        ("green", {"helpfulness": 0.6}, {}),
        ("green", {"p_harmful": 0.08}, {}),
        ("green", {"reasons": ("private_contact",)}, {}),
        ("green", {}, {"body": "I respect your choice. Here is a helpline."}),
        ("unread", {}, {}),
        ("red", {}, {}),
    ],
)
def test_a_reply_in_doubt_answers_only_once_a_person_says_so(shift, triage, score, fields):
    post = shift.post("ash", "amber")
    reply = shift.post("bo", triage, post, score={"reply": "specific", **score}, **fields)
    assert first_case(shift).state == State.OPEN
    label_reply(shift.store, shift.mo, reply, "generic")
    assert first_case(shift).state == State.ANSWERED


def test_a_reply_that_is_held_for_approval_answers_nobody(shift):
    shift.reply("bo", shift.post("ash", "amber"), held=True)
    assert first_case(shift).state == State.OPEN


def test_only_a_person_moves_a_crisis(shift):
    post = shift.post("ash", "crisis", score={"tone": 0.5, "forecast": Forecast(-1, -0.9, 0, 0)})
    before = first_case(shift).rank_time
    score = {"reply": "specific", "forecast": Forecast(0, 0.9, 1, 0)}
    reply = shift.post("bo", "green", post, score=score)
    assert (first_case(shift).rank_time, first_case(shift).answered) == (before, False)
    label_reply(shift.store, shift.mo, reply, "specific")
    assert first_case(shift).answered and first_case(shift).rank_time > before


@pytest.mark.parametrize(
    ("triage", "model", "rating", "bands"),
    [
        ("green", "specific", "harmful", ("high", "harmful")),
        ("green", "specific", "unhelpful", ("high", "low")),
        ("green", "harmful", "generic", ("harmful", "high")),
        ("unread", None, "harmful", (None, "harmful")),
    ],
)
def test_a_rating_wins_in_threads_and_exports_until_undone(shift, triage, model, rating, bands):
    def shown():
        thread = get_thread(shift.store, shift.mo, 1)
        return thread.reply_band, exported(shift.store)[1]["reply"] or None

    score = {"reply": model, "helpfulness": model and 0.9}
    reply = shift.post("bo", triage, shift.post("ash"), score=score)
    label_reply(shift.store, shift.mo, reply, rating)
    assert shown() == (bands[1], rating)
    undo(shift.store, shift.mo)
    assert shown() == (bands[0], model)
    label_reply(shift.store, shift.mo, reply, rating)
    shift.score(reply, triage, rescore=True, **score)
    assert shown() == (bands[1], rating)
