"""Undo after other actions, follow-ups that must not vanish, and claims that must."""

import pytest

from core.accounts.access import Role
from core.accounts.audit import case_trail
from core.accounts.people import disable_account, update_account
from core.cases.actions import (
    claim_case,
    follow_up_case,
    release_case,
    reopen_case,
    resolve_case,
    skip_case,
)
from core.cases.decisions import undo, undoable
from core.cases.labels import label_message
from core.cases.notes import add_case_note, escalate_case
from core.cases.queue import next_case
from core.errors import CaseChanged, CaseError
from db.tables.reporting import FirstEpisodeRow
from tests.support.shift import OUTCOME


def test_undo_reaches_past_ones_own_claims_and_notes_and_keeps_them(any_shift):
    shift, store, mo = any_shift, any_shift.store, any_shift.mo
    post = shift.post("ash", "crisis")
    label_message(store, mo, post, "amber", seen=shift.seen(post))
    for action in (claim_case, release_case, claim_case, skip_case, claim_case):
        action(store, mo, shift.seen(post))
    add_case_note(store, mo, shift.case(post).id, "Wrong key.")
    escalate_case(store, mo, shift.seen(post), "Duty lead")

    undo(store, mo)

    detail = shift.detail(post)
    assert (detail.row.level, detail.row.holder, detail.row.escalated) == ("crisis", "Mo", True)
    assert (len(detail.notes), detail.flagged[0].triage_human) == (1, None)


@pytest.mark.parametrize("news", ["message", "colleague"])
def test_a_claim_does_not_let_undo_reach_past_news(shift, news):
    post = shift.post("ash", "amber")
    label_message(shift.store, shift.mo, post, "red")
    if news == "message":
        shift.post("ash", "crisis", post)
    else:
        add_case_note(shift.store, shift.sam, shift.case(post).id, "I agree.")
    claim_case(shift.store, shift.mo, shift.seen(post))
    with pytest.raises(CaseChanged):
        undo(shift.store, shift.mo)


def test_undo_takes_back_only_what_its_button_named(shift):
    first, second = shift.post("ash", "red"), shift.post("bo", "red")
    resolve_case(shift.store, shift.mo, shift.seen(first), OUTCOME)
    named = undoable(shift.store, shift.mo)
    resolve_case(shift.store, shift.mo, shift.seen(second), OUTCOME)
    with pytest.raises(CaseChanged):
        undo(shift.store, shift.mo, named)
    assert shift.queue() == []


def test_a_reopening_is_undone_with_the_claim_that_followed(shift):
    post = shift.post("ash", "red")
    seen = resolve_case(shift.store, shift.sam, shift.seen(post), OUTCOME)
    claim_case(shift.store, shift.mo, reopen_case(shift.store, shift.mo, seen))
    undo(shift.store, shift.mo)
    case = shift.case(post)
    assert (case.section, case.outcome, case.holder) == ("closed", OUTCOME, None)


def test_an_undone_outcome_stays_out_of_the_report(any_shift):
    shift, post = any_shift, any_shift.post("ash", "crisis")
    resolve_case(shift.store, shift.mo, shift.seen(post), "No action needed")
    undo(shift.store, shift.mo)
    shift.wait(minutes=1)
    resolve_case(shift.store, shift.mo, shift.seen(post), OUTCOME)
    assert [(row.outcome, row.closed_at) for row in shift.rows(FirstEpisodeRow)] == [
        (OUTCOME, shift.now)
    ]


def test_a_follow_up_is_ended_only_once_it_is_due_and_its_outcome_is_kept(any_shift):
    shift, store, post = any_shift, any_shift.store, any_shift.post("ash", "red")
    due = shift.later(days=1)
    seen = resolve_case(
        store, shift.mo, follow_up_case(store, shift.mo, shift.seen(post), due), OUTCOME
    )
    with pytest.raises(CaseError, match="not due"):
        resolve_case(store, shift.mo, seen, "No action needed")
    assert shift.case(post).follow_up_at == due

    shift.wait(days=1)
    for _ in range(2):
        resolve_case(store, shift.mo, seen, "No action needed")

    *_, closing, last = case_trail(store, shift.mo, seen.case_id)
    assert (closing.action, last.action) == ("case.resolve", "case.follow_up_done")
    assert last.details == {"outcome": "No action needed"}
    assert undoable(store, shift.mo) == f"Finished the follow-up on case {seen.case_id}"


@pytest.mark.parametrize("how", ["disabled", "demoted", "expired"])
def test_a_crisis_is_released_when_its_holder_loses_access(any_shift, how):
    shift, store, post = any_shift, any_shift.store, any_shift.post("ash", "crisis")

    def set_terms(role=Role.MODERATOR, expires_at=None):
        update_account(store, shift.admin, shift.mo.id, name="Mo", role=role, expires_at=expires_at)

    set_terms(expires_at=shift.later(minutes=5))
    claim_case(store, shift.mo, shift.seen(post))
    assert next_case(store, shift.sam) is None

    if how == "disabled":
        disable_account(store, shift.admin, shift.mo.id)
    elif how == "demoted":
        set_terms(Role.ANALYST)
    else:
        shift.wait(minutes=5)

    shift.mo = shift.sam  # who reads the case from here on
    assert next_case(store, shift.sam) == shift.case(post).id
    assert shift.case(post).holder is None
