import sqlite3
import stat
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta, timezone

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import create_engine, inspect, select, text

from core.errors import UnavailableError
from core.store import Store
from db import engine
from db.settings import read_setting, write_setting
from db.tables import metadata
from db.tables.scoring import HeadsRow
from db.tables.threads import INDEX_TABLE
from db.versions import VERSION_TABLE


@pytest.mark.filterwarnings("ignore:.*expression-based index")
def test_the_migrations_make_the_declared_tables(store):
    with store.engine.connect() as connection:
        options = {
            "version_table": VERSION_TABLE,
            "include_name": lambda name, *_: not (name or "").startswith(INDEX_TABLE),
        }
        context = MigrationContext.configure(connection, opts=options)
        assert compare_metadata(context, metadata) == []
        if connection.dialect.name == "sqlite":  # where Alembic skips an index on an expression
            made = set(connection.exec_driver_sql("SELECT name FROM sqlite_master").scalars())
            assert {index.name for each in metadata.sorted_tables for index in each.indexes} <= made


def test_writers_take_turns(store):
    def count(_):
        with store.write() as session:
            before = read_setting(session, "count") or {"n": 0}
            write_setting(session, "count", {"n": before["n"] + 1})

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(count, range(40)))
    with store.read() as session:
        assert read_setting(session, "count") == {"n": 40}


def test_a_failed_write_leaves_nothing(store):
    with pytest.raises(ZeroDivisionError), store.write() as session:
        write_setting(session, "half", {})
        raise ZeroDivisionError
    with store.read() as session:
        assert read_setting(session, "half") is None


def test_times_come_back_in_utc(store):
    moment = datetime(2026, 1, 1, 3, tzinfo=timezone(timedelta(hours=9)))
    with store.write() as session:
        session.add(HeadsRow(fingerprint="f", blob=b"", created_at=moment))
    with store.read() as session:
        stored = session.scalar(select(HeadsRow.created_at))
    assert (stored, stored.tzinfo) == (moment, UTC)


def test_sqlite_files_are_private_and_in_wal_mode(tmp_path):
    with Store.open(f"sqlite:///{tmp_path}/new/store.db") as store, store.read() as session:
        assert session.scalar(text("PRAGMA journal_mode")) == "wal"
        modes = [stat.S_IMODE(path.stat().st_mode) for path in (tmp_path / "new").iterdir()]
    assert modes == [0o600] * 3


def test_a_foreign_sqlite_file_is_left_untouched(tmp_path):
    path = tmp_path / "forum.db"
    sqlite3.connect(path).execute("CREATE TABLE posts (id)").connection.close()
    before = path.read_bytes()
    with pytest.raises(UnavailableError, match="not made by Lightkeeper"):
        Store.open(f"sqlite:///{path}")
    assert path.read_bytes() == before


def test_a_foreign_postgres_database_is_left_untouched(postgres):
    url = postgres.url(postgres.create_database())
    forum = create_engine(url)
    with forum.begin() as connection:
        connection.execute(text("CREATE TABLE posts (id int)"))
    with pytest.raises(UnavailableError, match="not made by Lightkeeper"):
        Store.open(url)
    assert inspect(forum).get_table_names() == ["posts"]
    forum.dispose()


def test_a_newer_store_is_refused(store):
    with store.write() as session:
        session.execute(text(f"UPDATE {VERSION_TABLE} SET version_num = '9999'"))
    with pytest.raises(UnavailableError, match="newer Lightkeeper"):
        Store.open(store.url)


def test_a_locked_file_is_explained(sqlite_store, monkeypatch):
    monkeypatch.setattr(engine, "LOCK_TIMEOUT_SECONDS", 0)
    other = sqlite3.connect(sqlite_store.engine.url.database)
    other.execute("BEGIN IMMEDIATE")
    with pytest.raises(UnavailableError, match="locked"), sqlite_store.write():
        pass
    other.close()


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("forum.db", "not a URL"),
        ("mysql://me:hunter2@/forum", "cannot be a mysql"),
        ("sqlite://", "needs a file"),
        ("sqlite:///{folder}/notes.txt", "not a database"),
        ("postgresql://me:hunter2@/forum?host={folder}", "cannot be reached.*No such file"),
        ("postgresql://me:a@hunter2@/forum?host={folder}", "%40"),
    ],
)
def test_a_bad_address_is_explained_without_its_password(tmp_path, url, cause):
    (tmp_path / "notes.txt").write_text("Not a database. " * 20)
    with pytest.raises(UnavailableError, match=cause) as caught:
        Store.open(url.format(folder=tmp_path))
    assert "hunter2" not in str(caught.value)


def test_the_default_store_may_lie_in_a_folder_of_any_name(tmp_path, monkeypatch):
    home = tmp_path / "Zoë's 100%25 data?#"
    monkeypatch.setenv("LIGHTKEEPER_HOME", str(home))
    with Store.open() as store, Store.open(store.url) as again:
        assert store.secret == again.secret
    assert (list(tmp_path.iterdir()), (home / "lightkeeper.db").exists()) == ([home], True)


def test_an_empty_file_is_made_private(tmp_path):
    (tmp_path / "store.db").touch(mode=0o644)
    Store.open(f"sqlite:///{tmp_path}/store.db").close()
    assert stat.S_IMODE((tmp_path / "store.db").stat().st_mode) == 0o600


def test_a_database_that_cannot_hold_emoji_is_refused(postgres):
    with pytest.raises(UnavailableError, match="LATIN1"):
        Store.open(postgres.url(postgres.create_database(encoding="LATIN1")))
