import gzip
import shutil
import sqlite3
import stat
import time
from contextlib import closing
from datetime import timedelta
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import inspect, text

from core import clock
from core.accounts.access import COMMAND_LINE
from core.accounts.links import setup_link
from core.cases.alerts.channels import add_channel
from core.cases.alerts.outbox import escalate_overdue
from core.errors import InvalidInputError, UnavailableError
from core.ingest.forgetting.erasure import erase_author
from core.service.backup import back_up
from core.store import Store
from db.engine import companion_file, read_only, sqlite_file, sqlite_url, writing_once
from db.service.backup_files import no_progress, seal
from db.service.health import beat
from tests.support.forum import add, post, take_in
from tests.support.whole_stores import (
    contents,
    files_in,
    lightkeeper,
    restore_backup,
    run_until_killed,
    without_alert_marks,
)


def is_absent(url):
    if path := sqlite_file(url):
        return not path.exists()
    with read_only(url) as session:
        return inspect(session.connection()).get_table_names() == []


def altered(backup, folder, statement):
    """A sound backup with other contents."""
    path = folder / "altered"
    shutil.copy(backup, path)
    with closing(sqlite3.connect(path, isolation_level=None)) as file:
        file.execute(statement)
    seal(path, clock.now(), no_progress)
    return path


def test_a_bad_file_is_refused_by_its_cause(backup, copy_of_fiction, empty_url, backend, tmp_path):
    whole, url, path = backup.read_bytes(), empty_url(backend), tmp_path / "bad"
    newer = altered(backup, tmp_path, "UPDATE lightkeeper_version SET version_num = '9999'")
    for content, cause in [
        (b"", "not a Lightkeeper backup"),
        (b"id,body\n1,Hello\n" * 20, "not a Lightkeeper backup"),
        (gzip.compress(whole, 1), "compressed"),
        (sqlite_file(copy_of_fiction()).read_bytes(), "If it is a store"),
        (whole[:-4096], "cut short"),
        (whole + b"\0", "damaged"),
        (whole.replace(b"lighthouse", b"lightmouse"), "damaged"),
        (newer.read_bytes(), "backup is from a newer Lightkeeper"),
    ]:
        path.write_bytes(content)
        with pytest.raises(UnavailableError, match=cause):
            restore_backup(path, url)
    for unreadable in (tmp_path / "absent", tmp_path):
        with pytest.raises(UnavailableError, match="Cannot read"):
            restore_backup(unreadable, url)
    assert is_absent(url)


@settings(max_examples=60)
@given(data=st.data())
def test_any_changed_bit_is_noticed(backup, tmp_path, data):
    content = bytearray(backup.read_bytes())
    place = data.draw(st.integers(0, 99) | st.integers(0, len(content) - 1))
    content[place] ^= 1 << data.draw(st.integers(0, 7))
    (tmp_path / "bad").write_bytes(content)
    with pytest.raises(UnavailableError):
        restore_backup(tmp_path / "bad", sqlite_url(tmp_path / "store.db"))
    assert files_in(tmp_path).keys() == {"bad"}


def test_a_store_with_data_is_left_untouched(backup, copy_of_fiction, backend):
    url = copy_of_fiction(backend)
    before = contents(url)
    with pytest.raises(UnavailableError, match="holds data"):
        restore_backup(backup, url)
    assert contents(url) == before


def test_another_programs_database_is_left_untouched(backup, empty_url, backend):
    url = empty_url(backend)
    with writing_once(url) as session:
        session.execute(text("CREATE TABLE posts (id integer)"))
    with pytest.raises(UnavailableError, match="not made by Lightkeeper"):
        restore_backup(backup, url)
    with read_only(url) as session:
        assert inspect(session.connection()).get_table_names() == ["posts"]


def test_a_store_that_was_only_started_gives_way_once_it_is_stopped(backup, empty_url, backend):
    url = empty_url(backend)
    with Store.open(url) as store:
        setup_link(store, "")
        with store.write() as session:
            beat(session, {"scorer": None}, clock.now())
        with pytest.raises(UnavailableError, match="Stop `lightkeeper serve`"):
            restore_backup(backup, url)
        assert setup_link(store, "")
    time.sleep(0.2)  # for PostgreSQL to see the connections go
    restore_backup(backup, url)
    assert contents(url, without=["audit"]) == contents(sqlite_url(backup), without=["audit"])


def test_the_log_of_a_store_that_was_moved_is_never_played_into_the_new_one(backup, tmp_path):
    path = tmp_path / "store.db"
    companion_file(path, "-wal").write_bytes(b"The last decisions.")
    with pytest.raises(UnavailableError, match="holds the latest changes"):
        restore_backup(backup, sqlite_url(path))
    assert files_in(tmp_path) == {"store.db-wal": b"The last decisions."}


def test_a_store_that_appears_meanwhile_is_not_replaced(backup, tmp_path):
    url = sqlite_url(tmp_path / "store.db")

    def start_serving(step, _):
        if step == "Finishing":
            Store.open(url).close()

    with pytest.raises(UnavailableError, match="exists already"):
        restore_backup(backup, url, progress=start_serving)
    assert contents(url)["messages"] == []


def test_a_killed_restore_leaves_no_store_and_can_be_run_again(backup, empty_url, backend):
    url = empty_url(backend)
    program = """
        from tests.support.whole_stores import restore_backup
        progress = lambda step, _: step == "Finishing" and die()
        restore_backup(Path(sys.argv[1]), sys.argv[2], progress=progress)
    """
    run_until_killed(program, backup, url)
    assert is_absent(url)
    assert restore_backup(backup, url).messages == 11
    if path := sqlite_file(url):
        assert (list(path.parent.iterdir()), stat.S_IMODE(path.stat().st_mode)) == ([path], 0o600)


def test_too_little_room_is_found_first(backup, tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=100_000_000))
    with pytest.raises(UnavailableError, match="needs 101 MB"):
        restore_backup(backup, sqlite_url(tmp_path / "store.db"))
    assert list(tmp_path.iterdir()) == []


def test_a_value_that_postgres_cannot_hold_is_not_quoted(backup, empty_url, tmp_path):
    path = altered(backup, tmp_path, "UPDATE messages SET number = 'heron'")
    url = empty_url("postgres")
    with pytest.raises(UnavailableError, match='table "messages"') as caught:
        restore_backup(path, url)
    assert "heron" not in str(caught.value)
    assert is_absent(url)


def test_an_old_backup_brings_back_no_waiting_alert_session_or_link(
    copy_of_fiction, empty_url, tmp_path
):
    source, url = copy_of_fiction(), empty_url()
    with clock.stopped_at(clock.now() - timedelta(hours=2)):
        back_up(source, tmp_path / "b")
    output = lightkeeper(url, "restore", tmp_path / "b").output
    before, after = contents(source), contents(url)
    sent = [row for row in before["alert_deliveries"] if row["sent_at"]]
    assert (after["alert_deliveries"], after["sessions"], after["account_links"]) == (sent, [], [])
    assert without_alert_marks(after["cases"]) == without_alert_marks(before["cases"])
    assert f"out of date: {len(before['alert_deliveries']) - len(sent)} alerts" in output
    assert "Open in red or crisis" in output
    assert "Erased again: 0 members" in output


@pytest.mark.parametrize(("label", "hours_waiting"), [("red", 0), ("crisis", 0), ("crisis", 3)])
def test_an_urgent_case_whose_alert_was_dropped_alerts_when_overdue(
    shift, tmp_path, label, hours_waiting
):
    add_channel(shift.store, shift.admin, "Team", "json://127.0.0.1:9/never-sent-to")
    shift.post("ash", label)
    shift.wait(hours=hours_waiting)
    with shift.store.write() as session:
        escalate_overdue(session)
    back_up(shift.store.url, tmp_path / "b")
    shift.wait(days=1)
    url = sqlite_url(tmp_path / "restored.db")
    assert restore_backup(tmp_path / "b", url).dropped_alerts
    with Store.open(url) as store, store.write() as session:
        escalate_overdue(session)
    after = contents(url)
    kinds = {alert["id"]: alert["kind"] for alert in after["alerts"]}
    assert [kinds[row["alert_id"]] for row in after["alert_deliveries"]] == ["overdue"]


def test_a_rehearsal_can_page_nobody(backup, empty_url):
    url = empty_url()
    assert lightkeeper(url, "restore", backup, "--rehearsal").exit_code == 0
    after = contents(url)
    assert (after["alert_channels"], after["alert_deliveries"]) == ([], [])
    assert after["audit"][-1]["details"]["rehearsal"]


def test_later_erasures_are_repeated_and_what_came_after_them_gets_in(
    copy_of_fiction, empty_url, backend, tmp_path
):
    source, url, now = copy_of_fiction(), empty_url(backend), clock.now()
    with Store.open(source) as store:
        add(store, post("back", author="curlew", created_at=now))  # erased long before
        back_up(source, tmp_path / "b")
        add(store, post("newcomer", author="avocet"))
        with clock.stopped_at(now - timedelta(minutes=30)):
            for name in ("wren", "avocet"):
                erase_author(store, COMMAND_LINE, name, despite_urgent_case=True)
    result = lightkeeper(url, "restore", tmp_path / "b")
    assert "Erased again: 1 member." in result.output
    after = contents(url)
    assert after["erasures"] == contents(source)["erasures"]
    assert ("wren" in repr(after), "curlew" in repr(after)) == (False, True)
    if path := sqlite_file(url):
        assert b"scared" not in b"".join(files_in(path.parent).values())
    with Store.open(url) as store:
        returned = post("cry", author="wren", created_at=now - timedelta(minutes=10))
        taken = take_in(store, returned, post("newcomer", author="avocet"))
    assert (taken.new, taken.forgotten) == (1, 1)


@pytest.mark.parametrize("left", ["data folder", "backups' folder", "later backup", "old store"])
def test_any_one_record_of_an_erasure_keeps_it(copy_of_fiction, empty_url, tmp_path, home, left):
    source, url, folder = copy_of_fiction(), empty_url(), tmp_path / "backups"
    folder.mkdir()
    older = back_up(source, folder / "older.backup").path
    with Store.open(source) as store:
        erase_author(store, COMMAND_LINE, "wren", despite_urgent_case=True)
    (folder / "damaged.backup").write_text("This is no database.")
    [register] = folder.glob("*.erasures")
    assert "wren" not in register.read_text()
    if left == "later backup":
        back_up(source, folder)
    if left != "data folder":
        shutil.rmtree(home / "erasures")
    if left != "backups' folder":
        register.unlink()
    given = sqlite_file(source) if left == "old store" else None
    assert restore_backup(older, url, erasures_from=given).erased_again == 1
    assert "wren" not in repr(contents(url))


def test_an_erasure_that_is_only_rehearsed_is_not_repeated(backup, empty_url):
    trial = empty_url()
    restore_backup(backup, trial, rehearsal=True)
    with Store.open(trial) as store:
        erase_author(store, COMMAND_LINE, "wren", despite_urgent_case=True)
    assert restore_backup(backup, empty_url()).erased_again == 0


def test_erasures_from_the_wrong_file_restore_nothing(backup, empty_url, tmp_path):
    other, url = empty_url(), empty_url()
    Store.open(other).close()
    (tmp_path / "empty").touch()
    for path, cause in [
        (sqlite_file(other), "another store's"),
        (tmp_path / "empty", "neither"),
        (tmp_path / "absent", "no file"),
    ]:
        with pytest.raises(InvalidInputError, match=cause):
            restore_backup(backup, url, erasures_from=path)
    assert is_absent(url)
