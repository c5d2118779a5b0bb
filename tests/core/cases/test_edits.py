from dataclasses import replace

import pytest

from core.cases.actions import claim_case, reopen_case, resolve_case
from core.cases.alerts.delivery import AlertSender
from core.cases.decisions import undo
from core.cases.events import drop_unneeded_wordings
from core.cases.handover import offer_handover
from core.cases.holds import hold_times
from core.cases.labels import label_message
from core.cases.notes import (
    add_case_note,
    add_person_note,
    escalate_case,
    list_notices,
    watch_person,
)
from core.ingest.forgetting.erasure import erase_author
from db.cases import wordings
from db.tables.cases import DecisionRow, HandoverRow, KeptWordingRow, NoteRow
from db.tables.forum import MessageRow, ThreadRow
from tests.support.exports import column
from tests.support.forum import add
from tests.support.shift import OUTCOME

FLAGGED = {"body": "Hello. The flagged words.", "score": {"highlights": (("body", 7, 25),)}}


def kept(shift, message_id):
    return [wording.body for wording in shift.detail(message_id).flagged[0].earlier_wordings]


def left_after_an_hour(shift):
    shift.wait(minutes=61)
    drop_unneeded_wordings(shift.store)
    return shift.rows(KeptWordingRow)


@pytest.mark.parametrize("change", ["edited", "deleted"])
def test_a_change_lowers_nothing_tells_the_holder_and_keeps_the_wording(any_shift, change):
    shift = any_shift
    post = shift.post("ash", "red", **FLAGGED)
    claim_case(shift.store, shift.mo, shift.seen(post))
    shift.edit(post, "Never mind.", "green") if change == "edited" else shift.delete(post)

    case = shift.case(post)
    assert (case.level, case.preview) == ("red", "The flagged words.")
    assert case.reasons == (f"{change.capitalize()} since",)
    assert kept(shift, post) == [FLAGGED["body"]]
    assert change in list_notices(shift.store, shift.mo)[0].text
    resolve_case(shift.store, shift.mo, case.seen, OUTCOME)
    assert kept(shift, post) == []
    assert "flagged words" not in shift.case(post).preview
    assert left_after_an_hour(shift) == []


@pytest.mark.parametrize("decision", ["resolve", "green", "amber"])
def test_undo_brings_the_kept_words_back(any_shift, decision):
    shift = any_shift
    post = shift.post("ash", "red", **FLAGGED)
    shift.delete(post)
    if decision == "resolve":
        resolve_case(shift.store, shift.mo, shift.seen(post), OUTCOME)
    else:
        label_message(shift.store, shift.mo, post, decision, shift.seen(post))
    shift.wait(minutes=59)
    drop_unneeded_wordings(shift.store)
    undo(shift.store, shift.mo)
    assert len(left_after_an_hour(shift)) == 1
    assert kept(shift, post) == [FLAGGED["body"]]


def test_a_case_that_is_reopened_within_the_hour_has_the_words_deleted_meanwhile(shift):
    post = shift.post("ash", "red", **FLAGGED)
    resolve_case(shift.store, shift.mo, shift.seen(post), OUTCOME)
    shift.delete(post)
    reopen_case(shift.store, shift.mo, shift.seen(post))
    assert kept(shift, post) == [FLAGGED["body"]]


def test_words_that_no_model_could_read_are_kept_for_a_person_to_read(shift):
    post = shift.post("ash", "unread", body="Je n'en peux plus.")
    shift.delete(post)
    assert kept(shift, post) == ["Je n'en peux plus."]


@pytest.mark.parametrize(("label", "meanwhile"), [("green", None), ("amber", None), ("red", "red")])
def test_a_persons_label_does_not_vouch_for_words_that_are_not_scored_yet(shift, label, meanwhile):
    post = shift.post("ash", "green")
    label_message(shift.store, shift.mo, post, label)
    shift.edit(post, "Other words.")
    [message], [thread] = shift.rows(MessageRow), shift.rows(ThreadRow)
    assert (message.triage, thread.triage) == (meanwhile, meanwhile)
    assert column(shift.store, "triage") == {"m0": meanwhile or "unread"}


def test_a_deletion_stops_no_alert(shift):
    scored = shift.post("bo", "crisis")
    shift.delete(scored)
    shift.wait(minutes=15)
    AlertSender(shift.store).deliver_due()
    assert (shift.queue(section="crisis"), shift.alerts()) == (["bo"], ["open", "overdue"])
    assert [kept.body for kept in shift.rows(KeptWordingRow)] == [shift.sent[scored].body]


def test_every_flagged_wording_is_kept_and_no_calm_one(shift):
    post = shift.post("ash", "red", body="First.")
    for body, label in [("Calm.", "green"), ("Worse.", "crisis")]:
        shift.edit(post, body, label)
    shift.delete(post)
    assert kept(shift, post) == ["Worse.", "First."]


def test_nothing_is_kept_for_amber_or_closed_red_cases(shift):
    amber, closed = shift.post("ash", "amber"), shift.post("bo", "red")
    resolve_case(shift.store, shift.mo, shift.seen(closed), OUTCOME)
    shift.wait(minutes=61)
    shift.delete(amber)
    shift.delete(closed)
    assert shift.rows(KeptWordingRow) == []
    assert "deleted" in list_notices(shift.store, shift.mo)[0].text


def test_the_wording_goes_when_the_case_is_lowered_to_amber(shift):
    post = shift.post("ash", "red")
    shift.delete(post)
    label_message(shift.store, shift.mo, post, "amber", shift.seen(post))
    assert (shift.case(post).level, kept(shift, post), shift.rows(DecisionRow)) == ("amber", [], [])
    assert left_after_an_hour(shift) == []


def test_a_label_given_while_the_flagged_wording_is_on_show_teaches_nothing_false(shift):
    post = shift.post("ash", "crisis")
    shift.edit(post, "Never mind.", "green")
    label_message(shift.store, shift.mo, post, "crisis", shift.seen(post))
    assert shift.lessons() == []
    assert shift.case(post).level == "crisis"


def test_deleting_another_message_after_an_urgent_one_tells_the_holder(shift):
    calm = shift.post("ash", "green")
    claim_case(shift.store, shift.mo, shift.seen(shift.post("ash", "crisis", calm)))
    shift.delete(calm)
    assert "deleted" in list_notices(shift.store, shift.mo)[0].text
    assert shift.rows(KeptWordingRow) == []


def test_a_green_label_does_not_cover_a_later_graver_edit(shift):
    post = shift.post("ash", "crisis")
    label_message(shift.store, shift.mo, post, "green")
    shift.edit(post, "Graver words.", "crisis")
    assert (shift.queue(), shift.rows(DecisionRow)) == (["ash"], [])
    assert shift.detail(post).flagged[0].triage_human is None


def test_nor_does_it_on_a_message_too_old_for_a_case(any_shift):
    shift, archive = any_shift, {"live": False}
    post = shift.post("ash", "green", created_at=shift.later(days=-30), intake=archive)
    label_message(shift.store, shift.mo, post, "green")
    edit = replace(shift.sent[post], body="Graver words.", edited_at=shift.later(days=-29))
    add(shift.store, edit, **archive)
    shift.score(post, "crisis")
    assert (list(column(shift.store, "triage").values()), shift.queue()) == (["crisis"], [])


def test_a_calm_edit_does_not_reopen_a_confirmed_crisis(shift):
    post = shift.post("ash", "crisis")
    resolve_case(shift.store, shift.mo, shift.seen(post), OUTCOME, "crisis")
    shift.edit(post, "I am safe now.", "green")
    assert shift.queue() == []


def test_erasure_removes_the_words_and_keeps_the_record(any_shift):
    shift, store = any_shift, any_shift.store
    theirs, others = shift.post("Ash", "crisis"), shift.post("bo", "crisis")
    for post in (theirs, others):
        case = shift.case(post)
        escalate_case(store, shift.mo, case.seen, "Their sister", "She went round")
        add_case_note(store, shift.mo, case.id, "A note")
        add_person_note(store, shift.mo, case.person_id, "Another")
        watch_person(store, shift.mo, case.person_id)
        shift.delete(post)
    offer_handover(store, shift.mo, "Keep an eye on ash.")
    offer_handover(store, shift.sam, "The dashboard was quiet.")
    untouched = shift.detail(others)
    erase_author(store, shift.admin, "Ash", despite_urgent_case=True)

    detail = shift.detail(theirs)
    assert (detail.row.level, detail.notes, detail.watched, kept(shift, theirs)) == (
        "crisis",
        (),
        False,
        [],
    )
    assert [(each.told, each.result) for each in detail.escalations] == [("(erased)", "")]
    assert [row.note for row in shift.rows(HandoverRow)] == [
        "Keep an eye on (erased).",
        "The dashboard was quiet.",
    ]
    assert shift.detail(others) == untouched


def test_retention_spares_notes_that_an_urgent_case_needs(any_shift):
    shift = any_shift
    for person, label in [("ash", "crisis"), ("bo", "amber")]:
        add_case_note(shift.store, shift.mo, shift.case(shift.post(person, label)).id, person)
    with shift.store.write() as session:
        wordings.erase_notes_before(session, shift.later(seconds=1), hold_times(session))
    assert [note.text for note in shift.rows(NoteRow)] == ["ash"]


def test_a_held_post_is_marked_until_it_is_published(any_shift):
    shift = any_shift
    post = shift.post("ash", "crisis", held=True)
    assert shift.detail(post).flagged[0].held
    add(shift.store, replace(shift.sent[post], held=False))
    assert not shift.detail(post).flagged[0].held
