"""The store and a forum's database behind a real PgBouncer in transaction mode."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psycopg
import pytest
from sqlalchemy import text

from core.accounts.access import COMMAND_LINE
from core.errors import LightkeeperError
from core.sources.live import admin
from core.sources.live.database import import_query
from core.sources.live.polling import poll_due
from core.sources.options import ReadOptions
from core.store import Store
from tests.support.fiction import fill_every_table
from tests.support.forum import post, take_in
from tests.support.postgres import running_pgbouncer
from tests.support.reading import bodies, stored, utc
from tests.support.whole_stores import lightkeeper


@pytest.fixture(scope="module")
def pooled_database(postgres):
    """Makes empty databases, whose transactions take turns on three server connections."""
    with running_pgbouncer(postgres) as through:

        def make():
            url = through(postgres.url(postgres.create_database()))
            with ExitStack() as stack:
                for _ in range(3):
                    stack.enter_context(psycopg.connect(url)).execute("SELECT 1")
            return url

        yield make


def test_a_store_is_filled_backed_up_and_restored(pooled_database, models, tmp_path):
    url, other = pooled_database(), pooled_database()
    with Store.open(url) as store:
        fill_every_table(store, models)
        before = bodies(store)
    assert lightkeeper(url, "export", "messages", "-o", tmp_path / "all.csv").exit_code == 0
    assert lightkeeper(url, "backup", tmp_path / "backup").exit_code == 0
    Store.open(other).close()
    restored = lightkeeper(other, "restore", tmp_path / "backup")
    assert restored.exit_code == 0, restored.output
    with Store.open(other) as store:
        assert bodies(store) == before


def test_writers_take_turns_and_leave_nothing_on_the_connections(pooled_database):
    with Store.open(pooled_database()) as store, ThreadPoolExecutor(4) as writers:
        list(writers.map(lambda n: take_in(store, post(str(n), n)), range(24)))
        assert sorted(row.position for row in stored(store).values()) == list(range(24))
        left = text(
            "SELECT current_setting('enable_seqscan'),"
            " (SELECT count(*) FROM pg_prepared_statements),"
            " (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory')"
        )
        for _ in range(6):
            with store.read() as session:
                assert session.execute(left).one() == ("on", 0, 0)


@pytest.mark.parametrize("backend", ["postgres"])
def test_a_direct_connection_still_prepares_its_statements(store):
    with store.read() as session:
        counts = [
            session.scalar(text("SELECT count(*) FROM pg_prepared_statements")) for _ in range(8)
        ]
    assert counts[-1] > 0


def test_a_forums_database_is_read_and_never_written(pooled_database, sqlite_store):
    url = pooled_database()
    with psycopg.connect(url) as forum:
        forum.execute(
            "CREATE SEQUENCE numbers; CREATE TABLE posts AS SELECT n AS id, 'Hello' AS body, "
            "'2026-03-01 10:00+02'::timestamptz AS created_at FROM generate_series(1, 3) n"
        )
    config = {"kind": "database", "address": url, "query": "SELECT * FROM posts"}
    admin.save_feed(sqlite_store, COMMAND_LINE, "forum", {**config, "cursor_column": "id"})
    poll_due(sqlite_store)
    assert [row.created_at for row in stored(sqlite_store).values()] == [utc(2026, 3, 1, 8)] * 3

    def read(query):
        return import_query(sqlite_store, COMMAND_LINE, url, query, ReadOptions())

    read("SELECT 'limit' AS id, current_setting('statement_timeout') AS body")
    assert bodies(sqlite_store)["limit"] == "1min"
    with pytest.raises(LightkeeperError, match="read-only"):
        read("SELECT nextval('numbers') AS id, body FROM posts")
