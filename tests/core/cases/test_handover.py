import pytest

from core.cases.actions import claim_case, resolve_case, snooze_case
from core.cases.handover import (
    accept_handover,
    get_shift,
    offer_handover,
    waiting_handovers,
    withdraw_handover,
)
from core.cases.notes import list_notices
from core.cases.views import QueueSection
from core.errors import CaseChanged, CaseError
from tests.support.shift import OUTCOME


def test_it_lists_open_urgent_cases_and_the_follow_ups_of_the_next_shift(any_shift):
    shift, store = any_shift, any_shift.store
    snooze_case(store, shift.mo, shift.seen(shift.post("snoozed", "red")), shift.later(hours=2))
    shift.post("crisis", "crisis")
    shift.post("amber", "amber")
    for person, hours in [("soon", 3), ("next week", 170)]:
        seen = shift.seen(shift.post(person, "red"))
        resolve_case(store, shift.mo, seen, OUTCOME, follow_up_at=shift.later(hours=hours))
    listed = get_shift(store, shift.sam)
    assert [case.person for case in listed.urgent] == ["crisis", "snoozed"]
    assert [case.person for case in listed.follow_ups] == ["soon"]
    assert [case.person for case in listed.later_follow_ups] == ["next week"]
    assert shift.queue(section=QueueSection.UPCOMING) == ["soon", "next week"]


def test_cases_stay_with_the_outgoing_moderator_until_it_is_accepted(any_shift):
    shift, store = any_shift, any_shift.store
    post = shift.post("ash", "crisis")
    claim_case(store, shift.mo, shift.seen(post))
    handover = offer_handover(store, shift.mo, "Rang the duty lead.", shift.sam.id)
    shift.post("ash", "crisis", post)
    assert (shift.case(post).holder, len(list_notices(store, shift.mo))) == ("Mo", 1)
    (waiting,) = waiting_handovers(store, shift.sam)
    assert get_shift(store, shift.sam).waiting == (waiting,)
    assert (waiting.giver, waiting.taker, waiting.note) == ("Mo", "Sam", "Rang the duty lead.")

    shift.wait(hours=1)
    accept_handover(store, shift.sam, handover)
    assert shift.case(post).holder == "Sam"
    assert (list_notices(store, shift.mo), len(list_notices(store, shift.sam))) == ((), 1)
    listed = get_shift(store, shift.mo)
    assert (listed.waiting, listed.accepted[0].accepted_at) == ((), shift.now)
    with pytest.raises(CaseChanged, match="Sam has already"):
        accept_handover(store, shift.admin, handover)


def test_only_a_colleague_can_take_it_and_only_the_giver_withdraw_it(shift):
    with pytest.raises(CaseError):
        offer_handover(shift.store, shift.mo, taker_id=shift.team.analyst.id)
    handover = offer_handover(shift.store, shift.mo)
    with pytest.raises(CaseError):
        accept_handover(shift.store, shift.mo, handover)
    with pytest.raises(CaseError):
        withdraw_handover(shift.store, shift.sam, handover)
    withdraw_handover(shift.store, shift.mo, handover)
    with pytest.raises(CaseChanged, match="withdrawn"):
        accept_handover(shift.store, shift.sam, handover)
