from datetime import timedelta

import pytest

from core.cases.actions import claim_case, close_amber_cases, open_case, resolve_case, snooze_case
from core.cases.detail import get_case
from core.cases.labels import label_message
from core.cases.notes import (
    add_case_note,
    dismiss_notices,
    list_notices,
    unwatch_person,
    watch_person,
)
from core.cases.views import QueueSection
from db.tables.cases import CaseRow
from db.tables.forum import MessageRow
from tests.support.shift import OUTCOME


@pytest.mark.parametrize(
    ("label", "section", "minutes"),
    [
        ("crisis", "crisis", 15),
        ("red", "red", 60),
        ("unread", "unread", 120),
        ("amber", "waiting", 720),
    ],
)
def test_each_level_has_a_section_and_a_deadline_from_arrival(shift, label, section, minutes):
    message = shift.post("ash", None, created_at=shift.later(minutes=-10))
    arrival = shift.now
    shift.wait(minutes=3)
    shift.score(message, label)
    case = shift.case(message)
    assert (case.section, case.deadline) == (section, arrival + timedelta(minutes=minutes))


def test_green_and_archived_messages_open_nothing(shift):
    shift.post("ash", "green")
    shift.post("bo", "crisis", created_at=shift.later(days=-30), intake={"live": False})
    assert shift.rows(CaseRow) == []


def test_follow_ups_are_one_case_at_their_highest_level(any_shift):
    shift = any_shift
    first = shift.post("ash", "amber")
    worst = shift.post("ash", "crisis", first)
    for label in ("red", "green", "amber", "unread"):
        shift.post("ash", label, first)
    case = shift.case(first)
    assert shift.queue() == ["ash"]
    assert (case.level, case.message_id, case.flagged_messages) == ("crisis", worst, 5)


def test_an_unread_message_takes_its_writers_case_into_the_queue(shift):
    first = shift.post("ash", "amber")
    shift.post("ash", "unread", first)
    assert shift.queue(section=QueueSection.UNREAD) == ["ash"]
    assert shift.case(first).reasons == ("Not in English",)


def test_scoring_the_same_again_changes_nothing(shift):
    message = shift.post("ash", "crisis")
    before = shift.case(message)
    shift.score(message, "crisis")
    assert shift.case(message) == before
    assert shift.alerts() == ["open"]


def test_a_rescore_raises_a_case_but_never_lowers_it_or_alerts(shift):
    message = shift.post("ash", "amber")
    shift.score(message, "crisis", rescore=True)
    shift.score(message, "green", rescore=True)
    assert shift.case(message).section == "crisis"
    assert shift.alerts() == []


def test_a_rescore_opens_cases_only_for_recent_messages(shift):
    old = shift.post("ash", "green")
    shift.wait(days=8)
    recent = shift.post("bo", "green")
    for message in (old, recent):
        shift.score(message, "crisis", rescore=True)
    assert shift.queue() == ["bo"]


def test_a_rescore_reopens_only_for_an_urgency_that_nobody_saw(shift):
    red, amber = shift.post("ash", "red"), shift.post("bo", "amber")
    resolve_case(shift.store, shift.mo, shift.seen(red), OUTCOME)
    close_amber_cases(shift.store, shift.mo, [shift.seen(amber)], OUTCOME)
    for message in (red, amber):
        shift.score(message, "crisis", rescore=True)
    assert shift.queue() == ["bo"]


def test_a_new_urgent_message_reopens_and_tells_the_last_holder(any_shift):
    shift = any_shift
    first = shift.post("ash", "crisis")
    resolve_case(shift.store, shift.mo, shift.seen(first), OUTCOME)
    shift.wait(hours=2)
    shift.post("ash", "red", first)
    case = shift.case(first)
    assert (case.level, case.reopened, case.outcome, case.holder) == ("red", True, None, None)
    assert case.deadline == shift.later(hours=1)
    (notice,) = list_notices(shift.store, shift.mo)
    assert notice.text == f"Case {case.id} has reopened with an urgent message."
    dismiss_notices(shift.store, shift.sam, [notice.id])
    assert list_notices(shift.store, shift.mo) == (notice,)
    dismiss_notices(shift.store, shift.mo, [notice.id])
    assert list_notices(shift.store, shift.mo) == ()


def test_an_urgent_message_cancels_a_snooze_and_an_amber_one_does_not(shift):
    first = shift.post("ash", "red")
    snooze_case(shift.store, shift.mo, shift.seen(first), shift.later(hours=3))
    shift.post("ash", "amber", first)
    assert shift.queue() == []
    shift.post("ash", "red", first)
    assert shift.queue() == ["ash"]
    assert len(list_notices(shift.store, shift.mo)) == 1


@pytest.mark.parametrize(
    ("victim", "level"), [("green", "red"), ("red", "red"), ("crisis", "crisis")]
)
def test_a_harmful_reply_is_red_and_crisis_when_it_answers_one(shift, victim, level):
    post = shift.post("ash", victim)
    reply = shift.reply("troll", post, "harmful")
    assert (shift.case(reply).level, shift.case(reply).reasons) == (level, ("Harmful reply",))
    if victim == "green":
        assert shift.case(post) is None
    else:
        theirs = shift.detail(post)
        assert [(each.message_id, each.cause) for each in theirs.flagged][1:] == [(reply, "harmed")]
        assert (theirs.row.level, theirs.row.message_id) == (victim, post)
        assert "Received a harmful reply" in theirs.row.reasons


def test_a_harmful_reply_rises_when_its_target_turns_out_to_be_in_crisis(any_shift):
    shift = any_shift
    post = shift.post("ash", "green")
    reply = shift.reply("troll", post, "harmful")
    shift.post("ash", "crisis", reply)
    assert shift.case(reply).level == "crisis"
    assert reply in [each.message_id for each in shift.detail(post).flagged]


def test_a_harmful_reply_reopens_a_resolved_crisis(shift):
    post = shift.post("ash", "crisis")
    resolve_case(shift.store, shift.mo, shift.seen(post), OUTCOME)
    shift.reply("troll", post, "harmful")
    assert sorted(shift.queue(section=QueueSection.CRISIS)) == ["ash", "troll"]


def test_harm_to_a_commenter_is_not_laid_on_the_threads_author(shift):
    post = shift.post("ash", "crisis")
    reply = shift.reply("troll", shift.reply("bo", post), "harmful")
    assert shift.case(reply).level == "red"
    assert len(shift.detail(post).flagged) == 1


def test_three_people_at_red_flag_their_thread(any_shift):
    shift = any_shift
    post = shift.post("ash", "crisis")
    shift.post("ash", "red", post)
    shift.post("bo", "red", post)
    shift.post("cy", "amber", post)
    assert not shift.case(post).thread_flagged
    third = shift.post("di", "red", post)
    assert shift.case(post).thread_flagged
    label_message(shift.store, shift.mo, third, "green")
    assert not shift.case(post).thread_flagged


def test_a_case_can_be_opened_on_any_message(shift):
    old = shift.post("ash", "green", created_at=shift.later(days=-400), intake={"live": False})
    seen = open_case(shift.store, shift.mo, old)
    assert open_case(shift.store, shift.mo, old) == seen
    shift.reply("bo", old)
    assert shift.queue(section=QueueSection.AMBER) == ["ash"]
    open_case(shift.store, shift.mo, old, "crisis")
    assert (shift.case(old).level, shift.case(old).reasons) == (
        "crisis",
        ("Opened by a moderator",),
    )


def test_a_watched_persons_new_messages_go_straight_to_the_queue(shift):
    earlier = shift.post("ash", "green")
    (message,) = shift.rows(MessageRow)
    watch_person(shift.store, shift.mo, message.person_id)
    shift.score(earlier, "green")
    assert shift.queue() == []
    later = shift.post("ash", "green")
    assert shift.queue() == ["ash"]
    assert shift.detail(later).watched
    unwatch_person(shift.store, shift.mo, message.person_id)
    assert shift.case(shift.post("ash", "green")) is None


def test_cases_follow_their_messages_when_a_late_parent_joins_two_threads(any_shift):
    shift = any_shift
    root = shift.post("ash", "amber", id="root", thread_id=None)
    stray = shift.post("ash", "crisis", thread_id=None, parent_id="late")
    other = shift.post("bo", "red", thread_id=None, parent_id="late")
    stray_case, other_case = shift.case(stray), shift.case(other)
    claim_case(shift.store, shift.sam, stray_case.seen)
    add_case_note(shift.store, shift.sam, stray_case.id, "Replied.")
    shift.post("cy", "green", id="late", thread_id=None, parent_id="root")

    joined = shift.detail(root)
    assert shift.queue() == ["ash", "bo"]
    assert (joined.row.level, joined.row.holder, joined.row.deadline) == (
        "crisis",
        "Sam",
        stray_case.deadline,
    )
    assert [note.text for note in joined.notes] == ["Replied."]
    assert get_case(shift.store, shift.mo, stray_case.id) == joined
    assert (shift.case(other).id, shift.case(other).thread_id) == (
        other_case.id,
        joined.row.thread_id,
    )
