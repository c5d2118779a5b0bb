"""After a crisis or an escalation, amber does not wait."""

import pytest

from core.cases.actions import resolve_case
from core.cases.labels import label_message
from core.cases.notes import escalate_case
from tests.support.shift import OUTCOME

CRISIS, ESCALATED = "In crisis in the last 30 days", "Escalated in the last 30 days"


def dealt_with(shift, label, escalated=False):
    message = shift.post("ann", label)
    if escalated:
        escalate_case(shift.store, shift.mo, shift.seen(message), "Ambulance")
    resolve_case(shift.store, shift.mo, shift.seen(message), OUTCOME)
    return message


@pytest.mark.parametrize(
    ("label", "escalated", "days", "why"),
    [
        ("crisis", False, 29, CRISIS),
        ("red", True, 29, ESCALATED),
        ("crisis", True, 31, None),
        ("red", False, 1, None),
    ],
)
def test_amber_skips_its_wait_and_says_why(shift, label, escalated, days, why):
    dealt_with(shift, label, escalated)
    shift.wait(days=days)
    home = shift.post("ann", "amber")
    shift.post("bob", "amber")

    assert shift.queue() == (["ann"] if why else [])
    assert {CRISIS, ESCALATED} & set(shift.case(home).rank_reasons) == {why} - {None}


def test_neither_a_deletion_nor_a_kind_reply_nor_time_takes_it_out_of_the_queue(any_shift):
    shift = any_shift
    shift.delete(dealt_with(shift, "crisis"))
    shift.wait(days=29)
    home = shift.post("ann", "amber")
    shift.wait(days=2)
    shift.reply("bob", home)

    assert shift.queue() == ["ann"]
    assert CRISIS in shift.case(home).rank_reasons


def test_a_crisis_that_a_moderator_found_false_does_not_count(shift):
    alarm = shift.post("ann", "crisis")
    label_message(shift.store, shift.mo, alarm, "green", shift.seen(alarm))
    shift.delete(alarm)
    shift.post("ann", "amber")
    assert shift.queue() == []


def test_a_case_that_is_waiting_already_is_brought_forward(shift):
    low = shift.post("ann", "amber")
    shift.post("ann", "crisis")
    assert shift.case(low).section == "amber"
