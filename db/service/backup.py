"""Writing a backup of a store that others may be writing to, and making a store from a backup.

A restored store appears only at the last moment, after its final changes.
"""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection, create_engine, delete, func, inspect, select, text, update
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from db.cases.rows import IS_OPEN_AND_URGENT
from db.engine import (
    companion_file,
    is_pooled,
    read_only,
    snapshot,
    sqlite_file,
    sqlite_url,
    temporary_engine,
    writing_once,
)
from db.errors import StoreError, is_busy
from db.service import backup_files
from db.service.backup_files import StepProgress, copy_pages, is_sound, open_draft, seal, size_of
from db.service.backup_rows import copy_from_postgres, copy_to_postgres, is_copied
from db.service.drafts import check_room, drafting, sweep_drafts
from db.tables.accounts import LinkRow, SessionRow
from db.tables.alerts import ChannelRow, DeliveryRow
from db.tables.cases import CaseRow, State
from db.tables.forum import MessageRow
from db.versions import gather_statistics, known_version, migrate, version_of

# All that `serve` writes before there is an admin or a message.
_WRITTEN_UNASKED = {"settings", "heartbeats", "account_links", "sign_in_attempts"}
_IN_USE = "Another program has this store open, so nothing was restored. Stop `lightkeeper serve`."


class Backup(NamedTuple):
    path: Path
    version: str
    made_at: datetime


def write_backup(address: str, target: Path, now: datetime, progress: StepProgress) -> None:
    with temporary_engine(address) as engine, drafting(target) as draft:
        with snapshot(engine) as session:
            source = session.connection()
            version = known_version(source, "store")  # this first query fixes the moment
            if source.dialect.name == "sqlite":
                check_room(target.parent, size_of(source), "The backup")
                copy_pages(source, draft, progress)
            else:
                _copy_rows(source, version, draft, progress)
        if engine.dialect.name == "sqlite":
            _check_pages(draft, progress)
        seal(draft, now, progress)


def drop_unsent_alerts(session: Session) -> int:
    """Returns how many. No open case then counts as told of, so each alerts once it is overdue."""
    unsent = DeliveryRow.sent_at.is_(None)
    count = session.scalars(select(func.count(DeliveryRow.alert_id.distinct())).where(unsent)).one()
    session.execute(delete(DeliveryRow).where(unsent))
    if count:  # all of them, since a summary does not record which cases it covers
        untold = update(CaseRow).values(alerted_at=None, overdue_alerted=False)
        session.execute(untold.where(CaseRow.state == State.OPEN))
    return count


def end_sessions_and_links(session: Session) -> None:
    session.execute(delete(SessionRow))
    session.execute(delete(LinkRow))


def remove_channels(session: Session) -> None:
    session.execute(delete(ChannelRow))


def count_messages(session: Session) -> int:
    return session.scalars(select(func.count()).select_from(MessageRow)).one()


def count_urgent_cases(session: Session) -> int:
    return session.scalars(select(func.count()).where(IS_OPEN_AND_URGENT)).one()


def checked_backup(path: Path, progress: StepProgress) -> Backup:
    backup_files.verify(path, progress)
    with _reading(path) as source:
        return Backup(path, known_version(source, "backup"), backup_files.made_at(source))


def restore(
    backup: Backup, address: str, settle: Callable[[Session], None], progress: StepProgress
) -> None:
    """`settle` makes the last changes, on the present schema, before the store appears."""
    path = sqlite_file(address)
    with _reading(backup.path) as source:
        if path is None:
            target = _new_postgres(source, backup.version, address, progress)
        else:
            target = _new_sqlite(source, backup.path.stat().st_size, path.resolve(), progress)
        with target as session:
            progress("Finishing", None)
            migrate(session.connection())
            gather_statistics(session.connection())
            settle(session)


def _check_pages(draft: Path, progress: StepProgress) -> None:
    """Pages are copied unread, and a backup of damage would push out the sound ones."""
    progress("Checking the copy", None)
    with closing(open_draft(draft)) as copy:
        if not is_sound(copy):
            raise StoreError(
                "The store is damaged, so no backup was made. Keep its files, and restore an "
                "earlier backup."
            )


def _copy_rows(source: Connection, version: str, draft: Path, progress: StepProgress) -> None:
    def watch_room(step: str, done: float | None) -> None:
        """The size is not known beforehand."""
        check_room(draft.parent.parent, 0, "Going on with the backup")
        progress(step, done)

    watch_room("Starting", None)
    with writing_once(sqlite_url(draft)) as session:
        migrate(session.connection(), version)
    copy_from_postgres(source, draft, watch_room)


@contextmanager
def _new_postgres(
    source: Connection, version: str, address: str, progress: StepProgress
) -> Iterator[Session]:
    with writing_once(address) as session:
        target = session.connection()
        if _is_unused_store(target):
            if _is_in_use(target):
                raise StoreError(_IN_USE)
            for table in inspect(target).get_table_names():
                target.exec_driver_sql(f'DROP TABLE "{table}" CASCADE')
        migrate(target, version)
        copy_to_postgres(source, target, progress)
        yield session


def _is_in_use(target: Connection) -> bool:
    signs = (
        "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() "
        "AND usename = current_user AND pid <> pg_backend_pid() "
        "AND backend_type = 'client backend'"
    )
    if is_pooled(target.connection.driver_connection):  # its idle connections prove nothing
        signs = "SELECT count(*) FROM heartbeats WHERE at > now() - interval '10 seconds'"
    return bool(target.scalar(text(signs)))


@contextmanager
def _new_sqlite(
    source: Connection, size: int, path: Path, progress: StepProgress
) -> Iterator[Session]:
    try:
        _clear_the_way(path, size)
    except OSError as error:
        raise StoreError(f"Cannot create the store at {path}: {error.strerror}.") from None
    with drafting(path) as draft:
        copy_pages(source, draft, progress)
        with writing_once(sqlite_url(draft)) as session:
            backup_files.unseal(session.connection())
            yield session


def _clear_the_way(path: Path, size: int) -> None:
    if path.exists():
        with read_only(sqlite_url(path)) as session:
            _is_unused_store(session.connection())
    else:
        # SQLite would play another store's log into the new file.
        for log in (companion_file(path, "-wal"), companion_file(path, "-journal")):
            if log.exists() and log.stat().st_size:
                raise StoreError(
                    f"{log} holds the latest changes to the store that was there, so nothing was "
                    "restored. Move it to where that store is now."
                )
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    sweep_drafts(path.parent)
    check_room(path.parent, size, "The restored store")
    if path.exists():
        _remove_unused(path)


def _remove_unused(path: Path) -> None:
    engine = create_engine(sqlite_url(path), connect_args={"timeout": 0})
    try:
        with engine.connect() as connection:
            # Only a file's sole user can leave WAL mode, which also removes the log.
            connection.exec_driver_sql("PRAGMA journal_mode = DELETE")
            connection.exec_driver_sql("BEGIN EXCLUSIVE")
            _is_unused_store(connection)
            path.unlink()
    except OperationalError as error:
        if is_busy(error):
            raise StoreError(_IN_USE) from None
        raise
    finally:
        engine.dispose()


def _is_unused_store(target: Connection) -> bool:
    """False for an empty database. Anything that holds data is refused."""
    if version_of(target) is None:
        return False
    for table in set(filter(is_copied, inspect(target).get_table_names())) - _WRITTEN_UNASKED:
        if target.exec_driver_sql(f'SELECT 1 FROM "{table}" LIMIT 1').first():
            raise StoreError(
                "This store holds data, so it was left untouched. Point LIGHTKEEPER_DB at a new "
                "file or an empty database, or stop `lightkeeper serve` and move the store away."
            )
    return True


@contextmanager
def _reading(path: Path) -> Iterator[Connection]:
    with read_only(sqlite_url(path.absolute())) as session:
        yield session.connection()
