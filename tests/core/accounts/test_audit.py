import csv
from unittest.mock import Mock

import pytest
from sqlalchemy import text
from sqlalchemy.exc import DBAPIError

from core.accounts.access import COMMAND_LINE
from core.accounts.audit import TrailFilter, case_trail, list_topics, read_trail, record
from core.accounts.read_log import ReadLog, Shown
from core.cases.labels import label_message
from core.cases.notes import add_person_note
from core.errors import UnavailableError
from core.ingest.authors import rename_member
from core.reporting.audit_file import trail_as_csv
from core.reporting.export.exporting import export_table
from core.reporting.export.request import ExportRequest
from db.tables.forum import MessageRow
from db.threads.filters import Filters
from tests.support.forum import erase_regardless


@pytest.fixture
def trail(store, actors):
    with store.write() as session:
        record(session, None, "case.open", case_id=1, level="red")
        record(session, actors.moderator, "case.claim", case_id=1)
        record(session, actors.moderator, "case.claim", case_id=2)
        record(session, COMMAND_LINE, "export.messages", identified=True, until=None)
    return read_trail(store, actors.admin)


def test_the_database_refuses_to_rewrite_history(store, actors, trail, backend):
    own = {
        "sqlite": "INSERT OR REPLACE INTO audit SELECT * FROM audit",
        "postgres": "TRUNCATE audit",
    }
    for statement in ("UPDATE audit SET action = 'x'", "DELETE FROM audit", own[backend]):
        with pytest.raises(DBAPIError, match="append-only"), store.engine.begin() as connection:
            connection.execute(text(statement))
    assert read_trail(store, actors.admin) == trail


def test_an_entry_goes_with_its_failed_change(store, actors):
    with pytest.raises(ZeroDivisionError), store.write() as session:
        record(session, actors.admin, "case.claim")
        session.flush()
        raise ZeroDivisionError
    assert read_trail(store, actors.admin) == []


def test_a_case_has_its_own_trail_in_order(store, actors, trail):
    entries = case_trail(store, actors.moderator, 1)
    assert [(entry.actor_name, entry.action, entry.details) for entry in entries] == [
        ("Lightkeeper", "case.open", {"level": "red"}),
        ("Mo", "case.claim", {}),
    ]


def test_the_whole_trail_is_filtered_and_paged(store, actors, trail):
    admin = actors.admin
    assert (trail[0].actor_name, trail[0].details) == ("command line", {"identified": True})
    assert list_topics(store, admin) == ["case", "export"]
    assert read_trail(store, admin, topic="case", limit=2) == trail[1:3]
    assert read_trail(store, admin, actor_id=actors.moderator.id, before=trail[1].id) == [trail[2]]


def about(shift, message_id, **filters):
    person_id = shift.rows(MessageRow)[message_id - 1].person_id
    return read_trail(shift.store, shift.admin, person_id=person_id, **filters)


def test_a_members_trail_has_their_cases_labels_and_notes_by_name_until_erasure(any_shift):
    shift = any_shift
    red, calm, others = shift.post("ash", "red"), shift.post("ash"), shift.post("bo", "red")
    label_message(shift.store, shift.mo, calm, "green")
    add_person_note(shift.store, shift.mo, shift.case(red).person_id, "A note")
    entries = about(shift, red)
    assert [entry.action for entry in entries] == ["person.note", "label.triage", "case.open"]
    assert {name for entry in entries for name in entry.members.values()} == {"ash"}
    assert entries[0].readable_details == ()
    assert [entry.action for entry in about(shift, others)] == ["case.open"]
    erase_regardless(shift.store, shift.admin, "ash")
    assert about(shift, red)[0].action == "erase.author"
    assert {name for entry in about(shift, red) for name in entry.members.values()} == {None}


@pytest.mark.parametrize("table", ["messages", "threads"])
def test_an_export_is_in_the_trail_of_just_those_whose_words_it_held(any_shift, table):
    shift = any_shift
    posts = [shift.post(f"m{n}", community="near" if n % 3 else "far") for n in range(10)]
    reply = shift.post("replier", to=posts[0], community="far")
    far = Filters(communities=("far",))
    for request in (ExportRequest(table), ExportRequest(table, far, text=True)):
        export_table(shift.store, shift.admin, request)
    held = [post for post in (*posts, reply) if about(shift, post, topic="export")]
    assert held == posts[::3] + [reply] * (table == "messages")
    assert len(about(shift, posts[9], topic="export")) == 1


def test_a_read_is_recorded_once_a_sitting_and_again_for_anything_new(shift):
    ash, bo = shift.post("ash"), shift.post("bo")
    log = ReadLog(shift.store)

    def reads(actor, *messages):
        log.note(actor, Shown.SEARCH, messages=messages).result()
        return len(read_trail(shift.store, shift.admin, topic="read"))

    assert [reads(shift.mo, ash), reads(shift.mo, ash), reads(shift.mo)] == [1, 1, 1]
    assert [reads(shift.mo, ash, bo), reads(shift.mo, bo), reads(shift.sam, ash)] == [2, 2, 3]
    assert [reads(shift.team.analyst, ash), reads(shift.team.researcher, ash)] == [3, 4]
    shift.wait(minutes=31)
    assert reads(shift.mo, ash) == 5
    assert [entry.details for entry in about(shift, ash)][:2] == [{}, {"masked": True}]


def test_a_read_waits_for_the_store_while_its_page_does_not(shift, monkeypatch):
    post, log, at = shift.post("ash"), ReadLog(shift.store), shift.now
    with monkeypatch.context() as broken:
        broken.setattr(shift.store, "write", Mock(side_effect=UnavailableError("Full.")))
        log.note(shift.mo, Shown.THREAD, messages=[post]).result()
    shift.wait(minutes=5)
    with shift.store.write():  # as an import would
        written = log.note(shift.sam, Shown.THREAD, messages=[post])
        assert not written.done()
    written.result()
    assert [entry.at for entry in about(shift, post)] == [shift.now, at]


def test_reads_follow_a_member_whose_two_names_become_one(shift):
    old, new = shift.post("ash"), shift.post("rowan")
    ReadLog(shift.store).note(shift.mo, Shown.SEARCH, messages=[old]).result()
    with shift.store.write() as session:
        rename_member(session, 1, "ash", "rowan")
    assert [list(entry.members.values()) for entry in about(shift, new)] == [["rowan"]]


def test_the_download_has_every_page_with_names_that_no_spreadsheet_runs(shift, monkeypatch):
    monkeypatch.setattr("core.reporting.audit_file._READ_AT_ONCE", 2)
    case = shift.case(shift.post("=ash", "red"))
    shift.post("bo", "red")
    for _ in range(3):
        add_person_note(shift.store, shift.mo, case.person_id, "Private")
    text = b"".join(trail_as_csv(shift.store, shift.admin, TrailFilter(person_id=case.person_id)))
    rows = list(csv.DictReader(text.decode().splitlines()))
    assert [row["action"] for row in rows] == ["export.audit", *["person.note"] * 3, "case.open"]
    assert ({row["members"] for row in rows}, rows[1]["who"]) == ({"'=ash"}, "Mo")
    assert b"Private" not in text
