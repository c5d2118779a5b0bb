import os
import shutil
import sqlite3
import stat
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from functools import cache
from types import SimpleNamespace

import pytest
from sqlalchemy import MetaData, text

from core import clock
from core.accounts.access import COMMAND_LINE
from core.accounts.sessions import sign_in
from core.cases.detail import get_case
from core.cases.queue import list_cases
from core.cases.views import QueueFilter
from core.errors import UnavailableError
from core.ingest.forgetting.copies import sweep_scratch
from core.ingest.forgetting.erasure import erase_author
from core.ingest.forgetting.retention import RetentionSettings, forget_expired
from core.scoring.scorer import score_pending
from core.service.backup import back_up
from core.store import Store
from core.threads.search import search_messages
from core.threads.search_index import index_all
from db import engine, schema
from db.engine import read_only, sqlite_url, writing_once
from db.ingest.labels import refresh_thread_labels
from db.service.backup_rows import is_copied
from db.service.health import beat
from db.service.integrity import missing_parts
from db.threads.filters import Filters
from db.versions import known_version, known_versions
from tests.support.accounts import PASSWORD, actor_for
from tests.support.fiction import ADMIN
from tests.support.kept_stores import kept_file, unpack_backup, unpack_postgres, unpack_sqlite
from tests.support.whole_stores import (
    contents,
    files_in,
    restore_backup,
    run_until_killed,
    without_alert_marks,
)

EARLIER = ["0001", "0002"]  # the schemas that were released, and so have users' stores
NEWEST = known_versions()[-1]
COPY = "lightkeeper.db.before-upgrade"

# These tests reflect tables for their columns alone.
pytestmark = pytest.mark.filterwarnings("ignore:Skipped unsupported reflection of expression")


@pytest.fixture(scope="session")
def kept_databases(postgres):
    return cache(lambda version: unpack_postgres(version, postgres))


@pytest.fixture
def old_store(tmp_path, postgres, kept_databases):
    """Gives the URL of a store as an earlier release left it. SQLite's is in `tmp_path`."""

    def make(backend="sqlite", version=EARLIER[-1]):
        if backend == "sqlite":
            return unpack_sqlite(version, tmp_path)
        return postgres.url(postgres.create_database(kept_databases(version)))

    return make


def tables_of(url):
    tables = MetaData()
    with read_only(url) as session:
        tables.reflect(session.connection(), only=lambda name, _: is_copied(name))
    return tables


def less_summaries(rows):
    """Without what threads hold of their messages' labels, which an upgrade works out again."""
    summary = dict.fromkeys(("triage", "helpfulness", "harmful_replies"))
    return rows | {"threads": [thread | summary for thread in rows["threads"]]}


def version_of(url):
    with read_only(url) as session:
        return known_version(session.connection(), "store")


def test_each_earlier_schema_has_its_stores():
    files = [kept_file(version, each) for version in EARLIER for each in ("sqlite", "postgres")]
    assert [file.name for file in files if not file.exists()] == [], (
        "On the commit of that release, run `python -m tests.support.kept_stores`"
    )


@pytest.mark.parametrize("version", EARLIER)
def test_an_earlier_store_opens_whole_and_works(old_store, backend, version, models):
    url = old_store(backend, version)
    tables = tables_of(url)
    before = contents(url, tables)
    assert (version_of(url), all(before.values())) == (version, True)
    with Store.open(url) as store:
        assert version_of(url) == NEWEST
        after = contents(url, tables)
        assert less_summaries(after) == less_summaries(before)
        with store.write() as session:
            scored = [row["id"] for row in after["threads"] if row["harmful_replies"] is not None]
            refresh_thread_labels(session, scored)
        assert contents(url, tables) == after
        with store.read() as session:
            assert missing_parts(session.connection()) == []
            if backend == "postgres":
                assert session.scalar(text("SELECT 1 FROM pg_stats WHERE tablename = 'messages'"))
        admin = actor_for(store, sign_in(store, ADMIN, PASSWORD, "192.0.2.2"))
        assert score_pending(store, models, lambda *_: None).scored
        index_all(store)
        assert len(search_messages(store, admin, Filters(search="lighthouse")).rows) == 1
        first = list_cases(store, admin, QueueFilter()).rows[0]
        assert get_case(store, admin, first.id).notes


@pytest.mark.parametrize("version", EARLIER)
def test_an_earlier_store_is_backed_up_as_it_is_and_upgraded_on_restoring(
    old_store, empty_url, backend, version, tmp_path
):
    source, url = old_store(backend, version), empty_url("postgres")
    back_up(source, tmp_path / "b")
    restore_backup(tmp_path / "b", url)
    assert (version_of(source), version_of(url)) == (version, NEWEST)
    Store.open(source).close()
    assert contents(url, without=["audit"]) == contents(source, without=["audit"])


@pytest.mark.parametrize("version", EARLIER[1:])  # the first release made no backups
def test_a_backup_that_an_earlier_release_made_restores(
    old_store, empty_url, backend, version, tmp_path, monkeypatch
):
    monkeypatch.setattr("core.service.backup.STALE_AFTER", timedelta.min)  # whatever the date
    source, url = old_store("sqlite", version), empty_url(backend)
    restored = restore_backup(unpack_backup(version, tmp_path), url)
    Store.open(source).close()
    # A restore is audited, and that of an old backup ends sessions and drops waiting alerts.
    changed = ["audit", "sessions", "account_links", "alert_deliveries"]
    expected = contents(source, without=changed)
    assert (version_of(url), restored.messages) == (NEWEST, len(expected["messages"]))
    found = contents(url, without=changed)
    assert without_alert_marks(found.pop("cases")) == without_alert_marks(expected.pop("cases"))
    assert found == expected
    with Store.open(url) as store:
        admin = actor_for(store, sign_in(store, ADMIN, PASSWORD, "192.0.2.2"))
        first = list_cases(store, admin, QueueFilter()).rows[0]
        assert get_case(store, admin, first.id).notes


def test_sqlite_is_copied_first_and_the_copy_restores(old_store, empty_url, tmp_path, caplog):
    url, restored = old_store(), empty_url()
    tables = tables_of(url)
    before = contents(url, tables)
    Store.open(url).close()
    copy = tmp_path / COPY
    assert str(copy) in caplog.text
    assert files_in(tmp_path).keys() == {"lightkeeper.db", COPY}
    assert stat.S_IMODE(copy.stat().st_mode) == 0o600
    assert version_of(sqlite_url(copy)) == EARLIER[-1]
    assert contents(sqlite_url(copy), tables) == before
    restore_backup(copy, restored)
    assert contents(restored, without=["audit"]) == contents(url, without=["audit"])


def test_without_room_for_the_copy_nothing_is_changed(old_store, tmp_path, monkeypatch):
    url = old_store()
    before = (tmp_path / "lightkeeper.db").read_bytes()
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=100_500_000))
    with pytest.raises(UnavailableError, match="needs 101 MB"):
        Store.open(url)
    assert [content for content in files_in(tmp_path).values() if content] == [before]


def erase(store, copy):
    erase_author(store, COMMAND_LINE, "plover")


def expire(store, copy):
    with store.write() as session:
        RetentionSettings(keep_days=1).save(session)
    assert forget_expired(store)


def wait_a_week(store, copy):
    os.utime(copy, (0, time.time() - 7.1 * 86400))
    sweep_scratch(store)


def start_after_a_week(store, copy):
    os.utime(copy, (0, time.time() - 7.1 * 86400))
    Store.open(store.url).close()


@pytest.mark.parametrize("event", [erase, expire, wait_a_week, start_after_a_week])
def test_the_copy_does_not_outlive_the_words_or_a_week(old_store, tmp_path, event):
    with Store.open(old_store()) as store:
        forget_expired(store)
        sweep_scratch(store)
        assert b"lighthouse" in files_in(tmp_path)[COPY]
        event(store, tmp_path / COPY)
    assert files_in(tmp_path).keys() == {"lightkeeper.db"}


def test_a_second_start_waits_for_a_long_upgrade_which_shows_progress(
    old_store, backend, monkeypatch, caplog
):
    url, migrate, migrated = old_store(backend), schema.migrate, []

    def migrate_slowly(connection):
        migrated.append(migrate(connection))
        time.sleep(0.5)

    monkeypatch.setattr(schema, "migrate", migrate_slowly)
    monkeypatch.setattr(schema, "REPORT_SECONDS", 0.1)
    monkeypatch.setattr(engine, "LOCK_TIMEOUT_SECONDS", 0.25)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda _: Store.open(url).close(), range(2)))
    assert (len(migrated), version_of(url)) == (1, NEWEST)
    assert "Waiting for another process" in caplog.text
    assert "Changing its tables" in caplog.text


def test_a_store_that_the_earlier_release_is_serving_is_not_upgraded(old_store, monkeypatch):
    url, stop = old_store(), threading.Event()

    def beat_once():
        with writing_once(url) as session:
            beat(session, {"scorer": None}, clock.now())

    def serve():
        while not stop.wait(0.05):
            beat_once()

    beat_once()
    with ThreadPoolExecutor(1) as pool:
        pool.submit(serve)
        try:
            with pytest.raises(UnavailableError, match="earlier release is still serving"):
                Store.open(url)
        finally:
            stop.set()
    assert version_of(url) == EARLIER[-1]
    monkeypatch.setattr(schema, "QUIET_SECONDS", 0.2)
    Store.open(url).close()
    assert version_of(url) == NEWEST


def test_a_killed_upgrade_changes_nothing_and_the_next_start_finishes_it(old_store, backend):
    url = old_store(backend)
    tables = tables_of(url)
    before = contents(url, tables)
    # When all of the migration has run, and SQLite has had to write it to the log.
    program = """
        from sqlalchemy import Engine, event
        from core.store import Store

        @event.listens_for(Engine, "after_cursor_execute")
        def watch(connection, cursor, statement, *_):
            if statement == "BEGIN IMMEDIATE":
                cursor.connection.execute("PRAGMA cache_size = 1")
            if statement.startswith("UPDATE lightkeeper_version"):
                die()

        Store.open(sys.argv[1])
    """
    run_until_killed(program, url)
    assert version_of(url) == EARLIER[-1]
    assert contents(url, tables_of(url)) == before
    Store.open(url).close()
    assert version_of(url) == NEWEST
    assert less_summaries(contents(url, tables)) == less_summaries(before)


@pytest.mark.parametrize("crashed", [False, True])
def test_a_newer_sqlite_store_is_refused_byte_for_byte(old_store, tmp_path, crashed):
    old_store()
    folder = tmp_path / "newer"
    folder.mkdir()
    with closing(sqlite3.connect(tmp_path / "lightkeeper.db", isolation_level=None)) as newer:
        newer.execute("UPDATE lightkeeper_version SET version_num = '9999'")
        if crashed:  # the change is in the log alone
            shutil.copy(tmp_path / "lightkeeper.db-wal", folder)
            shutil.copy(tmp_path / "lightkeeper.db", folder)
    if not crashed:
        shutil.copy(tmp_path / "lightkeeper.db", folder)
    before, url = files_in(folder), sqlite_url(folder / "lightkeeper.db")
    for use in (Store.open, lambda url: back_up(url, folder)):
        with pytest.raises(UnavailableError, match="newer Lightkeeper"):
            use(url)
    after = files_in(folder)
    if crashed:
        del after["lightkeeper.db-shm"]  # SQLite's index of the log, which any reader builds
    assert after == before


def test_a_newer_postgres_store_is_refused_untouched(copy_of_fiction):
    url = copy_of_fiction("postgres")
    with writing_once(url) as session:
        session.execute(text("UPDATE lightkeeper_version SET version_num = '9999'"))
    before = contents(url)
    with pytest.raises(UnavailableError, match="schema 9999"):
        Store.open(url)
    assert contents(url) == before
