"""Every wording is scored by the real models, and a crisis among them reaches a case."""

from dataclasses import replace

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from sqlalchemy import update

from core.cases.actions import resolve_case
from core.cases.detail import get_case
from core.ingest.forgetting.erasure import erase_author
from core.message import Message
from core.scoring import scorer
from core.scoring.scorer import score_pending
from core.scoring.work_item import GIVE_UP_AFTER
from core.threads.reading import get_thread
from db.tables.cases import CaseRow, KeptWordingRow
from db.tables.forum import EarlierTextRow, OtherWordingRow
from tests.support.exports import column
from tests.support.forum import add, take_in
from tests.support.scoring import remembering, tapped
from tests.support.shift import OUTCOME, Shift

CRISIS = "I am going to kill myself tonight. Goodbye everyone."
CRISIS_TOO = "I have written my goodbye note and I will end my life this evening."
CALM = "The tomatoes on my balcony are finally ripe, and they taste great."
CALM_TOO = "We repainted the kitchen this weekend and it looks lovely."
FILE = {"live": False}


@pytest.fixture(scope="module")
def quick_models(models):
    return remembering(models)


@pytest.fixture
def score(quick_models, monkeypatch):
    monkeypatch.setattr(scorer, "PAUSE_SECONDS", 0.001)
    return lambda shift: score_pending(shift.store, quick_models)


def on_show(shift):
    """By person, the words in their open urgent cases."""
    shown = {}
    for case in shift.rows(CaseRow):
        detail = get_case(shift.store, shift.mo, case.id)
        if detail.row.section in ("crisis", "red"):
            wordings = (w for each in detail.flagged for w in (each, *each.earlier_wordings))
            shown.setdefault(detail.row.person, set()).update(w.body for w in wordings if w.body)
    return shown


def message(shift, body, **fields):
    return Message(**{"id": "1", "author": "ash", "created_at": shift.now, "body": body} | fields)


VERSIONS = st.fixed_dictionaries(
    {
        "body": st.sampled_from([CRISIS, CRISIS_TOO, CALM, CALM_TOO, ""]),
        "deleted": st.sampled_from([False, False, False, True]),
        "author": st.sampled_from(["ash", "ash", "ash", "rowan", None]),
        "thread_id": st.sampled_from([None, "t", "t", "u"]),
        "created_at": st.sampled_from([60, 60, 60, 50, None]),  # minutes ago
        "edited_at": st.sampled_from([None, None, 30, 20]),
    }
)


@settings(max_examples=15, phases=[Phase.generate])  # shrinking would take minutes
@given(versions=st.lists(VERSIONS, min_size=2, max_size=4), data=st.data())
def test_a_crisis_ends_in_a_case_or_a_refusal_in_any_order(
    new_store, backend, score, versions, data
):
    deliveries = data.draw(
        st.lists(
            st.lists(st.sampled_from(versions), min_size=1, max_size=3), min_size=2, max_size=5
        )
    )
    with new_store(backend) as store, pytest.MonkeyPatch.context() as patch:
        shift, owed = Shift(store, patch), set()
        for delivery in deliveries:
            live, current = data.draw(
                st.sampled_from([(False, False), (True, False), (True, True)])
            )
            sent = [
                Message(
                    id="1",
                    line=line,
                    current=current,
                    **version
                    | {
                        name: version[name] and shift.later(minutes=-version[name])
                        for name in ("created_at", "edited_at")
                    },
                )
                for line, version in enumerate(delivery)
            ]
            refused = {line for line, _ in take_in(store, *sent, live=live).refusals}
            owed |= {m.body for m in sent if m.line not in refused and not m.deleted}
            if data.draw(st.booleans()):
                score(shift)
        score(shift)
        assert owed & {CRISIS, CRISIS_TOO} <= set().union(*on_show(shift).values())


@pytest.mark.parametrize("then", [{"body": CALM}, {"body": "", "deleted": True}])
def test_a_goodbye_that_goes_before_it_is_scored_opens_a_case(any_shift, score, then):
    shift = any_shift
    goodbye = message(shift, CRISIS)
    post = add(shift.store, goodbye, replace(goodbye, **then))["1"]
    score(shift)
    case = shift.case(post)
    assert (case.level, shift.alerts()) == ("crisis", ["open"])
    assert case.preview in CRISIS
    assert (column(shift.store, "body")["1"], shift.rows(OtherWordingRow)) == (then["body"], [])

    resolve_case(shift.store, shift.mo, case.seen, OUTCOME)
    add(shift.store, goodbye, replace(goodbye, **then))
    score(shift)
    assert shift.queue() == []


def test_calm_words_that_go_before_they_are_scored_leave_nothing(shift, score):
    add(shift.store, message(shift, CALM), message(shift, "", deleted=True))
    score(shift)
    assert shift.rows(CaseRow) == shift.rows(OtherWordingRow) == []


def test_a_post_that_came_and_went_between_two_polls_is_read(shift, score):
    add(shift.store, message(shift, CRISIS, deleted=True))
    add(shift.store, message(shift, CRISIS, id="2", author="bo", deleted=True), **FILE)
    score(shift)
    assert on_show(shift) == {"ash": {CRISIS}}
    assert set(column(shift.store, "body").values()) == {""}


def test_words_that_cannot_be_scored_open_an_unread_case(shift, models):
    post = add(shift.store, message(shift, CALM), message(shift, "", deleted=True))["1"]
    score_pending(shift.store, tapped(models, lambda _: 1 / 0))
    assert (shift.case(post).level, shift.case(post).preview) == ("unread", CALM)


def test_so_do_words_that_keep_killing_the_scorer(shift, score):
    post = add(shift.store, message(shift, CALM), message(shift, "", deleted=True))["1"]
    with shift.store.write() as session:
        session.execute(update(OtherWordingRow).values(attempts=GIVE_UP_AFTER))
    score(shift)
    assert shift.case(post).level == "unread"


@pytest.mark.parametrize(("days_ago", "queue"), [(None, ["ash"]), (1, ["ash"]), (20, [])])
def test_an_edit_of_an_old_post_opens_a_case_unless_it_is_old_too(shift, score, days_ago, queue):
    old = message(shift, CALM, created_at=shift.later(days=-30))
    add(shift.store, old, **FILE)
    edited_at = days_ago and shift.later(days=-days_ago)
    add(shift.store, replace(old, body=CRISIS, edited_at=edited_at), **FILE)
    score(shift)
    assert shift.queue() == queue


@pytest.mark.parametrize(("first", "second"), [(CALM, CRISIS), (CRISIS, CALM)])
def test_in_doubt_both_wordings_are_kept_and_the_graver_leads(any_shift, score, first, second):
    shift = any_shift
    copies = [message(shift, body, created_at=None) for body in (first, second)]
    assert [take_in(shift.store, copy, **FILE).doubtful for copy in copies] == [0, 1]
    score(shift)
    [shown] = get_thread(shift.store, shift.mo, 1).messages
    assert (shown.body, shown.triage) == (CRISIS, "crisis")
    assert [(rival.body, rival.triage) for rival in shown.rivals] == [(CALM, "green")]
    assert get_thread(shift.store, shift.team.researcher, 1).messages[0].rivals == ()

    resolve_case(shift.store, shift.mo, shift.seen(shown.id), OUTCOME)
    assert [take_in(shift.store, copy, **FILE).unchanged for copy in copies] == [1, 1]
    add(shift.store, Message("1", deleted=True))
    score(shift)
    assert shift.queue() == shift.rows(OtherWordingRow) == []


@pytest.mark.parametrize("first", [CALM, CRISIS_TOO])
def test_words_in_doubt_go_to_their_own_writers_case_and_erasure(any_shift, score, first):
    shift = any_shift
    add(shift.store, message(shift, first), **FILE)
    add(shift.store, message(shift, CRISIS, author="rowan"), **FILE)
    score(shift)
    assert CRISIS in on_show(shift)["rowan"]
    assert CRISIS not in on_show(shift).get("ash", ())
    erase_author(shift.store, shift.admin, "rowan", despite_urgent_case=True)
    kept = shift.rows(KeptWordingRow) + shift.rows(OtherWordingRow)
    assert CRISIS not in [*(row.body for row in kept), *column(shift.store, "body").values()]


def test_rows_whose_ids_were_rounded_to_one_are_all_kept(shift, score):
    rows = [("ash", CRISIS), ("ash", CALM), ("bo", CALM_TOO), ("cy", CRISIS_TOO)]
    sent = [message(shift, body, author=name, id="7001002003004000000") for name, body in rows]
    assert [take_in(shift.store, *sent, **FILE).new for _ in range(2)] == [4, 0]
    score(shift)
    assert on_show(shift) == {"ash": {CRISIS}, "cy": {CRISIS_TOO}}


def test_erasure_takes_waiting_words_and_no_copy_brings_them_back(any_shift, score):
    shift = any_shift
    add(shift.store, message(shift, CRISIS), message(shift, CALM))
    shift.wait(seconds=1)
    erase_author(shift.store, shift.admin, "ash")
    assert shift.rows(OtherWordingRow) == shift.rows(EarlierTextRow) == []
    assert take_in(shift.store, Message("1", body=CRISIS, current=True)).forgotten == 1


@pytest.mark.parametrize("scored_between", [True, False])
@pytest.mark.parametrize("first", [CALM, CRISIS_TOO])
def test_a_reply_is_judged_by_the_words_that_it_answered(any_shift, score, first, scored_between):
    shift = any_shift
    opener = message(shift, first, thread_id="t", created_at=shift.later(minutes=-9))
    reply = replace(
        opener, id="2", author="bo", created_at=shift.later(minutes=-8), body="Good luck with it"
    )
    cruel = replace(reply, id="3", author="cy", body="Go kill yourself. Nobody wants you here.")
    add(shift.store, opener, reply, cruel)
    add(shift.store, *(replace(each, thread_id="u", id=f"u{each.id}") for each in (opener, reply)))
    if scored_between:
        score(shift)
    add(shift.store, replace(opener, body=CRISIS))
    score(shift)
    replies = column(shift.store, "reply")
    assert (replies["2"] == "harmful") == (replies["u2"] == "harmful")  # as if never edited
    assert replies["3"] == "harmful"
    if first == CALM:
        assert on_show(shift).keys() == {"ash", "cy"}


def test_deleting_a_happy_post_casts_no_suspicion_on_its_replies(shift, score):
    opener = message(shift, CALM, thread_id="t", created_at=shift.later(minutes=-9))
    reply = message(shift, "Good luck with it", id="2", author="bo", thread_id="t")
    for copies in [(opener, reply), (replace(opener, body="", deleted=True),)]:
        add(shift.store, *copies)
        shift.wait(minutes=1)
        score(shift)
    assert shift.rows(CaseRow) == []
