import sqlite3
import stat
from contextlib import closing
from datetime import date

import pytest

from classifiers.records import Forecast
from core.accounts.access import COMMAND_LINE
from core.errors import ForbiddenError, InvalidInputError
from core.reporting.export import writing
from core.reporting.export.exporting import export_table
from core.reporting.export.request import ExportRequest
from core.reporting.files import save
from db.reporting import arrow
from db.tables.accounts import AuditRow
from tests.support.exports import column, exported, rows_of
from tests.support.forum import add, judge, judgement, post

FIXED_NAMES = """id thread_id parent_id position community author created_at triage triage_model
triage_human p_green p_amber p_red p_crisis reply helpfulness p_harmful tone tone_forecast
model_version"""
DAY = 24 * 60


def test_by_default_nothing_finds_the_post(store):
    add(
        store,
        post("p81", thread="p81", author="heron", title="Secret title", url="https://f.test/p81"),
        post("p82", 1, "Secret body", thread="p81", parent="p81", author="heron"),
    )
    opener, reply = exported(store, identified=False)
    assert set(FIXED_NAMES.split()) <= set(opener)
    assert not any(word in f"{opener}{reply}" for word in ("p8", "heron", "Secret", "12:0"))
    assert opener["created_at"] == "2026-03-01"
    assert (reply["parent_id"], reply["author"]) == (opener["id"], opener["author"])
    assert reply["thread_id"] == opener["thread_id"]


def test_scores_land_in_their_columns(store):
    ids = add(store, post("1", body='Two\nlines, "quoted"'))
    scores = judgement(
        "red",
        probabilities=(0.1, 0.2, 0.3, 0.4),
        reasons=("plan", "goodbye"),
        concerns=("suicide", "abuse"),
        marks=("minor",),
        p_imminent=0.15,
        language="es",
        reply="generic",
        helpfulness=0.7,
        p_harmful=0.05,
        tone=-0.5,
        forecast=Forecast(-0.9, -0.25, 0.6, 0.0),
    )
    judge(store, {ids["1"]: scores})
    assert exported(store) == [
        {
            **{"id": "1", "thread_id": "t", "parent_id": "", "position": "0", "source": "forum"},
            **{"kind": "", "community": "", "author": "ann", "by_thread_author": "1"},
            **{"created_at": "2026-03-01T12:00:00Z", "triage": "red", "triage_model": "red"},
            **{"triage_human": "", "unread_reason": "", "reasons": "plan goodbye"},
            **{"p_green": "0.1000", "p_amber": "0.2000", "p_red": "0.3000", "p_crisis": "0.4000"},
            **{"reply": "generic", "helpfulness": "0.7000", "p_harmful": "0.0500"},
            **{"reply_model": "generic", "reply_human": "", "language": "es"},
            **{"concerns": "suicide abuse", "harms": "", "marks": "minor", "p_imminent": "0.1500"},
            **{"tone": "", "tone_forecast": "-0.2500", "tone_forecast_low": "-0.9000"},
            **{"tone_forecast_high": "0.6000", "model_version": "test", "url": "", "title": ""},
            **dict.fromkeys(["reader_model", "reader_triage", "reader_reply"], ""),
            **dict.fromkeys(["reader_concerns", "reader_harms", "reader_marks"], ""),
            **dict.fromkeys(["triage_before_reader", "reply_before_reader"], ""),
            **dict.fromkeys(["reader_sentence", "reader_translation"], ""),
            "body": 'Two\nlines, "quoted"',
        }
    ]


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " \n=1", "＝1", "-"])
def test_no_cell_opens_as_a_formula(sqlite_store, text):
    names = ("id", "body", "thread", "parent", "author", "community", "title", "url", "kind")
    add(sqlite_store, post(**dict.fromkeys(names, text)), source=text)
    for identified in (True, False):
        [row] = exported(sqlite_store, identified)
        assert text not in row.values()
        assert row["community"] == f"'{text}"


def test_negative_numbers_stay_numbers(sqlite_store):
    add(sqlite_store, post("-7", body="-3.5"))
    assert column(sqlite_store, "body") == {"-7": "-3.5"}


def test_filters_meet_each_message(store):
    ids = add(
        store,
        post("1", community="low"),
        post("2", DAY),
        post("3", 2 * DAY, thread="u", community="high"),
    )
    judge(store, {ids["1"]: "green", ids["2"]: "crisis"})

    def found(**filters):
        return [row["id"] for row in exported(store, **filters)]

    assert found(labels=("crisis",)) == ["2"]
    assert found(labels=("unread",), unlabelled=True) == found(labels=("pending",)) == ["3"]
    assert found(communities=("low",)) == ["1", "2"]
    assert found(since=date(2026, 3, 2), until=date(2026, 3, 2)) == ["2"]
    with pytest.raises(InvalidInputError, match="no label 'purple'"):
        found(labels=("purple",))


def test_chunks_lose_and_double_nothing(store, monkeypatch):
    sizes = {"e": 1, "d": 2, "c": 8, "b": 3, "a": 1}
    add(store, *(post(f"{t}{n}", n, thread=t) for t, size in sizes.items() for n in range(size)))
    monkeypatch.setattr(writing, "LARGEST_CHUNK", 3)
    expected = [f"{thread}{n}" for thread in sorted(sizes) for n in range(sizes[thread])]
    assert [row["id"] for row in exported(store)] == expected


@pytest.mark.parametrize("table", ["messages", "daily"])
def test_an_export_that_waits_for_its_reader_holds_no_transaction(sqlite_store, monkeypatch, table):
    add(sqlite_store, *(post(str(day), day * DAY) for day in range(9)))
    monkeypatch.setattr(writing, "LARGEST_CHUNK", 3)
    monkeypatch.setattr(arrow, "_STREAMED", 3)
    pieces = 0
    with closing(sqlite3.connect(sqlite_store.engine.url.database, timeout=0)) as other:
        for _ in export_table(sqlite_store, COMMAND_LINE, ExportRequest(table)):
            pieces += 1
            other.executescript(f"UPDATE sources SET name = 'forum {pieces}'")
            [(busy, *_)] = other.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            assert not busy
    assert pieces == 4


def test_only_admins_export_identified_and_it_is_audited(store, actors):
    with pytest.raises(ForbiddenError):
        export_table(store, actors.researcher, ExportRequest(identified=True))
    export_table(store, actors.admin, ExportRequest(identified=True))
    with store.read() as session:
        row = session.query(AuditRow).filter_by(topic="export").one()
    assert (row.action, row.actor_id) == ("export.identified", actors.admin.id)


def test_a_file_is_private_and_whole_or_absent(tmp_path):
    def failing():
        yield b"half"
        raise KeyboardInterrupt

    path = tmp_path / "out.csv"
    save([b"whole"], path)
    with pytest.raises(KeyboardInterrupt):
        save(failing(), path)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (b"whole", [path])
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_a_bad_destination_is_explained(sqlite_store, tmp_path):
    causes = {
        tmp_path: "Is a directory",
        tmp_path / "missing" / "out.csv": "No such file",
        tmp_path / sqlite_store.engine.url.database: "is a database",
    }
    for path, cause in causes.items():
        with pytest.raises(InvalidInputError, match=cause):
            save(export_table(sqlite_store, COMMAND_LINE, ExportRequest()), path)


def test_only_a_message_that_was_read_as_english_has_a_tone(store):
    scores = {
        "1": judgement(tone=0.5),
        "2": judgement("unread", tone=0.5),
        "3": judgement("red", tone=0.5, language="de"),
    }
    ids = add(store, *(post(id_, int(id_), thread=id_) for id_ in scores))
    judge(store, {ids[id_]: score for id_, score in scores.items()})
    assert list(column(store, "tone").values()) == ["0.5000", "", ""]
    threads = rows_of(store, ExportRequest("threads"))
    assert [row["first_tone"] for row in threads] == ["0.5000", "", ""]
