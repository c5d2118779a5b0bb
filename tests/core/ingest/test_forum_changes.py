"""Posts that are moved, relinked, restored or published, and members who are renamed."""

from dataclasses import replace

import pytest

from core.cases.actions import resolve_case
from core.cases.notes import add_person_note, watch_person
from core.ingest.authors import rename_member
from core.ingest.forgetting.erasure import erase_author
from core.message import HELD_KIND, Message
from core.threads.reading import get_thread
from db.tables.cases import CaseRow, State
from db.tables.forum import FormerNameRow, MessageRow, PersonRow, ThreadRow
from tests.support.exports import column
from tests.support.forum import add, take_in
from tests.support.shift import OUTCOME

SPLIT_OFF = {"thread_id": "split", "parent_id": None}


def resend(shift, message_id, **changes):
    add(shift.store, replace(shift.sent[message_id], **changes))


def test_a_moved_post_takes_its_case_to_the_new_thread(any_shift):
    shift = any_shift
    old, new = shift.post("bo"), shift.post("cy")
    post = shift.post("ash", "crisis", old, url="https://example.org/t/0/2")
    case = shift.case(post)
    there = {"thread_id": "m1", "parent_id": None, "community": "night", "opens": False}
    resend(shift, post, url="https://example.org/t/1/2", **there)
    shift.score(post, "crisis")

    detail = shift.detail(post)
    assert (detail.row.id, detail.row.community) == (case.id, "night")
    assert (detail.url, shift.queue()) == ("https://example.org/t/1/2", ["ash"])
    threads = [
        (row.first_message_id, row.message_count, row.triage) for row in shift.rows(ThreadRow)
    ]
    assert threads == [(old, 1, "green"), (new, 2, "crisis")]


def test_a_resolved_case_stays_resolved_when_its_only_post_starts_a_new_thread(any_shift):
    shift = any_shift
    post = shift.post("ash", "crisis")
    resolve_case(shift.store, shift.mo, shift.seen(post), OUTCOME)
    resend(shift, post, thread_id="split")
    shift.score(post, "crisis")
    assert [row.external_id for row in shift.rows(ThreadRow)] == ["split"]
    assert (shift.queue(), len(shift.rows(CaseRow))) == ([], 1)


def two_flagged_posts(shift, second_label):
    opening = shift.post("ash", "amber")
    return opening, shift.post("ash", second_label, opening)


@pytest.mark.parametrize("resolved", [False, True])
def test_moving_some_of_a_cases_posts_opens_no_second_case(any_shift, resolved):
    shift = any_shift
    opening, moved = two_flagged_posts(shift, "crisis")
    if resolved:
        resolve_case(shift.store, shift.mo, shift.seen(opening), OUTCOME)
    alerts = shift.alerts()
    resend(shift, moved, **SPLIT_OFF)
    shift.score(moved, "crisis")

    assert (len(shift.rows(CaseRow)), shift.alerts()) == (1, alerts)
    assert shift.queue() == ([] if resolved else ["ash"])
    assert {each.message_id for each in shift.detail(opening).flagged} == {opening, moved}


def test_a_moved_post_that_turns_graver_raises_the_case_that_it_is_on(shift):
    opening, moved = two_flagged_posts(shift, "amber")
    resend(shift, moved, **SPLIT_OFF)
    resend(shift, moved, **SPLIT_OFF, body="Worse.", edited_at=shift.now)
    shift.score(moved, "crisis")
    assert (len(shift.rows(CaseRow)), shift.case(opening).level) == (1, "crisis")
    assert len(shift.alerts()) == 1


def test_a_reply_in_the_old_thread_does_not_answer_a_post_that_has_left_it(shift):
    opening, moved = two_flagged_posts(shift, "amber")
    resend(shift, moved, **SPLIT_OFF)
    shift.score(moved, "amber")
    shift.reply("bo", opening)
    assert [case.state for case in shift.rows(CaseRow)] == [State.OPEN]


def test_an_older_copy_moves_nothing_back(shift):
    post = shift.post("ash", edited_at=shift.later(minutes=-2))
    resend(shift, post, thread_id="split", edited_at=shift.now)
    resend(shift, post)
    assert column(shift.store, "thread_id") == {"m0": "split"}


@pytest.mark.parametrize("wrote_under_it_first", [False, True])
@pytest.mark.parametrize("told", [False, True])
def test_a_renamed_member_keeps_their_case_and_notes(any_shift, wrote_under_it_first, told):
    shift = any_shift
    post = shift.post("marigold", "crisis")
    shift.reply("bo", post, body="Hold on, marigold.")
    case = shift.case(post)
    add_person_note(shift.store, shift.mo, case.person_id, "Prefers email.")
    watch_person(shift.store, shift.mo, case.person_id)
    if wrote_under_it_first:
        shift.post("rowan", "red", post)
    if told:
        with shift.store.write() as session:
            rename_member(session, 1, "marigold", "rowan")
    else:
        resend(shift, post, author="rowan")
    resend(shift, post)  # an old copy

    detail = shift.detail(post)
    assert (shift.queue(), detail.row.level, detail.watched) == (["rowan"], "crisis", True)
    assert [note.text for note in detail.notes] == ["Prefers email."]
    assert {row.name for row in shift.rows(PersonRow)} - {None} == {"rowan", "bo"}
    masked = get_thread(shift.store, shift.team.researcher, case.thread_id).messages[1].body
    assert masked.startswith("Hold on")
    assert "marigold" not in masked
    erase_author(shift.store, shift.admin, "rowan", despite_urgent_case=True)
    assert shift.rows(FormerNameRow) == []


def test_a_post_given_to_another_member_leaves_the_rest_alone(shift):
    post = shift.post("ash", "crisis")
    shift.post("ash"), shift.post("bo")
    resend(shift, post, author="bo")
    assert column(shift.store, "author") == {"m0": "bo", "m1": "ash", "m2": "bo"}
    assert shift.queue() == ["bo"]


@pytest.mark.parametrize("live", [False, True])
def test_a_restored_post_returns_and_can_be_edited(any_shift, live):
    shift = any_shift
    sent = shift.sent[shift.post("ash")]
    for copy in (Message(sent.id, deleted=True), sent, replace(sent, body="Edited.")):
        add(shift.store, copy, live=live)
        assert column(shift.store, "body") == {"m0": copy.body}


@pytest.mark.parametrize("news_comes_first", [False, True])
@pytest.mark.parametrize("author", ["ash", None])
def test_a_held_post_becomes_the_published_one(any_shift, news_comes_first, author):
    shift = any_shift
    held = shift.post(author, "crisis", id="7", kind=HELD_KIND, held=True, thread_id=None)
    case, approved = shift.case(held), replace(shift.sent[held], held=False)
    shift.wait(minutes=5)
    published = replace(approved, kind="", author="ash", thread_id="topic", created_at=shift.now)
    for copy in (approved, published) if news_comes_first else (published, approved):
        assert take_in(shift.store, copy).new == 0
    take_in(shift.store, shift.sent[held])  # a late repeat

    [message] = shift.rows(MessageRow)
    assert (message.kind, message.held, shift.case(held).id) == ("", False, case.id)
    assert column(shift.store, "thread_id") == {"7": "topic"}
    assert shift.queue() == ["ash"]
