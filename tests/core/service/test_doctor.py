import os
import shutil
import sqlite3
from datetime import timedelta
from types import SimpleNamespace

import pytest
from sqlalchemy import inspect, text, update

from classifiers.encoder.cache import encoder_folder
from classifiers.encoder.weights import SHIPPED
from core import clock
from core.accounts.access import COMMAND_LINE, Role
from core.accounts.audit import record
from core.cases.alerts.channels import add_channel
from core.errors import UnavailableError
from core.service import doctor
from core.service.address import ListenAddress, note_listening
from core.service.doctor import examine, machine_checks, store_checks
from core.service.health import STOPPED
from core.settings import Environment
from core.sources.live.admin import save_feed
from core.store import Store
from db.engine import read_only, sqlite_file, sqlite_url
from db.service.health import beat
from db.tables.accounts import AccountRow
from db.tables.alerts import ChannelRow
from db.tables.scoring import ScoreRow
from db.tables.sources import FeedRow
from tests.support.accounts import add_team
from tests.support.fiction import NOWHERE
from tests.support.forum import add, judge, post
from tests.support.kept_stores import unpack_sqlite
from tests.support.whole_stores import contents, damage_table, files_in, lightkeeper

AMPLE = SimpleNamespace(free=10**11)


class Installation:
    """One with nothing wrong, until a test does something to it."""

    def __init__(self, store, patch, folder):
        self.store, self.patch, self.folder = store, patch, folder
        patch.setenv("LIGHTKEEPER_DB", store.url)
        patch.setattr(shutil, "disk_usage", lambda _: AMPLE)
        add_team(store)
        add_channel(store, COMMAND_LINE, "Pager", f"json://{NOWHERE}/hunter2")
        save_feed(store, COMMAND_LINE, "f", {"kind": "discourse", "address": f"http://{NOWHERE}"})
        self.set(AccountRow, password_hash="hunter2")
        self.set(ChannelRow, tested_at=clock.now())
        self.beat(*STOPPED)
        note_listening(store, ListenAddress("127.0.0.1", 8501))
        with store.write() as session:
            record(session, COMMAND_LINE, "backup.make")

    def set(self, row_class, **values):
        with self.store.write() as session:
            session.execute(update(row_class).values(**values))

    def sql(self, statement):
        with self.store.write() as session:
            session.execute(text(statement))

    def beat(self, *parts, minutes_ago=0, problem=None):
        with self.store.write() as session:
            beat(session, dict.fromkeys(parts, problem), ago(minutes_ago))

    def post(self, minutes_ago=0, label=None, **intake):
        with clock.stopped_at(ago(minutes_ago)):
            ids = add(self.store, post("1", None, "heron's words", author="heron"), **intake)
            if label:
                judge(self.store, {ids["1"]: label})

    def env(self, **variables):
        for name, value in variables.items():
            self.patch.setenv(f"LIGHTKEEPER_{name}", str(value))

    def free(self, size):
        self.patch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=size))


def ago(minutes):
    return clock.now() - timedelta(minutes=minutes)


def found(**options):
    return {result.name: result.problems for result in examine(**options) if result.problems}


@pytest.fixture(autouse=True)
def _built(models):
    """The doctor looks for them."""


def mount_on_nfs(it):
    (it.folder / "mounts").write_text(
        "a / ext4 rw 0 0\nb {} nfs4 rw 0 0\n".format(
            str(sqlite_file(it.store.url).parent).replace(" ", r"\040")
        )
    )
    it.patch.setattr(doctor, "MOUNTS", it.folder / "mounts")


def damage_models(it):
    encoder_folder(it.folder / "models", SHIPPED).mkdir(parents=True)
    it.env(HOME=it.folder)


def damage_file(it):
    it.store.close()
    damage_table(it.store.url, "studies")


def orphan_a_row(it):
    with it.store.engine.connect() as connection:
        connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
        connection.exec_driver_sql("INSERT INTO texts VALUES (7, 'heron', 'heron')")
        connection.commit()


def fail_a_model(it):
    it.post(label="green")
    it.set(ScoreRow, unread_reason="failed")


def keep_failing(it):
    ids = add(it.store, *(post(name, None, thread=name) for name in "abc"))
    judge(it.store, dict.fromkeys(ids.values(), "green"))
    it.set(ScoreRow, unread_reason="failed")


def use_old_sqlite(it):
    it.patch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(UnavailableError, match=r"SQLite 3\.34\.1"):
        Store.open()


def never_serve(it):
    it.sql("DELETE FROM heartbeats")


def leave_unscored(it):
    never_serve(it)
    it.post(live=False)


def back_up_long_ago(it):
    with clock.stopped_at(ago(60 * 24 * 9)), it.store.write() as session:
        record(session, COMMAND_LINE, "backup.make")


def lose_a_variable(it):
    config = {"kind": "discourse", "address": f"http://{NOWHERE}"}
    it.set(FeedRow, config=config | {"webhook_secret_variable": "LIGHTKEEPER_SECRET_HOOK"})


FAILURES = [
    ("Settings", "LIGHTKEEPER_PUBLIC_URL", lambda it: it.env(PUBLIC_URL="https://me:hunter2@x/y")),
    ("Settings", "needs all of", lambda it: it.env(OIDC_CLIENT_SECRET="hunter2")),
    ("Settings", "lacks config.json", lambda it: it.env(BASE_MODEL=it.folder)),
    ("Settings", "LIWC", lambda it: it.env(LIWC=it.folder / "absent.dic")),
    ("Disk space", "50 MB free", lambda it: it.free(50_000_000)),
    ("Disk space", "network file system", mount_on_nfs),
    ("File modes", "chmod go=", lambda it: sqlite_file(it.store.url).chmod(0o644)),
    ("File modes", "may not write", lambda it: it.patch.setattr(os, "access", lambda *_: False)),
    ("Models", "damaged", damage_models),
    ("Store", "no store at", lambda it: it.env(DB=sqlite_url(it.folder / "absent.db"))),
    ("Store", "needs 3.35 or later", use_old_sqlite),
    ("Store", "not a URL", lambda it: it.env(DB="hunter2")),
    ("Store", "reached", lambda it: it.env(DB=f"postgresql://me:hunter2@/x?host={it.folder}")),
    ("Store", "newer", lambda it: it.sql("UPDATE lightkeeper_version SET version_num = '9999'")),
    ("Store", "not made by", lambda it: it.sql("DROP TABLE lightkeeper_version")),
    ("Structure", "audit_no_delete", lambda it: it.sql("DROP TRIGGER audit_no_delete")),
    ("Structure", "ix_cases_since", lambda it: it.sql("DROP INDEX ix_cases_since")),
    ("Structure", "lacks: tags.at.", lambda it: it.sql("ALTER TABLE tags DROP COLUMN at")),
    ("Workers", "No worker", lambda it: it.beat(*STOPPED, minutes_ago=5)),
    ("Workers", "scorer has stopped", lambda it: it.beat("scorer", minutes_ago=5)),
    ("Workers", "MemoryError", lambda it: it.beat("jobs", problem="MemoryError")),
    ("Workers", "in the future", lambda it: it.beat("jobs", minutes_ago=-60)),
    ("Scoring", "has waited", lambda it: it.post(minutes_ago=5)),
    ("Scoring", "keep failing", keep_failing),
    ("Alerts", "failing since", lambda it: it.set(ChannelRow, failing_since=ago(5))),
    ("Alerts", "has waited", lambda it: it.post(minutes_ago=10, label="crisis")),
    ("Sources", "not been read", lambda it: it.set(FeedRow, started_at=ago(60), error="hunter2")),
    ("Sources", "could not be read", lambda it: it.set(FeedRow, refusals={"heron": False})),
    ("Admin", "No admin can", lambda it: it.set(AccountRow, disabled=True)),
    ("Admin", "No admin can", lambda it: it.set(AccountRow, password_hash=None)),
    ("TLS", "on 0.0.0.0", lambda it: note_listening(it.store, ListenAddress("0.0.0.0", 8501))),
    ("TLS", "People open", lambda it: it.env(PUBLIC_URL="http://triage.example")),
    ("Integrity", "damaged", damage_file),
    ("Integrity", "damaged", orphan_a_row),
]
WARNINGS = [
    ("Settings", "nearest is LIGHTKEEPER_PUBLIC_URL", lambda it: it.env(PUBLICURL="hunter2")),
    ("Disk space", "500 MB free", lambda it: it.free(500_000_000)),
    ("File modes", "mode 660", lambda it: sqlite_file(it.store.url).chmod(0o660)),
    ("Models", "not yet built", lambda it: it.env(HOME=it.folder)),
    ("Store", "schema 0001", lambda it: it.env(DB=unpack_sqlite("0001", it.folder))),
    ("Workers", "never been served", never_serve),
    ("Scoring", "Not yet scored: 1 message", leave_unscored),
    ("Scoring", "--retry-failed", fail_a_model),
    ("Alerts", "no alert channel", lambda it: it.sql("DELETE FROM alert_channels")),
    ("Alerts", "never been tested", lambda it: it.set(ChannelRow, tested_at=None)),
    ("Alerts", "failed its last", lambda it: it.set(ChannelRow, tested_at=None, problem="No.")),
    ("Alerts", "all its recipients", lambda it: it.set(ChannelRow, missed="heron@example.org")),
    ("Alerts", "hears of red", lambda it: it.set(ChannelRow, crisis_only=True)),
    ("Sources", "paused", lambda it: it.set(FeedRow, paused=True)),
    ("Sources", "last poll", lambda it: it.set(FeedRow, error="hunter2")),
    ("Sources", "LIGHTKEEPER_SECRET_HOOK", lose_a_variable),
    ("Admin", "no admin yet", lambda it: it.set(AccountRow, role=Role.MODERATOR)),
    ("Backups", "last backup was made", back_up_long_ago),
]
POSTGRES_FAILURES = [
    ("Structure", "lacks: tags.at.", "ALTER TABLE tags DROP COLUMN at"),
    ("Structure", "audit_append_only", "ALTER TABLE audit DISABLE TRIGGER audit_append_only"),
    ("Structure", "taken, in: accounts", "SELECT setval('accounts_id_seq', 1)"),
    ("Structure", "not let", "ALTER DATABASE {name} SET default_transaction_read_only = on"),
]


def test_every_check_is_made_to_complain():
    assert {name for name, *_ in FAILURES + WARNINGS} == {
        "Store",
        *machine_checks(),
        *store_checks(Environment()),
    }


def test_a_sound_installation_passes(store, monkeypatch, tmp_path):
    it = Installation(store, monkeypatch, tmp_path)
    it.env(PUBLIC_URL="https://triage.example", SECRET_FORUM="hunter2")
    note_listening(
        store, ListenAddress("0.0.0.0", 8501, "https://triage.example")
    )  # behind a proxy
    it.post(label="crisis")
    result = lightkeeper(store.url, "doctor")
    assert (result.exit_code, result.output.count("ok  ")) == (0, 14), result.output
    assert "skipped Integrity" in lightkeeper(store.url, "doctor", "--quick").output


@pytest.mark.parametrize(
    ("status", "name", "words", "spoil"),
    [
        pytest.param(status, *case, id=f"{case[0]}: {case[1]}")
        for status, cases in enumerate([WARNINGS, FAILURES])
        for case in cases
    ],
)
def test_a_problem_is_named_with_no_secret(
    sqlite_store, monkeypatch, tmp_path, status, name, words, spoil
):
    spoil(Installation(sqlite_store, monkeypatch, tmp_path))
    result = lightkeeper(os.environ["LIGHTKEEPER_DB"], "doctor")
    said = result.output.partition(f"{'FAILED' if status else 'warning':<8}{name}")[2]
    assert (result.exit_code, words in said) == (status, True), result.output
    assert "hunter2" not in result.output
    assert "heron" not in result.output


@pytest.mark.parametrize(("name", "words", "statement"), POSTGRES_FAILURES)
def test_a_problem_of_postgres_is_named(new_store, monkeypatch, tmp_path, name, words, statement):
    it = Installation(new_store("postgres"), monkeypatch, tmp_path)
    it.sql(statement.format(name=it.store.engine.url.database))
    [(check, [problem])] = found().items()
    assert (check, problem.is_failure, words in problem.sentence) == (name, True, True)


def test_a_damaged_page_in_postgres_is_found(new_store, postgres, monkeypatch, tmp_path):
    it = Installation(new_store("postgres"), monkeypatch, tmp_path)
    with it.store.read() as session:  # empty, so that the server has no page of it in memory
        file = session.scalar(text("SELECT pg_relation_filepath('studies')"))
    (postgres.folder / "data" / file).write_bytes(b"\xff" * 8192)
    assert found().keys() == {"Integrity"}
    assert found()["Integrity"][0].sentence == "The store is damaged."


def test_it_changes_nothing(copy_of_fiction, empty_url, monkeypatch, tmp_path):
    monkeypatch.setenv("LIGHTKEEPER_HOME", str(tmp_path / "home"))
    assert "no store at" in found()["Store"][0].sentence
    assert list(tmp_path.iterdir()) == []

    for url in (unpack_sqlite("0001", tmp_path), copy_of_fiction()):
        before = files_in(sqlite_file(url).parent)
        lightkeeper(url, "doctor")
        assert files_in(sqlite_file(url).parent) == before

    url = empty_url("postgres")
    assert "database is empty" in lightkeeper(url, "doctor").output
    with read_only(url) as session:
        assert inspect(session.connection()).get_table_names() == []
    Store.open(url).close()
    before = contents(url)
    assert "never been run" in lightkeeper(url, "doctor").output
    assert contents(url) == before
