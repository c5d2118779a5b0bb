"""The backup that an upgrade makes of a SQLite store. Nobody asked for it, so it must not last.

Upgrading a store that holds data: one process at a time, after a copy, and never in silence.

Creating and upgrading the schema, of Lightkeeper's own databases only.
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
    address_of,
    beside,
    empty_log,
    looking,
    reading,
    snapshot,
    sqlite_file,
    writing,
)
from db.errors import StoreError
from db.service.backup_files import (
    Progress,
    check_room,
    copy_pages,
    drafting,
    seal,
    size_of,
    sweep_drafts,
)
from db.tables.base import utcnow
from db.tables.service import HeartbeatRow
from db.versions import gather_statistics, known_versions, migrate, version_of

ENDING = ".before-upgrade"
KEPT_FOR = timedelta(days=7)
ROOM_TO_UPGRADE = 1.5  # times the store: the copy, and the migration's log and new indexes


def upgrade_copy(engine: Engine) -> Path | None:
    """Where it would be. PostgreSQL has none."""
    store = sqlite_file(engine.url)
    return store and beside(store, ENDING)


def copy_before_upgrade(engine: Engine, progress: Progress) -> None:
    if target := upgrade_copy(engine):
        drop_upgrade_copy(engine)
        with drafting(target) as draft:
            with snapshot(engine) as session:
                needed = int(size_of(session.connection()) * ROOM_TO_UPGRADE)
                check_room(target.parent, needed, "Upgrading the store, which is as it was,")
                copy_pages(session.connection(), draft, progress)
            seal(draft, utcnow(), progress)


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


def expiry_of(copy: Path) -> datetime | None:
    with suppress(FileNotFoundError):
        return datetime.fromtimestamp(copy.stat().st_mtime, UTC) + KEPT_FOR
    return None


def expire_upgrade_copy(engine: Engine) -> None:
    if (copy := upgrade_copy(engine)) and (expiry := expiry_of(copy)) and expiry < utcnow():
        drop_upgrade_copy(engine)


log = logging.getLogger(__name__)

REPORT_SECONDS = 5
QUIET_SECONDS = 7  # two heartbeats, and a little
_UPGRADE_LOCK = int.from_bytes(b"lkupgrad")


def upgrade(engine: Engine) -> None:
    newest = known_versions()[-1]
    with _reporting() as progress, _alone(engine):
        with engine.connect() as connection:
            if (version := version_of(connection)) == newest:  # another process came first
                return
        log.warning("Upgrading the store from schema %s to %s.", version, newest)
        progress("Checking that the earlier release has stopped", None)
        _check_not_served(engine)
        with writing(engine) as session:
            copy_before_upgrade(engine, progress)  # under the lock, so that it misses no write
            progress("Changing its tables", None)
            migrate(session.connection())
            gather_statistics(session.connection())
        if copy := upgrade_copy(engine):
            empty_log(engine)
            log.warning("The store as it was is in %s, for %d days at most.", copy, KEPT_FOR.days)
        log.warning("The store is upgraded.")


@contextmanager
def _alone(engine: Engine) -> Iterator[None]:
    """The write lock would not do: those who wait for it give up long before an upgrade ends."""
    if store := sqlite_file(engine.url):
        lock = FileLock(beside(store, ".upgrade-lock"), mode=0o600)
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
def _reporting() -> Iterator[Progress]:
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


def _checked_version(engine: Engine) -> str | None:
    if (path := sqlite_file(engine.url)) is None:
        with engine.connect() as connection:
            return version_of(connection)
    with looking(address_of(path)) as session:
        version = version_of(session.connection())
    with engine.connect() as connection:
        connection.exec_driver_sql("PRAGMA journal_mode = WAL")
    return version
