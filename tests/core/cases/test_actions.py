import pytest

from core.cases.actions import (
    claim_case,
    claim_cases,
    close_amber_cases,
    follow_up_case,
    release_case,
    reopen_case,
    resolve_case,
    skip_case,
    snooze_case,
    wake_case,
)
from core.cases.notes import (
    add_case_note,
    add_person_note,
    delete_note,
    escalate_case,
    list_notices,
    record_result,
)
from core.cases.settings import QueueSettings
from core.cases.views import CaseVersion, QueueSection
from core.errors import CaseChanged, CaseError, ForbiddenError, NotFoundError
from db.tables.accounts import AuditRow
from db.tables.cases import DecisionRow
from tests.support.shift import OUTCOME


def test_resolving_closes_the_case_once_and_gives_no_label(any_shift):
    shift = any_shift
    post = shift.post("ash", "crisis")
    seen = shift.seen(post)
    assert resolve_case(shift.store, shift.mo, seen, OUTCOME) == resolve_case(
        shift.store, shift.mo, seen, OUTCOME
    )
    assert (shift.queue(), shift.case(post).outcome) == ([], OUTCOME)
    assert shift.trail(seen.case_id) == ["case.open", "case.resolve"]
    assert shift.rows(DecisionRow) == []


def test_outcomes_are_the_forums_own(shift):
    shift.configure(QueueSettings(outcomes=["Phoned"]))
    post = shift.post("ash", "red")
    with pytest.raises(CaseError, match="one of: Phoned"):
        resolve_case(shift.store, shift.mo, shift.seen(post), OUTCOME)
    assert shift.trail(shift.case(post).id) == ["case.open"]
    resolve_case(shift.store, shift.mo, shift.seen(post), "Phoned")


@pytest.mark.parametrize(
    "change",
    [
        lambda shift, post: shift.post("ash", "amber", post),
        lambda shift, post: shift.edit(post, "Other words."),
        lambda shift, post: shift.delete(post),
        lambda shift, post: shift.reply("troll", post, "harmful"),
        lambda shift, post: shift.score(post, "crisis", rescore=True),
        lambda shift, post: add_case_note(shift.store, shift.sam, shift.case(post).id, "Wait."),
    ],
)
def test_a_case_that_changed_cannot_be_closed_unseen(shift, change):
    post = shift.post("ash", "red")
    seen = shift.seen(post)
    change(shift, post)
    with pytest.raises(CaseChanged):
        resolve_case(shift.store, shift.mo, seen, OUTCOME)
    assert "ash" in shift.queue()


def test_a_helpful_reply_does_not_get_in_the_way_of_closing(shift):
    post = shift.post("ash", "red")
    seen = shift.seen(post)
    shift.reply("kind", post)
    resolve_case(shift.store, shift.mo, seen, OUTCOME)
    assert shift.queue() == []


def test_a_claim_shows_its_holder_and_stops_others_until_it_expires(shift):
    post = shift.post("ash", "crisis")
    seen = claim_case(shift.store, shift.sam, shift.seen(post))
    assert (shift.queue(), shift.case(post).holder) == (["ash"], "Sam")
    for action in (claim_case, release_case, lambda *args: resolve_case(*args, OUTCOME)):
        with pytest.raises(CaseChanged, match="Sam holds"):
            action(shift.store, shift.mo, seen)
    shift.wait(minutes=30)
    assert shift.case(post).holder is None
    claim_case(shift.store, shift.mo, seen)
    assert shift.case(post).holder == "Mo"


def test_taking_over_tells_the_holder(shift):
    seen = claim_case(shift.store, shift.sam, shift.seen(shift.post("ash", "red")))
    claim_case(shift.store, shift.mo, seen, take_over=True)
    assert "taken over" in list_notices(shift.store, shift.sam)[0].text


@pytest.mark.parametrize("action", [release_case, skip_case])
def test_releasing_or_skipping_frees_ones_claim(shift, action):
    post = shift.post("ash", "red")
    seen = claim_case(shift.store, shift.mo, shift.seen(post))
    assert (
        action(shift.store, shift.mo, seen)
        == action(shift.store, shift.mo, seen)
        == shift.seen(post)
    )
    assert shift.case(post).holder is None


def test_a_persons_cases_are_claimed_together_or_not_at_all(any_shift):
    shift = any_shift
    posts = [shift.post("ash", label) for label in ("crisis", "amber", "red")]
    claim_case(shift.store, shift.sam, shift.seen(posts[2]))
    detail = shift.detail(posts[0])
    assert [(case.level, case.holder) for case in detail.other_cases] == [
        ("red", "Sam"),
        ("amber", None),
    ]
    with pytest.raises(CaseChanged):
        claim_cases(shift.store, shift.mo, [shift.seen(post) for post in posts])
    assert shift.queue(mine=True) == []
    claim_cases(shift.store, shift.mo, [shift.seen(post) for post in posts[:2]])
    assert [shift.case(post).holder_id for post in posts[:2]] == [shift.mo.id] * 2


def test_a_snooze_ends_by_itself_or_by_waking(shift):
    first, second = shift.post("ash", "red"), shift.post("bo", "red")
    snooze_case(shift.store, shift.mo, shift.seen(first), shift.later(minutes=30))
    snooze_case(shift.store, shift.mo, shift.seen(second), shift.later(hours=5))
    shift.wait(minutes=30)
    assert shift.queue() == ["ash"]
    wake_case(shift.store, shift.sam, shift.seen(second))
    assert shift.queue() == ["ash", "bo"]


@pytest.mark.parametrize(("hours", "cause"), [(2, "1 hour at most"), (-1, "in the future")])
def test_a_crisis_cannot_be_snoozed_for_long(shift, hours, cause):
    seen = shift.seen(shift.post("ash", "crisis"))
    with pytest.raises(CaseError, match=cause):
        snooze_case(shift.store, shift.mo, seen, shift.later(hours=hours))


def test_a_follow_up_outlasts_the_close_until_it_is_done(shift):
    post = shift.post("ash", "red")
    resolve_case(shift.store, shift.mo, shift.seen(post), OUTCOME, follow_up_at=shift.later(days=1))
    assert shift.queue(section=QueueSection.FOLLOW_UP) == []
    shift.wait(days=1)
    assert shift.queue(section=QueueSection.FOLLOW_UP) == ["ash"]
    resolve_case(
        shift.store,
        shift.sam,
        claim_case(shift.store, shift.sam, shift.seen(post)),
        "No action needed",
    )
    assert shift.queue(section=QueueSection.FOLLOW_UP) == []
    assert (shift.case(post).outcome, shift.case(post).holder) == (OUTCOME, None)


def test_a_follow_up_can_be_cleared(shift):
    post = shift.post("ash", "red")
    seen = follow_up_case(shift.store, shift.mo, shift.seen(post), shift.later(days=1))
    follow_up_case(shift.store, shift.mo, seen, None)
    assert shift.case(post).follow_up_at is None


def test_reopening_by_hand_sets_a_new_deadline(shift):
    post = shift.post("ash", "crisis")
    seen = resolve_case(shift.store, shift.mo, shift.seen(post), OUTCOME)
    shift.wait(hours=1)
    reopen_case(shift.store, shift.sam, seen)
    assert (shift.case(post).section, shift.case(post).deadline) == (
        "crisis",
        shift.later(minutes=15),
    )


def test_bulk_close_leaves_what_changed_or_is_held_and_teaches_nothing(any_shift):
    shift = any_shift
    posts = [shift.post(name, "amber") for name in ("calm", "also calm", "risen", "held")]
    claim_case(shift.store, shift.sam, shift.seen(posts[3]))
    shown = [shift.seen(post) for post in posts]
    shift.post("risen", "crisis", posts[2])
    assert close_amber_cases(shift.store, shift.mo, shown, OUTCOME) == 2
    assert sorted(shift.queue(section=QueueSection.CLOSED)) == ["also calm", "calm"]
    assert shift.rows(DecisionRow) == []


@pytest.mark.parametrize("label", ["crisis", "red", "unread"])
def test_bulk_close_is_for_amber_only(shift, label):
    shown = [shift.seen(shift.post("ash", "amber")), shift.seen(shift.post("bo", label))]
    with pytest.raises(CaseError, match="Only amber"):
        close_amber_cases(shift.store, shift.mo, shown, OUTCOME)
    assert shift.queue(section=QueueSection.CLOSED) == []


def test_an_escalation_records_who_when_and_what_but_not_in_the_trail(any_shift):
    shift = any_shift
    post = shift.post("ash", "crisis")
    seen, told_at = shift.seen(post), shift.later(minutes=-5)
    for _ in range(2):
        escalate_case(shift.store, shift.mo, seen, "Duty lead", "No answer", told_at)
    (escalation,) = shift.detail(post).escalations
    record_result(shift.store, shift.sam, escalation.id, "Rang back")
    (escalation,) = shift.detail(post).escalations
    assert (escalation.by, escalation.told, escalation.told_at) == ("Mo", "Duty lead", told_at)
    assert (escalation.result, shift.case(post).escalated) == ("No answer\nRang back", True)
    assert "Duty" not in str([row.details for row in shift.rows(AuditRow)])


def test_escalating_a_stale_case_is_recorded_but_is_no_licence_to_close_it(shift):
    post = shift.post("ash", "red")
    seen = shift.seen(post)
    shift.post("ash", "crisis", post)
    seen = escalate_case(shift.store, shift.mo, seen, "Duty lead")
    assert shift.case(post).escalated
    with pytest.raises(CaseChanged):
        resolve_case(shift.store, shift.mo, seen, OUTCOME)


def test_notes_on_a_person_show_on_all_their_cases(any_shift):
    shift = any_shift
    here, there = shift.post("ash", "red"), shift.post("ash", "red")
    add_case_note(shift.store, shift.mo, shift.case(here).id, " Pasted\0 text ")
    add_person_note(shift.store, shift.mo, shift.case(here).person_id, "Prefers texts")
    assert [note.text for note in shift.detail(here).notes] == ["Prefers texts", "Pasted text"]
    (note,) = shift.detail(there).notes
    with pytest.raises(ForbiddenError):
        delete_note(shift.store, shift.sam, note.id)
    delete_note(shift.store, shift.admin, note.id)
    assert shift.detail(there).notes == ()


@pytest.mark.parametrize(("text", "cause"), [("  ", "empty"), ("x" * 5001, "most is 5,000")])
def test_an_unusable_note_is_refused(shift, text, cause):
    with pytest.raises(CaseError, match=cause):
        add_case_note(shift.store, shift.mo, shift.case(shift.post("ash", "red")).id, text)


@pytest.mark.parametrize("case_id", [7, 10**30])
def test_a_case_that_does_not_exist(any_shift, case_id):
    with pytest.raises(NotFoundError):
        claim_case(any_shift.store, any_shift.mo, CaseVersion(case_id, 1))
