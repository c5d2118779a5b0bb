"""Members' own reports: through the API, and as Discourse's flags."""

import json

import pytest

from core.accounts.access import COMMAND_LINE
from core.cases.actions import resolve_case
from core.cases.detail import get_case
from core.cases.queue import list_cases
from core.cases.views import QueueFilter
from core.errors import InvalidInputError, NotFoundError
from core.sources.live.receiving import receive_report
from core.sources.live.tokens import create_token, list_tokens
from db.tables.cases import ReportRow
from tests.support.discourse import APPROVED, flag, post
from tests.support.forum import erase_regardless
from tests.support.shift import OUTCOME

sqlite_only = pytest.mark.parametrize("store", ["sqlite"], indirect=True)


def reporter(shift):
    token = create_token(shift.store, shift.admin, "forum")
    return lambda **sent: receive_report(shift.store, token, json.dumps(sent).encode())


def reported(store):
    """Each queued case's writer and level, and its reports."""
    rows = list_cases(store, COMMAND_LINE, QueueFilter()).rows
    return {
        (row.person, row.level, report.reason, report.members)
        for row in rows
        for report in get_case(store, COMMAND_LINE, row.id).flagged[0].reports
    }


@pytest.mark.parametrize(
    ("sent", "level", "concern"),
    [
        ({}, "red", "Reported by a member"),
        ({"reason": "spam"}, "amber", "Reported by a member"),
        (
            {"reason": "spam", "note": "She is unsafe."},
            "red",
            "Reported by a member",
        ),
        ({"reason": "Self-harm"}, "red", "Reported by a member"),
        ({"reason": "child_safety"}, "red", "Child safety"),
    ],
)
def test_a_report_queues_a_case_that_no_reply_answers(shift, sent, level, concern):
    message = shift.post("ann")
    reporter(shift)(message_id="m0", **sent)
    shift.reply("wren", message)
    assert (shift.case(message).section, shift.case(message).concerns) == (level, (concern,))
    assert shift.alerts() == ["open"] * (level == "red")


def test_a_report_is_named_on_a_case_that_is_urgent_already(shift):
    message = shift.post("ann", "crisis")
    reporter(shift)(message_id="m0")
    assert "Reported by a member" in shift.case(message).concerns


def test_a_retry_changes_nothing_and_another_report_reopens(any_shift):
    shift, report = any_shift, reporter(any_shift)
    message = shift.post("ann", None)
    assert report(message_id="m0", id=1, note="Worried.") and report(message_id="m0")
    shift.score(message, "green")
    resolve_case(shift.store, shift.mo, shift.seen(message), OUTCOME)
    assert report(message_id="m0", id=1, note="Worried.") is report(message_id="m0") is None
    assert shift.queue() == []
    shift.wait(hours=1)
    report(message_id="m0")
    assert [each.note for each in shift.detail(message).flagged[0].reports] == ["Worried.", "", ""]
    assert shift.queue() == ["ann"]


def test_a_report_that_cannot_be_taken_is_shown_to_the_admin(shift):
    report = reporter(shift)
    with pytest.raises(NotFoundError, match="Post it, then report it"):
        report(message_id="m0")
    with pytest.raises(InvalidInputError, match="message_id"):
        report(post=3)
    with pytest.raises(InvalidInputError, match="must be text"):
        report(message_id="m0", note={"text": "Help"})
    assert len(list_tokens(shift.store, shift.admin)[0].refusals) == 3


def test_erasure_reaches_reports(shift):
    report = reporter(shift)
    shift.post("quillfeather"), shift.post("bob")
    report(message_id="m0", note="Look at this.")
    report(message_id="m1", note="He keeps following quillfeather about.")
    erase_regardless(shift.store, shift.admin, "quillfeather")
    [left] = shift.rows(ReportRow)
    assert "quillfeather" not in left.note
    assert report(message_id="m0") is None


@sqlite_only
def test_polled_flags_open_cases_by_their_kind(store, discourse, configure, poller):
    configure("mod")
    discourse.add(*map(post, range(1, 6)))
    discourse.flag(1, 8), discourse.flag(2, 7), discourse.flag(3, 8, by=-1)
    discourse.review(flag(4, type="ReviewablePost"), flag(5, status=APPROVED))
    poller.poll(times=2)
    others = {("member2", "red", "needs a moderator", 1)}
    assert reported(store) == {("member1", "amber", "spam", 1), *others}
    discourse.flag(1, 10)
    poller.poll()
    assert reported(store) == {("member1", "red", "illegal", 2), *others}


@sqlite_only
@pytest.mark.parametrize(
    ("as_user", "taken"), [("mod", ("amber", "spam")), (None, ("red", "needs a moderator"))]
)
def test_a_flag_by_webhook_is_urgent_unless_the_forum_tells_its_kind(
    store, discourse, configure, poller, send, as_user, taken
):
    configure(as_user)
    discourse.add(post(1))
    send("reviewable_created", discourse.flag(1, 8))
    [row] = list_cases(store, COMMAND_LINE, QueueFilter()).rows
    assert reported(store) == {("member1", *taken, 1)}
    resolve_case(store, COMMAND_LINE, row.seen, OUTCOME)
    poller.poll()
    assert reported(store) == set()
