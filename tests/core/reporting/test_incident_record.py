import hashlib
import re
from datetime import UTC, timedelta
from html import unescape
from itertools import count

import pytest
from sqlalchemy import update

from core import clock
from core.accounts.audit import read_trail
from core.accounts.read_log import ReadLog, Shown
from core.cases.actions import claim_case, resolve_case, skip_case
from core.cases.alerts.channels import add_channel, remove_channel
from core.cases.holds import extend_hold
from core.cases.notes import add_case_note, delete_note, escalate_case
from core.cases.reports import Report, ReportReason, take_report
from core.errors import InvalidInputError, NotFoundError
from core.reporting.incident_record import make_record
from db.tables.alerts import ChannelRow, DeliveryRow
from db.tables.cases import NoteRow
from tests.support.forum import erase_regardless
from tests.support.shift import OUTCOME
from tests.support.whole_stores import lightkeeper

GOODBYE = "The <b>lantern</b> is out."


def text_of(page):
    return " ".join(unescape(re.sub(r"<[^>]+>", " ", page.decode().split("</style>")[1])).split())


def record_of(shift, post):
    return text_of(make_record(shift.store, shift.mo, shift.case(post).person_id, UTC))


def assert_in_order(text, *parts):
    rest = text
    for part in parts:
        assert part in rest
        rest = rest.split(part, 1)[1]


def add_pager(shift):
    add_channel(shift.store, shift.admin, "Pager", "json://127.0.0.1:9/unused")


def mark_sent(shift):
    with shift.store.write() as session:
        session.execute(update(DeliveryRow).values(sent_at=shift.now))


def test_it_tells_what_was_written_alerted_seen_and_done(any_shift):
    shift, store = any_shift, any_shift.store
    add_pager(shift)
    post = shift.post("ash", "crisis", body=GOODBYE)
    shift.post("bo", body="Another thread altogether.")
    case, log = shift.case(post), ReadLog(store)
    shift.wait(minutes=1)
    mark_sent(shift)
    shift.wait(seconds=1)
    log.note(shift.team.researcher, Shown.THREAD, messages=[post], thread=case.thread_id).result()
    shift.wait(minutes=2)
    log.note(shift.sam, Shown.CASE, case_id=case.id, messages=[post]).result()
    skip_case(store, shift.sam, case.seen)
    shift.wait(minutes=4)
    claim_case(store, shift.mo, case.seen)
    shift.post("kit", to=post, body="Are you safe?", author_role="moderator")
    for note in ("Wrong case.", "No answer yet."):
        shift.wait(minutes=1)
        add_case_note(store, shift.mo, case.id, note)
    delete_note(store, shift.mo, shift.rows(NoteRow)[0].id)
    escalate_case(store, shift.mo, shift.seen(post), "Ambulance", "They are safe")
    shift.wait(minutes=60)
    resolve_case(store, shift.mo, shift.seen(post), OUTCOME)
    shift.wait(days=20)
    shift.delete(post)
    extend_hold(store, shift.admin, case.person_id, shift.later(days=300), "A review")

    text = record_of(shift, post)
    assert_in_order(
        text,
        *("Case 1: crisis", "1 min Alert sent to Pager", "3 min Sam", "7 min Mo: Claimed"),
        *(f"1 h 9 min {OUTCOME}", "Chronology", GOODBYE, "Deleted on the forum"),
        *("Opened as crisis", "Alert sent to Pager", "names masked", "Looked at the case"),
        *("Skipped", "Claimed", "kit (moderator)", "Are you safe?", "no longer kept"),
        *("No answer yet.", "Note deleted", "Ambulance", "They are safe", "Resolved"),
        *("was deleted on the forum", "Hold extended", "A review"),
    )
    assert "Another thread" not in text
    person_id = case.person_id
    erase_regardless(store, shift.admin, "ash")
    text = text_of(make_record(store, shift.mo, person_id, UTC))
    assert not re.search(r"\bash\b|lantern|No answer|Ambulance|A review", text)
    assert_in_order(text, "An erased member", "Erased on request", "overridden by an erasure")


def test_an_alert_that_did_not_go_is_never_shown_as_sent(shift):
    unheard = shift.post("ash", "crisis")
    add_pager(shift)
    summary = {"intake": {"live": False}}
    first, second = shift.post("bo", "crisis", **summary), shift.post("cy", "crisis", **summary)
    assert_in_order(record_of(shift, unheard), "None sent", "no channel received it")
    assert_in_order(record_of(shift, first), "None sent", "due to Pager, and has not been sent")
    shift.wait(minutes=2)
    mark_sent(shift)
    remove_channel(shift.store, shift.admin, shift.rows(ChannelRow)[0].id)
    assert_in_order(record_of(shift, second), "2 min", "sent to a channel that has since been")


def test_each_rise_and_reopening_is_timed_by_itself(shift):
    post = shift.post("ash", "amber")
    shift.wait(minutes=30)
    shift.post("ash", "crisis", post)
    shift.wait(minutes=5)
    resolve_case(shift.store, shift.mo, shift.seen(post), OUTCOME)
    shift.wait(days=2)
    shift.post("ash", "red", post)
    assert_in_order(
        record_of(shift, post),
        *(
            ": amber",
            "35 min Mo",
            ": crisis",
            "5 min Mo",
            ": red",
            "None on record None Still open",
        ),
    )


def test_the_command_writes_a_private_file_that_needs_nothing_else_and_is_audited(shift, tmp_path):
    def run(*arguments):
        return lightkeeper(shift.store.url, "record", "-o", tmp_path / "r.html", *arguments)

    shift.post("<i>ash", "green", body="Long before.")
    shift.wait(days=5)
    shift.post("<i>ash", "crisis", body='<img src="x.png"> ' + GOODBYE)
    since = ("--since", shift.later(days=-2).date(), "--timezone", "asia/kolkata")
    assert run("--author", "<i>ash", *since).exit_code == 0
    page = (tmp_path / "r.html").read_bytes()
    assert not re.search(rb"<(img|script|link|a)\b|<i>ash|Long before", page)
    assert_in_order(text_of(page), "Other days are left out", "Asia/Kolkata", ":30:02", GOODBYE)
    assert (tmp_path / "r.html").stat().st_mode & 0o077 == 0
    entry = read_trail(shift.store, shift.admin)[0]
    assert (entry.action, list(entry.members.values())) == ("export.record", ["<i>ash"])
    assert entry.details["sha256"] == hashlib.sha256(page).hexdigest()
    assert isinstance(run("--author", "nobody").exception, NotFoundError)
    assert isinstance(run("--author", "<i>ash", "--timezone", "Mars").exception, InvalidInputError)
    with pytest.raises(NotFoundError):
        make_record(shift.store, shift.mo, 2**40, UTC)


def test_a_report_comes_with_its_note_and_its_alert_after_it(shift, monkeypatch):
    post = shift.post("ash", "green")
    start, ticks = shift.now, count()
    monkeypatch.setattr(clock, "now", lambda: start + timedelta(milliseconds=next(ticks)))
    with shift.store.write() as session:
        take_report(session, post, Report("1", ReportReason.AT_RISK, "Please <b>look</b>."))
    text = record_of(shift, post).partition("Chronology")[2]
    assert_in_order(text, "Opened as red", "Alert was due")
    assert_in_order(text, "someone may be at risk", "Please <b>look</b>.")
