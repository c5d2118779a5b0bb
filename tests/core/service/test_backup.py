import shutil
import sqlite3
import stat
from contextlib import closing
from datetime import timedelta
from itertools import count
from types import SimpleNamespace

import pytest
from sqlalchemy import inspect, select, text
from sqlalchemy.exc import DBAPIError

from core import clock
from core.accounts.sessions import sign_in
from core.cases.notes import add_person_note
from core.errors import InvalidInputError, UnavailableError
from core.reporting.export.exporting import export_table
from core.reporting.export.request import ExportRequest
from core.service.backup import back_up
from core.store import Store
from core.threads.search import search_messages
from core.threads.search_index import index_for_a_while
from db import engine
from db.engine import read_only, sqlite_file, sqlite_url
from db.service.integrity import missing_parts, sequences_behind
from db.tables import metadata
from db.tables.cases import NoteRow
from db.threads.filters import Filters
from db.versions import VERSION_TABLE
from tests.support.accounts import PASSWORD, actor_for
from tests.support.fiction import ADMIN
from tests.support.forum import add, judge, post
from tests.support.whole_stores import (
    contents,
    damage_table,
    files_in,
    lightkeeper,
    restore_backup,
    run_until_killed,
)


def test_the_fictional_store_has_rows_in_every_table(copy_of_fiction, backend):
    url = copy_of_fiction(backend)
    with read_only(url) as session:
        names = inspect(session.connection()).get_table_names()
    unfilled = set(names) - {name for name, rows in contents(url).items() if rows}
    left_out = {name for name in unfilled if not name.startswith("search_index")}
    assert left_out == {VERSION_TABLE}, "Give the new table rows in tests/support/fiction.py"


@pytest.mark.parametrize("target", ["sqlite", "postgres"])
def test_a_restored_store_is_the_same_and_works(
    copy_of_fiction, empty_url, backend, target, tmp_path, monkeypatch
):
    source, url = copy_of_fiction(backend), empty_url(target)
    before = contents(source)
    monkeypatch.setenv("PGTZ", "America/St_Johns")
    assert lightkeeper(source, "backup", tmp_path / "all.backup").exit_code == 0
    assert contents(source)["audit"][-1]["action"] == "backup.make"

    def compare_then_index(store, pause):
        after = contents(url)
        assert after["audit"].pop()["action"] == "backup.restore"
        assert after == before
        index_for_a_while(store, pause)

    monkeypatch.setattr("core.threads.search_index.index_for_a_while", compare_then_index)
    result = lightkeeper(url, "restore", tmp_path / "all.backup")
    assert "Restored 11 messages" in result.output
    assert result.exception is None

    with Store.open(source) as first, Store.open(url) as store:
        admin = actor_for(store, sign_in(store, ADMIN, PASSWORD, "192.0.2.2"))
        assert len(search_messages(store, admin, Filters(search="lighthouse")).rows) == 1
        keeper = actor_for(first, sign_in(first, ADMIN, PASSWORD, "192.0.2.2"))
        assert b"".join(export_table(store, admin, ExportRequest())) == b"".join(
            export_table(first, keeper, ExportRequest())
        )
        judge(store, {add(store, post("new", None, thread="new"))["new"]: "crisis"})
        add_person_note(store, admin, 1, "After the restore.")
        with store.read() as session:
            assert session.scalars(select(NoteRow.id).order_by("id")).all() == [1, 2, 4]
            assert missing_parts(session.connection()) == []
            assert sequences_behind(session.connection()) == []
            keys = inspect(session.connection()).get_multi_foreign_keys().values()
        assert sum(map(len, keys)) == sum(len(t.foreign_keys) for t in metadata.tables.values())
        with pytest.raises(DBAPIError, match="append-only"), store.write() as session:
            session.execute(text("DELETE FROM audit"))


def test_it_is_of_one_moment_and_keeps_no_writer_waiting(
    copy_of_fiction, empty_url, backend, tmp_path, monkeypatch
):
    monkeypatch.setattr("db.service.backup_files._PAGES_A_STEP", 20)
    monkeypatch.setattr(engine, "LOCK_TIMEOUT_SECONDS", 1)
    source, url, written = copy_of_fiction(backend), empty_url(), []

    def write_meanwhile(step, done):
        assert not (tmp_path / "b").exists()
        if step == "Copying" and len(written) < 5:
            written.append(done)
            add(store, post(f"meanwhile {len(written)}"))

    with Store.open(source) as store:
        add(store, post("only in the log so far"))
        before = contents(source, without=["audit"])
        back_up(source, tmp_path / "b", progress=write_meanwhile)
    restore_backup(tmp_path / "b", url)
    assert contents(url, without=["audit"]) == before
    assert len(written) == 5
    assert written == sorted(set(written))  # it went on, and did not start again


def test_it_is_private_and_replaces_nothing(copy_of_fiction, tmp_path):
    url, path = copy_of_fiction(), tmp_path / "b"
    back_up(url, path)
    assert (list(tmp_path.iterdir()), stat.S_IMODE(path.stat().st_mode)) == ([path], 0o600)
    before = files_in(tmp_path)
    with pytest.raises(UnavailableError, match="exists already"):
        back_up(url, path)
    assert files_in(tmp_path) == before

    rival = tmp_path / "rival"
    with pytest.raises(UnavailableError, match="exists already"):
        back_up(url, rival, progress=lambda *_: rival.write_text("Came meanwhile."))
    assert files_in(tmp_path) == before | {"rival": b"Came meanwhile."}


def test_a_folder_keeps_the_newest_of_each_store(copy_of_fiction, empty_url, tmp_path):
    url, other, now = copy_of_fiction(), empty_url(), clock.now()
    Store.open(other).close()
    (tmp_path / "notes.backup").touch()
    made = []
    for day, store in enumerate([other, url, url, url]):
        with clock.stopped_at(now + timedelta(days=day)):
            made.append(back_up(store, tmp_path, keep=2).path)
    assert set(tmp_path.iterdir()) == {tmp_path / "notes.backup", made[0], *made[2:]}


def test_a_killed_backup_leaves_no_file_and_the_next_clears_up(copy_of_fiction, tmp_path):
    url = copy_of_fiction()
    program = """
        from core.service.backup import back_up
        back_up(sys.argv[1], Path(sys.argv[2]), progress=lambda step, _: "Seal" in step and die())
    """
    run_until_killed(program, url, tmp_path)
    [leftover] = tmp_path.iterdir()
    assert (leftover.name[:13], stat.S_IMODE(leftover.stat().st_mode)) == (".lightkeeper-", 0o700)
    assert [back_up(url, tmp_path).path] == list(tmp_path.iterdir())


def test_two_at_once_leave_each_other_alone(copy_of_fiction, tmp_path):
    url, calls = copy_of_fiction(), count()
    back_up(url, tmp_path / "a", progress=lambda *_: next(calls) or back_up(url, tmp_path / "b"))
    assert files_in(tmp_path).keys() == {"a", "b"}


def test_it_never_fills_the_disk(copy_of_fiction, backend, tmp_path, monkeypatch):
    url = copy_of_fiction(backend)
    # From PostgreSQL the size is not known beforehand, so the room runs out midway.
    free = iter([10**9] * (5 if backend == "postgres" else 0) + [50_000_000])
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=next(free)))
    with pytest.raises(UnavailableError, match="has 50 MB"):
        back_up(url, tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_a_damaged_store_pushes_out_no_sound_backup(copy_of_fiction, tmp_path):
    url = copy_of_fiction()
    sound = back_up(url, tmp_path).path
    damage_table(url, "texts")
    with (
        clock.stopped_at(clock.now() + timedelta(days=1)),
        pytest.raises(UnavailableError, match="store is damaged"),
    ):
        back_up(url, tmp_path, keep=1)
    assert list(tmp_path.iterdir()) == [sound]


def test_a_store_that_cannot_be_written_is_still_backed_up(copy_of_fiction, tmp_path, monkeypatch):
    url = copy_of_fiction()
    monkeypatch.setattr(engine, "LOCK_TIMEOUT_SECONDS", 0)
    with closing(sqlite3.connect(sqlite_file(url))) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(UnavailableError, match="is whole, but is not in the audit trail"):
            back_up(url, tmp_path / "b")
    assert restore_backup(tmp_path / "b", sqlite_url(tmp_path / "new.db")).messages == 11


def test_mistakes_are_named_and_make_nothing(copy_of_fiction, empty_url, tmp_path):
    url = copy_of_fiction()
    with pytest.raises(UnavailableError, match="no store at"):
        back_up(sqlite_url(tmp_path / "absent.db"), tmp_path)
    with pytest.raises(InvalidInputError, match="holds no store"):
        back_up(empty_url("postgres"), tmp_path)
    with pytest.raises(UnavailableError, match=r"Cannot write .*: No such file"):
        back_up(url, tmp_path / "absent" / "b")
    with pytest.raises(InvalidInputError, match="--keep needs a folder"):
        back_up(url, tmp_path / "absent", keep=3)
    assert "no folder" in str(lightkeeper(url, "backup", f"{tmp_path}/absent/").exception)
    assert list(tmp_path.iterdir()) == []


def test_a_backup_cannot_be_spoilt_by_opening_it_as_a_store(backup):
    before = files_in(backup.parent)
    with pytest.raises(UnavailableError, match="is a backup"):
        Store.open(sqlite_url(backup))
    assert files_in(backup.parent) == before
