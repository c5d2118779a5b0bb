from dataclasses import replace

import pytest

from core.cases.actions import claim_case, close_amber_cases, resolve_case, snooze_case
from core.cases.decisions import undo, undoable
from core.cases.labels import label_message, label_reply
from core.errors import CaseChanged, CaseError
from core.threads.reading import get_thread
from db.tables.cases import DecisionRow
from db.tables.forum import MessageRow
from tests.support.forum import add
from tests.support.shift import OUTCOME


def label_of(shift, message_id):
    return next(row.triage for row in shift.rows(MessageRow) if row.id == message_id)


def test_a_correction_is_kept_beside_the_models_label_and_sets_the_level(any_shift):
    shift = any_shift
    post = shift.post("ash", "crisis")
    seen = shift.seen(post)
    for _ in range(2):
        label_message(shift.store, shift.mo, post, "red", seen)
    (decision,) = shift.rows(DecisionRow)
    assert (decision.label, decision.model_label, decision.origin) == ("red", "crisis", "moderator")
    assert (label_of(shift, post), shift.case(post).level) == ("red", "red")
    assert shift.trail(seen.case_id) == ["case.open", "case.label"]
    shift.score(post, "crisis")
    assert (label_of(shift, post), shift.case(post).level) == ("red", "red")


def test_green_closes_a_case_only_when_nothing_else_is_on_it(shift):
    first = shift.post("ash", "red")
    second = shift.post("ash", "crisis", first)
    label_message(shift.store, shift.mo, second, "green", shift.seen(first))
    assert (shift.case(first).level, shift.case(first).message_id) == ("red", first)
    label_message(shift.store, shift.mo, first, "green", shift.seen(first))
    assert (shift.queue(), shift.case(first).outcome) == ([], "Labelled green")


def test_raising_a_label_opens_or_raises_a_case_and_alerts(shift):
    missed, low = shift.post("ash", "green"), shift.post("bo", "amber")
    label_message(shift.store, shift.mo, missed, "red", shown="green")
    seen = shift.seen(low)
    for _ in range(2):
        label_message(shift.store, shift.mo, low, "crisis", seen)
    assert (shift.queue(), shift.alerts()) == (["bo", "ash"], ["open", "rise"])


def test_labelling_an_archive_opens_no_case(shift):
    old = shift.post("ash", "green", created_at=shift.later(days=-90), intake={"live": False})
    label_message(shift.store, shift.mo, old, "crisis")
    assert (label_of(shift, old), shift.queue()) == ("crisis", [])


@pytest.mark.parametrize("label", ["red", "crisis"])
def test_labelling_after_the_close_does_not_reopen(shift, label):
    post = shift.post("ash", "red")
    resolve_case(shift.store, shift.mo, shift.seen(post), OUTCOME)
    label_message(shift.store, shift.mo, post, label)
    shift.score(post, "red")
    assert shift.queue() == []


def test_a_label_and_a_close_in_one_step(shift):
    post = shift.post("ash", "red")
    resolve_case(shift.store, shift.mo, shift.seen(post), OUTCOME, label="crisis")
    assert (label_of(shift, post), shift.case(post).outcome) == ("crisis", OUTCOME)
    assert shift.alerts() == ["open"]


def test_a_label_for_what_is_no_longer_shown_is_refused(shift):
    post = shift.post("ash", "amber")
    shift.edit(post, "Graver words.", "crisis")
    for shown in ({"shown": "amber"}, {"revision": 0}):
        with pytest.raises(CaseChanged):
            label_message(shift.store, shift.mo, post, "green", **shown)
    with pytest.raises(CaseError, match="one of"):
        label_message(shift.store, shift.mo, post, "unread")


def test_a_colleagues_case_cannot_be_lowered_from_the_thread(shift):
    post = shift.post("ash", "red")
    claim_case(shift.store, shift.sam, shift.seen(post))
    with pytest.raises(CaseChanged, match="Sam holds"):
        label_message(shift.store, shift.mo, post, "green")
    label_message(shift.store, shift.mo, post, "crisis")
    assert (shift.case(post).level, shift.case(post).holder) == ("crisis", "Sam")


def test_a_harmful_reply_is_dismissed_only_from_its_case(shift):
    reply = shift.reply("troll", shift.post("ash"), "harmful")
    label_message(shift.store, shift.mo, reply, "green")
    assert shift.queue() == ["troll"]
    label_message(shift.store, shift.mo, reply, "green", shift.seen(reply))
    shift.score(reply, "green", reply="harmful")
    assert shift.queue() == []


def test_only_labels_for_a_messages_own_present_words_teach(shift):
    post = shift.post("ash", "crisis")
    reply = shift.reply("troll", post, "harmful")
    for message in (post, reply):
        label_message(shift.store, shift.mo, message, "crisis", shift.seen(message))
    assert shift.lessons() == ["crisis"]
    shift.edit(post, "Never mind.", "green")
    assert shift.lessons() == []


def test_a_reply_label_overrules_the_models(shift):
    post = shift.post("ash", "amber")
    reply = shift.reply("sly", post, "specific")
    label_reply(shift.store, shift.mo, reply, "harmful")
    assert (shift.queue(), shift.case(post).section) == (["sly"], "waiting")
    thread = get_thread(shift.store, shift.mo, shift.case(post).thread_id)
    assert [(each.reply, each.band) for each in thread.messages[1:]] == [("specific", "harmful")]
    with pytest.raises(CaseError):
        label_reply(shift.store, shift.mo, post, "generic")


def test_imported_labels_are_decisions_that_never_overrule_a_moderator(any_shift):
    shift = any_shift
    urgent, calm = (
        shift.post("ash", "green", label="crisis"),
        shift.post("bo", "red", label="green"),
    )
    assert shift.queue() == ["ash"]
    assert [row.origin for row in shift.rows(DecisionRow)] == ["imported"] * 2
    label_message(shift.store, shift.mo, urgent, "red")
    add(shift.store, shift.sent[urgent], replace(shift.sent[calm], label="amber"))
    assert (label_of(shift, urgent), label_of(shift, calm)) == ("red", "amber")


@pytest.mark.parametrize(
    "decide",
    [
        lambda shift, post: resolve_case(shift.store, shift.mo, shift.seen(post), OUTCOME, "red"),
        lambda shift, post: label_message(shift.store, shift.mo, post, "green", shift.seen(post)),
        lambda shift, post: label_message(shift.store, shift.mo, post, "crisis"),
        lambda shift, post: snooze_case(
            shift.store, shift.mo, shift.seen(post), shift.later(hours=1)
        ),
        lambda shift, post: close_amber_cases(shift.store, shift.mo, [shift.seen(post)], OUTCOME),
    ],
)
def test_undo_puts_everything_back(shift, decide):
    post = shift.post("ash", "amber")
    claim_case(shift.store, shift.mo, shift.seen(post))
    before = shift.detail(post)
    decide(shift, post)
    assert undoable(shift.store, shift.mo) and not undoable(shift.store, shift.sam)
    assert undo(shift.store, shift.mo) == before.row.id
    after = shift.detail(post)
    assert after == replace(before, row=replace(before.row, version=before.row.version + 2))
    assert (shift.rows(DecisionRow), label_of(shift, post)) == ([], "amber")
    with pytest.raises(CaseError, match="nothing to undo"):
        undo(shift.store, shift.mo)


def test_undo_restores_an_earlier_label(any_shift):
    shift = any_shift
    post = shift.post("ash", "crisis")
    label_message(shift.store, shift.sam, post, "red")
    label_message(shift.store, shift.mo, post, "green")
    undo(shift.store, shift.mo)
    (decision,) = shift.rows(DecisionRow)
    assert (decision.label, decision.account_id, shift.case(post).section) == (
        "red",
        shift.sam.id,
        "red",
    )


def test_undo_is_refused_once_the_case_has_moved_on(shift):
    post = shift.post("ash", "amber")
    label_message(shift.store, shift.mo, post, "red")
    shift.post("ash", "crisis", post)
    with pytest.raises(CaseChanged):
        undo(shift.store, shift.mo)
    assert shift.case(post).level == "crisis"


def test_undoing_a_label_closes_the_case_that_it_opened(shift):
    post = shift.post("ash", "green")
    label_message(shift.store, shift.mo, post, "crisis")
    undo(shift.store, shift.mo)
    assert (shift.queue(), label_of(shift, post)) == ([], "green")
    shift.post("ash", "red", post)
    assert (shift.case(post).reopened, shift.alerts()) == (False, ["open", "open"])


def test_undoing_green_uncovers_what_the_model_has_said_since(shift):
    post = shift.post("ash", "green")
    label_message(shift.store, shift.mo, post, "green")
    shift.score(post, "crisis")
    assert shift.queue() == []
    undo(shift.store, shift.mo)
    assert shift.queue() == ["ash"]
