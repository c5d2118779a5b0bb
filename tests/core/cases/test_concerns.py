"""What a case is about, and what follows from that: its place, its section and its protocol."""

import pytest

from core.accounts.access import COMMAND_LINE
from core.cases.actions import open_case, resolve_case
from core.cases.alerts.outbox import escalate_overdue
from core.cases.labels import label_message
from core.cases.queue import count_cases
from core.cases.settings import Guidance
from core.cases.views import QueueSection
from core.cases.watch_phrases import WatchPhrases
from db.settings import write_setting
from db.tables.cases import CaseRow, FlagRow
from tests.support.forum import erase_regardless
from tests.support.shift import OUTCOME

IMMINENT = {"marks": ("imminent",), "concerns": ("suicide",)}
ABUSE = {"concerns": ("abuse",)}
DETAIL = {"marks": ("detail",)}
PHONE = "My number is 07700 900456."


def harmful(*harms, **score):
    return {"reply": "harmful", "harms": harms, **score}


def content(shift):
    return shift.queue(section=QueueSection.CONTENT)


def protocols(shift, message):
    return [protocol.title for protocol in shift.detail(message).protocols]


def test_an_imminent_crisis_leads_a_nights_backlog_but_starves_nobody(any_shift):
    shift = any_shift
    shift.post("a day ago", "crisis")
    shift.wait(hours=9)
    shift.post("last evening", "crisis")
    shift.wait(hours=16)
    shift.post("now", "crisis", score=IMMINENT)
    shift.post("just now", "crisis", score=IMMINENT)
    assert shift.queue() == ["a day ago", "now", "just now", "last evening"]


def test_imminence_outlasts_an_edit_and_ends_with_the_case(shift):
    shift.post("earlier", "crisis")
    post = shift.post("ash", "crisis")
    shift.score(post, "crisis", rescore=True, **IMMINENT)
    shift.edit(post, "Never mind.", "green")
    shift.post("ash", "crisis", post)
    case = shift.case(post)
    assert shift.queue() == ["ash", "earlier"]
    assert (case.message_id, case.concerns) == (post, ("Suicidal thoughts",))
    resolve_case(shift.store, shift.mo, case.seen, OUTCOME)
    shift.post("ash", "crisis", post, score=ABUSE)
    assert (shift.case(post).imminent, shift.case(post).concerns) == (False, ("Abuse disclosed",))


def test_every_case_has_a_concern_and_the_queue_filters_by_it(any_shift):
    shift = any_shift
    shift.configure(WatchPhrases(crisis=("blue door",)))
    both = shift.post("both", "red", score=ABUSE)
    shift.post("both", "crisis", both, score=IMMINENT)
    phrase = shift.post("phrase", body="The blue door.", score={"concerns_if_urgent": ("abuse",)})
    unread, amber, by_hand = shift.post("u", "unread"), shift.post("a", "amber"), shift.post("h")
    open_case(shift.store, shift.mo, by_hand, "red")
    assert [shift.case(each).concerns for each in (both, phrase, unread, amber, by_hand)] == [
        ("Suicidal thoughts", "Abuse disclosed"),
        ("Abuse disclosed",),
        ("Needs reading",),
        ("Distress",),
        ("Concern not specified",),
    ]
    assert shift.queue(concerns=("abuse",)) == ["both", "phrase"]
    assert shift.queue(concerns=("suicide", "unread")) == ["both", "u"]
    assert count_cases(shift.store, shift.mo, concerns=("suicide",)).queue == 1


def test_the_protocol_follows_the_concern_and_a_teams_own_comes_first(shift):
    abuse, suicide = (
        shift.post("a", "crisis", score=ABUSE),
        shift.post("s", "crisis", score=IMMINENT),
    )
    assert protocols(shift, abuse) == ["Abuse protocol", "Crisis protocol"]
    assert protocols(shift, suicide) == ["Suicide protocol", "Crisis protocol"]
    assert protocols(shift, shift.post("d", score=DETAIL)) == ["Content protocol"]
    with shift.store.write() as session:  # as a release without concerns stored it
        write_setting(session, Guidance.key, {"crisis_protocol": "Ring the duty lead."})
    steps = [protocol.steps for protocol in shift.detail(abuse).protocols]
    assert steps == ["Ring the duty lead.", Guidance().abuse_protocol]


@pytest.mark.parametrize(
    ("score", "section"),
    [
        (harmful("hostile"), "content"),
        (harmful("hostile", "encourages"), "crisis"),
        (harmful("hostile", reasons=("private_contact",)), "crisis"),
        (harmful("method", **DETAIL), "crisis"),
        (harmful("predatory"), "crisis"),
        (harmful("bad_advice"), "crisis"),
        (harmful(), "crisis"),
    ],
)
def test_only_a_reply_that_is_nothing_but_hostile_waits(shift, score, section):
    post = shift.post("ash", "crisis")
    reply = shift.post("sly", to=post, score=score)
    assert shift.case(reply).section == section
    assert len(shift.alerts()) == (1 if section == "content" else 2)
    assert reply in [message.message_id for message in shift.detail(post).flagged]


def test_a_hostile_reply_is_urgent_if_its_writer_is_or_if_it_proves_worse(shift):
    post = shift.post("ash")
    furious = shift.post("furious", "red", post, score=harmful("hostile"))
    rude = shift.post("rude", to=post, score=harmful("hostile"))
    assert (shift.case(furious).section, shift.case(rude).section) == ("red", "content")
    shift.score(rude, "green", **harmful("encourages"))
    assert (shift.queue(), content(shift)) == (["furious", "rude"], [])


def test_content_has_a_deadline_that_no_reply_meets_and_sends_no_alert(any_shift):
    shift = any_shift
    post = shift.post("phone", body=PHONE)
    shift.reply("kind", post)
    shift.post("detail", score=DETAIL)
    shift.post("helpline", body="Samaritans are on 116 123, and Papyrus on 0800 068 4141.")
    shift.post("staff", body="We are at 12 Quill Street.", author_role="moderator")
    assert (shift.queue(), content(shift)) == ([], ["phone", "detail"])
    assert shift.case(post).reasons == ("Gives a phone number",)
    shift.wait(hours=4)
    with shift.store.write() as session:
        escalate_overdue(session)
    assert shift.queue() == content(shift) == ["phone", "detail"]
    assert (shift.case(post).overdue, shift.alerts()) == (True, [])


def test_content_hides_no_distress_and_distress_no_content(shift):
    urgent, amber = shift.post("red", "red", body=PHONE), shift.post("amber", "amber", body=PHONE)
    shift.reply("kind", amber)
    raised = shift.post("raised", score=DETAIL)
    label_message(shift.store, shift.mo, raised, "crisis", shift.seen(raised))
    assert (shift.queue(), content(shift)) == (["raised", "red"], ["amber"])
    assert "Needs editing" in shift.case(urgent).concerns
    for left in (["red", "amber"], ["amber"]):
        label_message(shift.store, shift.mo, urgent, "green", shift.seen(urgent))
        assert sorted(content(shift), reverse=True) == left


def test_a_checked_post_comes_back_only_if_an_edit_leaves_something_to_check(shift):
    post = shift.post("ash", body=PHONE)
    resolve_case(shift.store, shift.mo, shift.seen(post), OUTCOME)
    shift.score(post, "green", rescore=True)
    shift.edit(post, "My number is gone.", "green")
    assert content(shift) == []
    shift.edit(post, f"Again: {PHONE}", "green")
    assert content(shift) == ["ash"]


def test_erasure_removes_what_a_members_cases_were_about(any_shift):
    shift = any_shift
    shift.post("ash", "crisis", score=IMMINENT)
    erase_regardless(shift.store, COMMAND_LINE, "ash")
    rows = [*shift.rows(CaseRow), *shift.rows(FlagRow)]
    assert [(row.concerns, row.imminent) for row in rows] == [([], False)] * 2
