"""Creating and upgrading the schema, of Lightkeeper's own databases only.

One process upgrades at a time, and logs its progress. It first makes a copy of a SQLite store.
Nobody asked for that copy of members' words, so it goes after a week, or at the next erasure.
"""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from filelock import FileLock
from sqlalchemy import Engine, func, select

from db.engine import (
    companion_file,
    empty_log,
    read_only,
    reading,
    snapshot,
    sqlite_file,
    sqlite_url,
    writing,
)
from db.errors import StoreError
from db.service.backup_files import StepProgress, copy_pages, seal, size_of
from db.service.drafts import check_room, drafting, sweep_drafts
from db.tables.base import utcnow
from db.tables.service import HeartbeatRow
from db.versions import gather_statistics, known_versions, migrate, version_of

log = logging.getLogger(__name__)

UPGRADE_COPY_ENDING = ".before-upgrade"
KEPT_FOR = timedelta(days=7)
ROOM_TO_UPGRADE = 1.5  # times the store: the copy, and the migration's log and new indexes

REPORT_SECONDS = 5
QUIET_SECONDS = 7  # two heartbeats, and a little
_UPGRADE_LOCK = int.from_bytes(b"lkupgrad")


def prepare(engine: Engine) -> None:
    """Bring the database up to date, or refuse it untouched."""
    version = _checked_version(engine)
    if version is None:
        with writing(engine) as session:
            if version_of(session.connection()) is None:  # another process may have come first
                migrate(session.connection())
    elif version != known_versions()[-1]:
        upgrade(engine)
    expire_upgrade_copy(engine)


def upgrade(engine: Engine) -> None:
    newest = known_versions()[-1]
    with _logging_progress() as progress, _upgrade_lock(engine):
        with engine.connect() as connection:
            if (version := version_of(connection)) == newest:  # another process came first
                return
        log.warning("Upgrading the store from schema %s to %s.", version, newest)
        progress("Checking that the earlier release has stopped", None)
        _check_not_served(engine)
        with writing(engine) as session:
            _copy_before_upgrade(engine, progress)  # under the lock, so that it misses no write
            progress("Changing its tables", None)
            migrate(session.connection())
            gather_statistics(session.connection())
        if copy := upgrade_copy(engine):
            empty_log(engine)
            log.warning("The store as it was is in %s, for %d days at most.", copy, KEPT_FOR.days)
        log.warning("The store is upgraded.")


def upgrade_copy(engine: Engine) -> Path | None:
    """Where it would be. PostgreSQL has none."""
    store = sqlite_file(engine.url)
    return store and companion_file(store, UPGRADE_COPY_ENDING)


def drop_upgrade_copy(engine: Engine) -> None:
    """Call when words are removed from the store, since the copy still has them."""
    if copy := upgrade_copy(engine):
        sweep_drafts(copy.parent)
        try:
            copy.unlink(missing_ok=True)
        except OSError as error:
            raise StoreError(
                f"{copy} holds members' words and cannot be removed: {error.strerror}. Remove it."
            ) from None


def expire_upgrade_copy(engine: Engine) -> None:
    if (copy := upgrade_copy(engine)) and (expiry := _expiry_of(copy)) and expiry < utcnow():
        drop_upgrade_copy(engine)


def _copy_before_upgrade(engine: Engine, progress: StepProgress) -> None:
    if target := upgrade_copy(engine):
        drop_upgrade_copy(engine)
        with drafting(target) as draft:
            with snapshot(engine) as session:
                needed = int(size_of(session.connection()) * ROOM_TO_UPGRADE)
                check_room(target.parent, needed, "Upgrading the store, which is as it was,")
                copy_pages(session.connection(), draft, progress)
            seal(draft, utcnow(), progress)


def _expiry_of(copy: Path) -> datetime | None:
    with suppress(FileNotFoundError):
        return datetime.fromtimestamp(copy.stat().st_mtime, UTC) + KEPT_FOR
    return None


@contextmanager
def _upgrade_lock(engine: Engine) -> Iterator[None]:
    """The write lock would not do: those who wait for it give up long before an upgrade ends."""
    if store := sqlite_file(engine.url):
        lock = FileLock(companion_file(store, ".upgrade-lock"), mode=0o600)
        try:
            lock.acquire()
        except OSError as error:
            raise StoreError(f"Cannot upgrade the store at {store}: {error.strerror}.") from None
        try:
            yield
            Path(lock.lock_file).unlink(missing_ok=True)  # whoever comes now has nothing to do
        finally:
            lock.release()
    else:
        with engine.begin() as connection:
            connection.exec_driver_sql(
                "SET LOCAL lock_timeout = 0; SET LOCAL statement_timeout = 0;"
                "SET LOCAL idle_in_transaction_session_timeout = 0;"
                f"SELECT pg_advisory_xact_lock({_UPGRADE_LOCK})"
            )
            yield


def _check_not_served(engine: Engine) -> None:
    """An earlier release would go on writing, and know nothing of the new tables."""

    def last_heartbeat() -> datetime | None:
        with reading(engine) as session:
            return session.scalar(select(func.max(HeartbeatRow.at)))

    if (last := last_heartbeat()) is None:
        return
    until = time.monotonic() + QUIET_SECONDS - max((utcnow() - last).total_seconds(), 0)
    while time.monotonic() < until:
        time.sleep(0.1)
        if last_heartbeat() != last:
            raise StoreError(
                "An earlier release is still serving this store, so it was not upgraded. "
                "Restart `lightkeeper serve`, which upgrades it."
            )


@contextmanager
def _logging_progress() -> Iterator[StepProgress]:
    """From a thread, because a single statement may take a minute."""
    state, started, over = "Waiting for another process", time.monotonic(), threading.Event()

    def note(step: str, done: float | None) -> None:
        nonlocal state
        state = step if done is None else f"{step}, {done:.0%}"

    def report() -> None:
        while not over.wait(REPORT_SECONDS):
            log.warning("Upgrading the store (%.0f s). %s.", time.monotonic() - started, state)

    threading.Thread(target=report, name="upgrade", daemon=True).start()
    try:
        yield note
    finally:
        over.set()


def _checked_version(engine: Engine) -> str | None:
    if (path := sqlite_file(engine.url)) is None:
        with engine.connect() as connection:
            return version_of(connection)
    with read_only(sqlite_url(path)) as session:
        version = version_of(session.connection())
    with engine.connect() as connection:
        connection.exec_driver_sql("PRAGMA journal_mode = WAL")
    return version
