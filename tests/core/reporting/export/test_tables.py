import io
from datetime import timedelta

import pandas as pd
import pytest
from pyarrow import parquet

from core import clock
from core.accounts.access import COMMAND_LINE
from core.accounts.audit import read_trail
from core.accounts.disclosure import RevealReason, reveal_member
from core.accounts.masking import mask
from core.cases.actions import resolve_case
from core.cases.detail import thread_cases
from core.cases.labels import label_message
from core.cases.notes import add_case_note
from core.errors import ForbiddenError, InvalidInputError
from core.reporting.export import writing
from core.reporting.export.columns import TABLES
from core.reporting.export.dictionary import data_dictionary
from core.reporting.export.exporting import export_table
from core.reporting.export.request import ExportRequest
from core.threads.coding import change_tags, code_message, draw_sample
from db.threads.filters import Filters
from tests.support.exports import rows_of
from tests.support.forum import START, add, judge, judgement, post

BODY = 'Thanks, otter. "Café"\nring 0161 496 0123'


@pytest.fixture
def forum(store, actors):
    with clock.stopped_at(START + timedelta(hours=1)):
        ids = add(
            store,
            post("p81", thread="p81", author="heron", community="café", url="https://f.test/81"),
            post("p82", 1, thread="p81", parent="p81", author="otter"),
            post("p83", 24 * 60, BODY, thread="p81", parent="p82", author="heron"),
        )
        scores = (
            judgement("red", tone=-0.5),
            judgement(reply="generic", helpfulness=0.123456),
            judgement(tone=0.25),
        )
        judge(store, dict(zip(sorted(ids.values()), scores, strict=True)))
    with clock.stopped_at(START + timedelta(minutes=90)):
        label_message(store, actors.moderator, ids["p82"], "green")
        [case] = thread_cases(store, actors.moderator, 1)
        seen = add_case_note(store, actors.moderator, case.id, "heron rang")
        resolve_case(store, actors.moderator, seen, "No action needed")
    change_tags(store, actors.researcher, ids["p81"], add=["grief"])
    sample = draw_sample(store, actors.researcher, "Pilot", Filters(), "triage", 3, 1)
    code_message(store, actors.researcher, sample, ids["p81"], "amber")
    return store


def content(store, order):
    return io.BytesIO(b"".join(export_table(store, COMMAND_LINE, order)))


def cells(store, table, names, **filters):
    rows = rows_of(store, ExportRequest(table, Filters(**filters)))
    return [",".join(row[name] for name in names.split()) for row in rows]


def test_each_table_holds_the_right_values_and_names_nobody(forum):
    thread = "messages people author_messages cases triage tone_shift helpfulness last_at"
    assert cells(forum, "threads", thread) == ["3,2,2,1,red,0.7500,0.1235,2026-03-02"]
    case = "first_level state outcome opened_at minutes_to_close"
    assert cells(forum, "cases", case) == ["red,closed,No action needed,2026-03-01,30.0000"]
    assert cells(forum, "cases", case, labels=("amber",)) == []
    assert cells(forum, "decisions", "task label origin") == ["triage,green,moderator"]
    assert cells(forum, "daily", "day community messages people threads cases red green") == [
        "2026-03-01,café,2,2,1,1,1,1",
        "2026-03-02,café,1,1,0,0,0,1",
    ]
    assert cells(forum, "codings", "sample label model_label") == ["Pilot,amber,red"]
    assert cells(forum, "cases", "message_id thread_id person") == cells(
        forum, "messages", "id thread_id author", tag="grief"
    )
    for table in TABLES:
        text = content(forum, ExportRequest(table)).read().decode()
        private = ("p8", "heron", "otter", "f.test", "Thanks", "researcher", ":00")
        assert [word for word in private if word in text] == []


@pytest.mark.parametrize("identified", [False, True])
def test_pandas_reads_the_same_from_csv_and_parquet(forum, identified, monkeypatch):
    monkeypatch.setattr(writing, "ROW_GROUP_BYTES", 0)
    monkeypatch.setattr(writing, "LARGEST_CHUNK", 1)
    for table in TABLES:
        written = pd.read_csv(
            content(forum, ExportRequest(table, identified=identified, excel=True))
        )
        typed = parquet.read_table(
            content(forum, ExportRequest(table, format="parquet", identified=identified))
        )
        assert (list(written), len(written)) == (typed.column_names, typed.num_rows)
        assert typed.num_rows
        for name, values in typed.to_pydict().items():
            for cell, value in zip(written[name], values, strict=True):
                if value in (None, ""):
                    assert pd.isna(cell)
                elif hasattr(value, "isoformat"):
                    assert pd.Timestamp(cell) == pd.Timestamp(value)
                else:
                    assert value in (cell, str(cell))
    nothing = ExportRequest(filters=Filters(labels=("crisis",)), format="parquet")
    assert parquet.read_table(content(forum, nothing)).num_rows == 0


def test_studies_share_no_pseudonym_but_an_admin_can_reveal_any(forum, actors):
    def pseudonyms(study):
        rows = rows_of(forum, ExportRequest(study=study))
        return [row[name] for row in rows for name in ("author", "id", "thread_id")]

    ours = pseudonyms("Sleep study")
    assert ours == pseudonyms(" sleep  STUDY")
    assert not set(ours) & {*pseudonyms("grief"), *pseudonyms("default")}
    assert reveal_member(forum, actors.admin, ours[0], RevealReason.AT_RISK).name == "heron"


def test_text_is_masked_for_everyone_and_needs_the_permission(forum, actors):
    for actor in (actors.researcher, actors.admin):
        last = rows_of(forum, ExportRequest(text=True), actor)[-1]
        assert last["body"] == 'Thanks, •••••. "Café"\nring •••••••••••••'
        assert "url" not in last
    entry = read_trail(forum, actors.admin, topic="export")[0]
    assert entry.details == {
        "format": "csv",
        "study": "default",
        "text": True,
        "filters": "no filter",
        "writers": 2,
    }
    for order in (
        ExportRequest(text=True),
        ExportRequest("tags"),
        ExportRequest(filters=Filters(tag="grief")),
    ):
        with pytest.raises(ForbiddenError):
            export_table(forum, actors.analyst, order)
    with pytest.raises(InvalidInputError):
        export_table(forum, actors.admin, ExportRequest("cases", text=True))
    dictionary = data_dictionary(forum, actors.researcher, ExportRequest(text=True)).decode()
    assert "`test`: 3 messages" in dictionary and "| `body` | masked text |" in dictionary


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("I'm at 221B Baker Street, NW1 6XE", "I'm at ,"),
        ("come to 4 elm road or PO Box 12", "come to  or"),
        ("Hi, my name is Jo March and I'm 19", "Hi, my name is   and I'm 19"),
        ("It's 3 weeks down the road, 2 hours drive", "It's 3 weeks down the road, 2 hours drive"),
    ],
)
def test_street_addresses_and_introductions_are_masked(text, left):
    assert mask(text).replace("•", "").strip() == left
