from datetime import timedelta
from itertools import permutations

import pytest

from core.cases.actions import resolve_case
from core.cases.children.actions import change_child_safety, correct_age
from core.cases.children.ages import ChildSafetySettings
from core.cases.labels import label_message, label_reply
from core.errors import InvalidInputError
from core.ingest.authors import rename_member
from core.ingest.forgetting.erasure import erase_author, plan_erasure
from core.ingest.forgetting.removal import forget_messages
from core.members.looks import list_looks, refresh_signs
from core.members.page import find_members, get_member
from db.sources.imports import remove_messages
from db.tables.cases import CaseRow
from db.tables.children import AgeCorrectionRow, InvitationRow, StatedAgeRow
from db.tables.forum import EXPIRED
from tests.support.forum import erase_regardless
from tests.support.shift import OUTCOME

FOURTEEN = "I'm 14 and lonely."
SNAP, DMS = "Add me on snap.", "That sounds so hard. My DMs are open."


def causes(shift, message_id):
    detail = shift.detail(message_id)
    return detail and [each.cause for each in detail.flagged if not each.handled]


def member(shift, name):
    [found] = find_members(shift.store, shift.mo, name)
    return get_member(shift.store, shift.mo, found.id)


def age(shift, name):
    known = member(shift, name).child_safety.age
    return known and known.now


def correct(shift, name, years):
    shift.wait(seconds=1)
    correct_age(shift.store, shift.mo, member(shift, name).profile.id, years)


def mark(shift, **values):
    change_child_safety(shift.store, shift.admin, ChildSafetySettings(), values)


def listed(shift, kind):
    refresh_signs(shift.store)
    [section] = [s for s in list_looks(shift.store, shift.mo).sections if s.kind == kind]
    return [(row.name, row.why) for [row] in section.entries]


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_an_approach_is_found_whichever_message_is_scored_first(shift, order):
    intro = shift.post("pip", None, body="Hello, I'm 14.")
    post = shift.post("pip", None)
    reply = shift.post("rook", None, post, body=DMS)
    scores = [(intro, "green", {}), (post, "amber", {}), (reply, "green", {"reply": "specific"})]
    for message_id, label, fields in (scores[at] for at in order):
        shift.score(message_id, label, **fields)
    assert (shift.case(reply).level, causes(shift, reply)) == ("red", ["approach"])
    assert causes(shift, post) == ["triage", "approached"]
    assert (shift.queue(), shift.alerts()) == (["rook", "pip"], ["open"])


def test_between_adults_an_invitation_is_harmless(shift):
    for body in ("I'm 34 and lonely.", "I'm lonely.", "My son is 14, and I'm 14 days clean."):
        reply = shift.reply("rook", shift.post(f"ann{len(body)}", "amber", body=body), body=DMS)
        assert shift.case(reply) is None


def test_the_models_marks_count_too(shift):
    post = shift.post("pip", score={"marks": ("minor",)})
    reply = shift.post("rook", "green", post, score={"reply": "harmful", "harms": ("predatory",)})
    assert (causes(shift, reply), age(shift, "pip")) == (["approach"], "under 18")
    assert shift.alerts() == ["open"]


def test_an_approach_never_counts_as_an_answer(any_shift):
    shift = any_shift
    post = shift.post("pip", "amber", body=FOURTEEN)
    reply = shift.reply("rook", post, body="I'll pick you up from school.")
    label_reply(shift.store, shift.mo, reply, "specific")
    assert "No helpful reply yet" in shift.case(post).rank_reasons
    shift.reply("wren", post)
    assert shift.case(post).section == "amber"  # someone must still see to the child


def test_an_approach_to_a_child_in_crisis_is_a_crisis(shift):
    reply = shift.reply("rook", shift.post("pip", "crisis", body=FOURTEEN), body=SNAP)
    assert shift.case(reply).level == "crisis"


@pytest.mark.parametrize("setting", [{"communities": ["Harbour"]}, {"forums": ["forum"]}])
def test_marking_a_place_finds_earlier_approaches(shift, setting):
    old = shift.reply("rook", shift.post("moth"), body=DMS)
    shift.wait(days=31)
    reply = shift.reply("rook", shift.post("pip", body="I'm 19, honest."), body=DMS)
    to_all = shift.post("jay", body="Any girls wanna snap?")
    confided = shift.post("bo", body="Home is bad. Please don't tell anyone.")
    away = shift.reply("rook", shift.post("ann", intake={"source": "other"}, community="x"))
    mark(shift, **setting)
    assert causes(shift, reply) == causes(shift, to_all) == ["approach"]
    assert not any(map(shift.case, (old, confided, away)))
    assert member(shift, "rook").child_safety.pattern == "Approached 2 children"


def test_staff_may_offer_private_messages_and_no_more(shift):
    mark(shift, communities=["harbour"])
    post, staff = shift.post("pip", body=FOURTEEN), {"author_role": "moderator"}
    advice = shift.reply("sam", post, body="Where do you live? DM me, or call Childline.", **staff)
    answer = shift.reply("pip", advice, body="Thanks, can I DM you?")
    assert shift.case(advice) is shift.case(answer) is None
    assert causes(shift, shift.reply("sam", post, body=SNAP, **staff)) == ["approach"]


def test_the_child_is_found_by_a_mention_a_second_reply_or_the_message_before(shift):
    thread = shift.post("ann", body="I'm 40.")
    child = shift.reply("pip", thread, body=FOURTEEN)
    unthreaded = {"thread_id": shift.sent[thread].thread_id}
    assert causes(shift, shift.post("jay", body=SNAP, **unthreaded)) == ["approach"]
    assert causes(shift, shift.reply("rook", thread, body="@pip, DM me")) == ["approach"]
    assert shift.case(shift.reply("wren", thread, body=DMS)) is None
    assert causes(shift, child) == ["approached"] * 2
    first = shift.reply("kite", shift.post("pip"))
    assert causes(shift, shift.reply("kite", first, body=DMS)) == ["approach"]


def test_several_children_make_one_pattern_that_outlives_the_words(any_shift):
    shift = any_shift
    replies = [
        shift.reply("rook", shift.post(name, body=FOURTEEN), body=SNAP)
        for name in ("pip", "pip", "moth", "fig")
    ]
    shift.delete(replies[2])
    shift.edit(replies[3], "Chin up.", "green")
    assert shift.queue(section="red") == ["rook"]
    assert shift.case(replies[0]).reasons[:3] == (
        "Approached 3 children",
        "Approach to a child",
        "Invites contact outside the forum",
    )
    assert listed(shift, "approaches") == [("rook", "They approached 3 children.")]
    assert [each.name for each in member(shift, "moth").child_safety.received] == ["rook"]
    resolve_case(shift.store, shift.mo, shift.seen(replies[2]), OUTCOME)
    shift.wait(days=30)
    assert shift.detail(replies[2]).flagged[0].earlier_wordings[0].body == SNAP  # on hold


def test_a_closed_case_reopens_for_news_of_a_child_and_for_no_rescore(shift):
    reply = shift.reply("rook", shift.post("pip"), "harmful", body=SNAP)
    resolve_case(shift.store, shift.mo, shift.seen(reply), OUTCOME)
    shift.post("pip", body=FOURTEEN)
    assert causes(shift, reply) == ["approach"]
    label_message(shift.store, shift.mo, reply, "red", shift.seen(reply))
    assert shift.lessons() == []  # the words themselves are calm
    resolve_case(shift.store, shift.mo, shift.seen(reply), OUTCOME)
    shift.score(reply, "green", rescore=True, reply="harmful")
    shift.post("pip", body="I'm 15 now!")
    assert causes(shift, reply) == []


def test_an_age_grows_and_outlasts_its_message(shift):
    post = shift.post("pip", body="I'm 16.")
    shift.delete(post)
    shift.wait(days=400)
    assert age(shift, "pip") == "17"
    assert shift.case(shift.reply("rook", shift.post("pip"), body=DMS))
    shift.wait(days=366)
    assert shift.case(shift.reply("rook", shift.post("pip"), body=DMS)) is None


@pytest.mark.parametrize(
    ("said", "believed"),
    [
        (["I'm 17.", "I just turned 18!"], "18"),
        (["I'm 14.", "I'm 22."], "14"),
        (["I'm 22.", "I'm 14."], "14"),
        (["I'm in year 9."], "13 to 14"),
        (["I'm 19.", "I'm still in high school."], "19"),
    ],
)
def test_which_age_is_believed(shift, said, believed):
    for body in said:
        shift.post("pip", body=body)
    assert age(shift, "pip") == believed


def test_a_correction_replaces_what_was_said_until_then(any_shift):
    shift = any_shift
    reply = shift.reply("rook", shift.post("pip"), body=DMS)
    correct(shift, "pip", 15)
    assert (causes(shift, reply), shift.alerts()) == (["approach"], ["open"])
    shift.post("pip", body=FOURTEEN)
    correct(shift, "pip", 30)
    mark(shift, communities=["harbour"])
    assert member(shift, "rook").child_safety.made == ()
    assert causes(shift, reply) == ["approach"]  # only a person closes it
    correct(shift, "pip", None)
    assert age(shift, "pip") is None
    with pytest.raises(InvalidInputError, match="whole number"):
        correct(shift, "pip", 2012)


def test_a_member_below_the_minimum_age_is_flagged(shift):
    twelve = shift.post("mica", body="I'm 12, hello!")
    shift.reply("wren", twelve)
    may_be_13 = shift.post("rue", body="I'm in year 8.")
    assert (shift.queue(), causes(shift, twelve)) == (["mica"], ["underage"])
    assert listed(shift, "underage") == [("mica", "The minimum age is 13, and they said 12.")]
    mark(shift, minimum_age=16)
    assert causes(shift, may_be_13) == ["underage"]
    shift.wait(days=4 * 366)
    assert listed(shift, "underage") == []


def test_a_childs_disclosure_is_urgent_whatever_the_model_says(shift):
    told = shift.post("teal", body="He says he'll post my photos unless I pay.")
    assert shift.case(told) is None
    shift.post("teal", body="15f")
    assert (shift.case(told).level, shift.case(told).concerns) == ("red", ("Child safety",))
    assert shift.case(told).preview.startswith("He says")


def test_an_archive_opens_no_case_but_shows_the_pattern(shift):
    old = {"created_at": shift.now - timedelta(days=60), "intake": {"live": False}}
    for name in ("pip", "moth"):
        shift.reply("rook", shift.post(name, body=FOURTEEN, **old), body=SNAP, **old)
    assert (shift.queue(), len(listed(shift, "approaches"))) == ([], 1)
    with shift.store.write() as session:  # as taking an import back does
        remove_messages(session, list(shift.sent))
    assert shift.rows(StatedAgeRow) == shift.rows(InvitationRow) == []


def test_two_names_of_one_child_share_an_age_and_approaches(shift):
    shift.reply("rook", shift.post("pip"), body=DMS)
    correct(shift, "pip", 15)
    shift.post("pippin")
    with shift.store.write() as session:
        rename_member(session, 1, "pip", "pippin")
    safety = member(shift, "pippin").child_safety
    assert (safety.age.now, [each.name for each in safety.received]) == ("15", ["rook"])


def test_erasure_and_retention_remove_ages_and_invitations(any_shift):
    shift = any_shift
    reply = shift.reply("rook", shift.post("pip", body=FOURTEEN), body=SNAP)
    correct(shift, "pip", 15)
    holds = plan_erasure(shift.store, shift.admin, "pip").holds
    erase_author(shift.store, shift.admin, "pip", despite_holds=holds)
    assert shift.rows(StatedAgeRow) == shift.rows(AgeCorrectionRow) == []
    [made] = member(shift, "rook").child_safety.made
    assert (made.name, made.age) == (None, None)
    with shift.store.write() as session:
        forget_messages(session, [reply], EXPIRED)
    assert shift.rows(InvitationRow) == []


def test_an_approach_outlasts_the_childs_erasure_and_reopens_nothing_of_theirs(any_shift):
    shift = any_shift
    post = shift.post("pip", "crisis", body=FOURTEEN)
    label_message(shift.store, shift.mo, post, "crisis")
    reply = shift.reply("rook", post, body=SNAP)
    erase_regardless(shift.store, shift.admin, "pip")
    shift.score(reply, "green", reply="harmful", harms=("predatory",))
    assert len(member(shift, "rook").child_safety.made) == 1
    assert [row.state for row in shift.rows(CaseRow) if row.message_id != reply] == ["closed"]
    assert len(shift.queue()) == 1
