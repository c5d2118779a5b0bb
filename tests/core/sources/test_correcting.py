"""Remembering how a forum's files are read, warning of misreadings, and putting them right."""

import random
from datetime import timedelta

import pytest
from sqlalchemy import select

from core import clock
from core.accounts.access import COMMAND_LINE
from core.cases.actions import resolve_case
from core.cases.labels import label_message
from core.cases.notes import add_person_note
from core.cases.views import CaseVersion
from core.sources import importing, summary
from core.sources.importing import import_files
from core.sources.options import DateOrder, Markup, ReadOptions
from core.sources.uploads import Upload, preview_uploads
from db.tables.cases import CaseRow, DecisionRow, NoteRow, State
from db.tables.forum import ThreadRow
from db.tables.reporting import HourlyCountRow
from tests.support.accounts import add_team
from tests.support.forum import judge, post, take_in
from tests.support.reading import bodies, json_lines, stored, utc

NOW = utc(2026, 6, 20, 12)
HEADER = "Entry ref,Strand,Replying to,Penned by,Sent,Message\n"
ROWS = (
    "1,1,,kit,2026-06-20 08:00,I cannot go on.\n"
    "2,1,1,jo,2026-06-20 08:30,Stay with us.\n"
    "3,1,2,kit,2026-06-20 09:00,It is no better.\n"
    "4,4,,ash,2026-06-20 09:30,Stay with us.\n"
)
COLUMNS = {
    "id": "Entry ref",
    "thread_id": "Strand",
    "parent_id": "Replying to",
    "author": "Penned by",
    "created_at": "Sent",
}
TIMED = "id,author,created_at,edited_at,body\n"


@pytest.fixture(autouse=True)
def midsummer():
    with clock.stopped_at(NOW):
        yield


@pytest.fixture
def load(store, tmp_path):
    def run(text, name="export.csv", into=store, source="forum", afresh=False, **options):
        (path := tmp_path / name).write_text(text)
        given = ReadOptions(**options)
        report = import_files(into, COMMAND_LINE, [path], given, source=source, afresh=afresh)
        assert report.problems == []
        return report

    return run


def rows_of(store, table):
    with store.read() as session:
        return session.scalars(select(table)).all()


def outline(store):
    """All that a reading decides, free of the store's own numbers."""
    messages = stored(store)
    names = {row.id: name for name, row in messages.items()}
    threads = {row.id: (row.external_id, row.message_count) for row in rows_of(store, ThreadRow)}
    assert set(threads) == {row.thread_id for row in messages.values()}
    return {
        name: (
            m.author,
            m.created_at,
            m.body,
            threads[m.thread_id],
            m.position,
            names.get(m.parent_id),
        )
        for name, m in messages.items()
    }


def test_columns_markup_and_zone_are_remembered_for_their_own_forum(store, load):
    load(HEADER + ROWS, columns=COLUMNS, markup=Markup.HTML, timezone="Europe/Athens")
    later = HEADER + "5,4,4,jo,2026-06-20 13:00,<b>Hello</b>\n"
    report = load(later)
    fifth = stored(store)["5"]
    assert (fifth.author, fifth.created_at, fifth.body) == ("jo", utc(2026, 6, 20, 10), "Hello")
    assert "time zone: Europe/Athens" in summary.describe_formats(report)[-1]
    assert not load(later, source="another").remembered
    assert not load(later.replace("Hello", "Again"), afresh=True).remembered


def test_what_is_remembered_is_used_only_where_it_fits(store, load):
    load(HEADER + ROWS, columns=COLUMNS, markup=Markup.HTML)
    load(json_lines({"id": "n", "author": "ren", "body": "1 <b> 2"}), "native.jsonl")
    load("Entry ref,Penned by,Likes,Message\nfew,lee,3,<i>Fewer</i>\n")
    load("h1,Without a header\n", header=False, columns={"id": "1", "body": "2"})
    load("h2,Nor this one\n")
    load("body,id\nWith a header,h3\n")
    load(HEADER + "9,9,,jo,2026-06-20 10:00,<i>As at first</i>\n")
    found = {name: (row.author, row.body) for name, row in stored(store).items()}
    assert {name: found[name] for name in found.keys() - set("1234")} == {
        "n": ("ren", "1 <b> 2"),
        "few": ("lee", "Fewer"),
        "h1": (None, "Without a header"),
        "h2": (None, "Nor this one"),
        "h3": (None, "With a header"),
        "9": ("jo", "As at first"),
    }


def test_a_remembered_order_of_dates_yields_to_a_file_that_shows_its_own(store, load):
    load(TIMED + "1,kit,03/04/2026,,a\n", date_order=DateOrder.DAY_FIRST)
    load(TIMED + "2,kit,05/04/2026,,b\n")
    load(TIMED + "3,kit,05/04/2026,,c\n4,kit,05/24/2026,,d\n")
    assert [row.created_at.month for _, row in sorted(stored(store).items())] == [4, 4, 5, 5]


def test_unused_columns_and_future_times_are_warned_of(load):
    warnings = " ".join(summary.describe_warnings(load(HEADER + ROWS)))
    for field in ("id", "parent_id", "author", "created_at"):
        assert f"{field}={COLUMNS[field]}" in warnings
    assert summary.describe_warnings(load(HEADER + ROWS, columns=COLUMNS)) == []
    [future] = summary.describe_warnings(load(HEADER + ROWS, timezone="America/Sao_Paulo"))
    assert future.startswith("Dated in the future: 1 message.")
    foreign = load("id,Verfasser,created_at,body\n7,kit,2026-01-01,Hallo\n", source="de")
    assert "No column was read as the author" in summary.describe_warnings(foreign)[0]
    chat = load("AuthorID,Author,Date,Content\n81,kit,2026-01-01,Hello\n", source="chat")
    assert summary.describe_warnings(chat) == []
    assert summary.describe_warnings(load("body\nOnly words\n", source="bare")) == []


def test_the_preview_finds_future_times_beyond_the_rows_that_it_shows(sqlite_store):
    rows = "".join(f"{n},kit,2026-06-{19 if n < 2500 else 21},,Hello\n" for n in range(2502))
    uploads = [Upload("long.csv", (TIMED + rows).encode())]
    preview = preview_uploads(sqlite_store, COMMAND_LINE, uploads, ReadOptions())
    assert (preview.whole, preview.report.future) == (False, 2)


def test_the_right_zone_corrects_times_keeps_decisions_and_lets_edits_in(store, load):
    team = add_team(store)
    rows = TIMED + "1,kit,2026-06-20 19:00,2026-06-20 19:30,Goodbye.\n2,jo,2026-06-20 19:10,,Hi.\n"
    assert load(rows).future == 2
    first = stored(store)["1"].id
    judge(store, {first: "crisis"})
    [case] = rows_of(store, CaseRow)
    resolve_case(
        store, team.moderator, CaseVersion(case.id, case.version), "No action needed", "red"
    )

    again = load(rows.replace("Hi.", "Hello."), timezone="Asia/Tokyo")
    assert (again.stored.new, again.corrected, again.future) == (0, 2, 0)
    row = stored(store)["1"]
    assert (row.created_at, row.edited_at) == (utc(2026, 6, 20, 10), utc(2026, 6, 20, 10, 30))
    assert (row.id, row.triage) == (first, "red")
    assert [case.state for case in rows_of(store, CaseRow)] == [State.CLOSED]
    assert [row.hour for row in rows_of(store, HourlyCountRow) if row.messages] == [row.created_at]

    edit = load(TIMED + "1,kit,2026-06-20 19:00,2026-06-20 20:00,It is worse.\n")
    assert (edit.stored.edited, edit.stored.doubtful, edit.corrected) == (1, 0, 0)
    assert bodies(store) == {"1": "It is worse.", "2": "Hello."}


def test_a_time_in_the_future_is_corrected_by_a_mended_file_alone(store, load):
    load(TIMED + "1,kit,2026-06-20 19:00,,Hello.\n")
    assert load(TIMED + "1,kit,2026-06-20 19:00+09:00,,Hello.\n").corrected == 1
    assert load(TIMED + "1,kit,2026-06-20 19:00,,Hello.\n").corrected == 0
    assert stored(store)["1"].created_at == utc(2026, 6, 20, 10)


def test_a_crisis_that_only_seemed_old_gets_its_case(store, load):
    rows = TIMED + "1,kit,06/07/2026 10:00,,Goodbye.\n"
    with clock.stopped_at(utc(2026, 7, 6, 12)):
        load(rows, date_order=DateOrder.MONTH_FIRST)
        judge(store, {stored(store)["1"].id: "crisis"})
        assert rows_of(store, CaseRow) == []
        load(rows, date_order=DateOrder.DAY_FIRST)
    assert [case.state for case in rows_of(store, CaseRow)] == [State.OPEN]


def test_a_zone_moves_neither_a_live_message_nor_another_forums(store, load, tmp_path):
    take_in(store, live := post("1", author="kit", body="Hello.", thread=None))
    load(TIMED + "2,jo,2026-03-01 12:00,,Hi.\n")
    load(TIMED + "1,kit,2026-03-01 12:00,,Hello.\n", timezone="Asia/Tokyo")
    (other := tmp_path / "other.csv").write_text(TIMED + "2,sam,2026-03-01 12:00,,Another.\n")
    assert import_files(store, COMMAND_LINE, [other]).problem_count == 1
    assert {row.created_at for row in stored(store).values()} == {live.created_at}


def test_half_understood_rows_are_completed_with_their_cases_and_notes(store, load):
    team = add_team(store)
    assert load(HEADER + ROWS).stored.new == 3  # two rows look the same
    ids = {row.body: row.id for row in stored(store).values()}
    judge(store, {ids["I cannot go on."]: "crisis", ids["It is no better."]: "red"})
    label_message(store, team.moderator, ids["Stay with us."], "green")
    add_person_note(store, team.moderator, rows_of(store, CaseRow)[0].person_id, "Rang them.")

    again = load(HEADER + ROWS, columns=COLUMNS)
    assert (again.stored.new, again.corrected) == (1, 3)
    now = stored(store)
    assert (set(now), now["2"].triage_human) == (set("1234"), "green")
    [case] = [case for case in rows_of(store, CaseRow) if case.state == State.OPEN]
    assert (case.thread_id, case.person_id) == (now["1"].thread_id, now["1"].person_id)
    assert [note.person_id for note in rows_of(store, NoteRow)] == [case.person_id]
    assert load(HEADER + ROWS).stored.unchanged == 4


@pytest.mark.parametrize("seed", range(6))
def test_a_corrected_import_ends_as_a_right_one_does(store, new_store, load, seed, monkeypatch):
    monkeypatch.setattr(importing, "_MOVED_AT_ONCE", 4)
    chance, rows = random.Random(seed), []
    for n in range(1, 15):
        parent = chance.choice([None, *rows, *rows])
        thread, time = parent[1] if parent else n, f"2026-06-19 10:{n:02}"
        rows.append(
            (n, thread, parent[0] if parent else "", chance.choice("abc"), time, f"<p>No. {n}</p>")
        )
    chance.shuffle(rows)
    text = HEADER + "".join(",".join(map(str, row)) + "\n" for row in rows)
    columns = {name: at for name, at in COLUMNS.items() if name != "thread_id" or seed % 2}
    right = {"columns": columns, "timezone": "Europe/Athens", "markup": Markup.HTML}
    load(text, into=(control := new_store()), **right)

    load(text, columns={name: at for name, at in columns.items() if chance.random() < 0.4})
    assert load(text, **right).stored.new == 0
    assert outline(store) == outline(control)


def test_rows_without_ids_are_not_doubled_by_a_new_zone_nor_taken_for_later_posts(store, load):
    rows = "author,created_at,body\nkit,2026-06-19 10:00,Help.\n"
    load(rows)
    load(rows + "kit,2026-06-19 15:07,Help.\n", timezone="Europe/Athens")
    times = sorted(row.created_at for row in stored(store).values())
    assert times == [utc(2026, 6, 19, 7), utc(2026, 6, 19, 12, 7)]


def test_new_markup_keeps_a_label_and_opens_no_case_on_an_old_message(store, load):
    team = add_team(store)
    rows = TIMED + f"1,kit,{NOW - timedelta(days=90)},,<p>Fine now.</p>\n"
    load(rows)
    label_message(store, team.moderator, stored(store)["1"].id, "green")
    again = load(rows, markup=Markup.HTML)
    assert (again.corrected, again.stored.edited) == (1, 0)
    row = stored(store)["1"]
    assert (row.body, row.may_open_case) == ("Fine now.", False)
    assert [decision.revision for decision in rows_of(store, DecisionRow)] == [row.revision]
