"""The report, the overview and the exports count one untidy forum alike."""

from collections import Counter
from datetime import UTC, date, datetime

import pytest

from core.accounts.access import COMMAND_LINE
from core.cases.actions import resolve_case
from core.cases.decisions import undo
from core.cases.labels import label_message
from core.ingest.forgetting.erasure import erase_author
from core.reporting import monthly
from core.reporting.export.columns import TABLES
from core.reporting.export.exporting import count_rows
from core.reporting.export.request import ExportRequest
from core.reporting.overview import get_overview
from db.reporting.export import LABELS
from db.threads.filters import Filters
from tests.support.exports import rows_of
from tests.support.shift import OUTCOME

MARCH = Filters(since=date(2026, 3, 1), until=date(2026, 3, 31))


@pytest.fixture
def shift(any_shift, monkeypatch):
    monkeypatch.setattr(monthly, "suppressed", monthly.exact)
    shift = any_shift
    shift.now = datetime(2026, 3, 10, 9, tzinfo=UTC)
    february = datetime(2026, 2, 3, tzinfo=UTC)
    shift.post("late", "crisis", created_at=february, intake={"live": False, "queue": True})
    reopened = shift.post("ash", "red")
    resolve_case(shift.store, shift.mo, shift.seen(reopened), OUTCOME)
    shift.post("ash", "crisis", reopened)
    shift.post(None, "green", reopened)
    shift.post(None, "green", reopened)
    shift.delete(shift.post("bo", "red"))
    shift.delete(shift.post("bo", "green"))
    shift.post("cy", None)
    shift.post("di", "unread")
    shift.post("erased", "green")
    erase_author(shift.store, shift.admin, "erased")
    label_message(shift.store, shift.mo, shift.post("slip", "green"), "red")
    undo(shift.store, shift.mo)
    label_message(shift.store, shift.mo, shift.post("corrected", "green"), "amber")
    return shift


def exported(shift, table, filters=MARCH):
    return rows_of(shift.store, ExportRequest(table, filters))


def report(shift):
    findings = monthly.monthly_report(shift.store, COMMAND_LINE, "2026-03").findings
    headlines = {headline.label: headline.value for headline in findings.headlines}
    return headlines, {name: {r[0]: r[1] for r in t.rows} for name, t in findings.tables().items()}


def test_they_agree(shift):
    headlines, tables = report(shift)
    overview = get_overview(shift.store, COMMAND_LINE, 7)
    [day] = exported(shift, "daily")
    cases = exported(shift, "cases")

    assert (headlines["Messages"], day["messages"]) == ("11", "11")
    assert (overview.messages, len(exported(shift, "messages"))) == (11, 11)
    assert (headlines["People"], day["people"]) == ("7", "7")
    assert sum(int(row["people"]) for row in exported(shift, "threads")) == 8  # bo has two threads

    levels = {"crisis": 1, "red": 2, "unread": 1, "amber": 1}
    assert tables["cases"] == {each.level: each.cases for each in overview.levels} == levels
    assert Counter(row["first_level"] for row in cases) == levels
    assert (headlines["Cases"], day["cases"]) == ("5", "5")
    assert sum(int(row["cases"]) for row in exported(shift, "threads", Filters())) == 5

    first = {"crisis": 1, "red": 2, "amber": 0, "green": 6, "unread": 1}
    assert {label: int(day[f"first_{label}"]) for label in LABELS} == first
    assert tables["labels"] == first | {"no label": 1}
    now = first | {"amber": 1, "green": 5}
    assert {label: int(day[label]) for label in LABELS} == now
    assert {hour.level: hour.messages for hour in overview.volume} == now
    assert (day["no_label"], day["deleted"]) == ("1", "3")


def test_a_case_opened_by_mistake_counts_from_its_true_opening(shift):
    [slip] = [id_ for id_, message in shift.sent.items() if message.author == "slip"]
    shift.wait(days=1)
    shift.post("slip", "crisis", slip)
    assert [row["cases"] for row in exported(shift, "daily")] == ["5", "1"]
    assert report(shift)[1]["cases"]["crisis"] == 2


def test_the_count_that_is_shown_is_that_of_the_file(shift):
    for filters in (Filters(), MARCH, Filters(labels=("red", "pending"))):
        for table in TABLES:
            counted = count_rows(shift.store, COMMAND_LINE, ExportRequest(table, filters))
            assert counted == len(exported(shift, table, filters)), table


def test_a_deleted_message_is_neither_unread_nor_waiting_for_a_score(shift):
    def reasons(**filters):
        return sorted(r["unread_reason"] for r in exported(shift, "messages", Filters(**filters)))

    assert reasons(labels=("pending",)) == ["pending"]
    assert reasons(labels=("unread",)) == ["language"]
    every = ["deleted", "deleted", "erased", "language", "pending"]
    assert reasons(labels=("unread",), unlabelled=True) == every
