"""A backup's file: a copy of a SQLite store, sealed with a mark, a checksum and its time.

The mark and the checksum lie in the header fields that SQLite leaves to applications, so that any
SQLite tool can still read the file. See https://www.sqlite.org/fileformat.html#the_database_header.
"""

import os
import sqlite3
import zlib
from collections.abc import Callable
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO

from sqlalchemy import Connection

from db.errors import StoreError

# The step in words, and the share of it that is done, where that can be known.
StepProgress = Callable[[str, float | None], None]

NOTE_TABLE = "lightkeeper_backup"

_SQLITE = b"SQLite format 3\0"
_MARK = b"LKbk"
_HEADER_BYTES = 100
_PAGE_SIZE, _PAGES = slice(16, 18), slice(28, 32)
_USER_VERSION, _APPLICATION_ID = slice(60, 64), slice(68, 72)
_CHUNK_BYTES = 1 << 22

_PAGES_A_STEP = 4096


def no_progress(step: str, done: float | None) -> None:
    pass


def seal(path: Path, made_at: datetime, progress: StepProgress) -> None:
    with closing(sqlite3.connect(path)) as file:
        file.execute("PRAGMA journal_mode = DELETE")  # one file, which can be read where it lies
        file.execute(f"PRAGMA application_id = {int.from_bytes(_MARK)}")
        file.execute(f"DROP TABLE IF EXISTS {NOTE_TABLE}")
        file.execute(f"CREATE TABLE {NOTE_TABLE} AS SELECT ? AS made_at", [made_at.isoformat()])
    with path.open("r+b") as raw:
        checksum = _checksum(raw, "Sealing the backup", progress)
        raw.seek(_USER_VERSION.start)
        raw.write(checksum)


def unseal(connection: Connection) -> None:
    for statement in ("PRAGMA application_id = 0", "PRAGMA user_version = 0"):
        connection.exec_driver_sql(statement)
    connection.exec_driver_sql(f"DROP TABLE {NOTE_TABLE}")


def is_backup(connection: Connection) -> bool:
    """Release 0.1.0 knows no backups. One that it has taken for its store is in WAL mode."""
    return (
        connection.exec_driver_sql("PRAGMA application_id").scalar() == int.from_bytes(_MARK)
        and connection.exec_driver_sql("PRAGMA journal_mode").scalar() != "wal"
    )


def made_at(connection: Connection) -> datetime:
    noted = connection.exec_driver_sql(f"SELECT made_at FROM {NOTE_TABLE}").scalar_one()
    return datetime.fromisoformat(noted)


def verify(path: Path, progress: StepProgress) -> None:
    """Refuse all but a backup whose every byte is as it was written."""
    try:
        with path.open("rb") as raw:
            header = raw.read(_HEADER_BYTES)
            _check_header(path, header, os.fstat(raw.fileno()).st_size)
            is_whole = _checksum(raw, "Checking the backup", progress) == header[_USER_VERSION]
    except OSError as error:
        raise StoreError(f"Cannot read {path}: {error.strerror}.") from None
    if not is_whole:
        raise StoreError(f"{path} is damaged: it does not match its checksum. Use another copy.")


def size_of(connection: Connection) -> int:
    query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
    return int(connection.exec_driver_sql(query).scalar_one())


def copy_pages(source: Connection, draft: Path, progress: StepProgress) -> None:
    """`source` must be in a transaction, or each write by another process starts the copy again."""

    def report(_status: int, left: int, total: int) -> None:
        progress("Copying", 1 - left / total)

    with closing(open_draft(draft)) as copy:
        driver_of(source).backup(copy, pages=_PAGES_A_STEP, progress=report)


def open_draft(draft: Path) -> sqlite3.Connection:
    """With no journal: a draft that fails is thrown away, and one that does not is flushed."""
    connection = sqlite3.connect(draft)
    for pragma in ("journal_mode = OFF", "synchronous = OFF", "cache_size = -32000"):
        connection.execute(f"PRAGMA {pragma}")
    return connection


def is_sound(connection: sqlite3.Connection) -> bool:
    """Reads every page."""
    try:
        return bool(connection.execute("PRAGMA quick_check(1)").fetchone()[0] == "ok")
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorname.startswith("SQLITE_CORRUPT"):
            return False
        raise


def driver_of(connection: Connection) -> Any:
    return connection.connection.driver_connection


def _check_header(path: Path, header: bytes, size: int) -> None:
    if not header.startswith(_SQLITE) or len(header) < _HEADER_BYTES:
        raise StoreError(
            f"{path} is not a Lightkeeper backup. If you compressed or encrypted it, undo that."
        )
    if header[_APPLICATION_ID] != _MARK:
        raise StoreError(
            f"{path} is a database, not a Lightkeeper backup. If it is a store, name it in "
            "LIGHTKEEPER_DB and run `lightkeeper backup` first."
        )
    whole = int.from_bytes(header[_PAGE_SIZE]) * int.from_bytes(header[_PAGES])
    if size < whole:
        raise StoreError(f"{path} is cut short, at {size:,} of {whole:,} bytes. Use another copy.")


def _checksum(raw: BinaryIO, step: str, progress: StepProgress) -> bytes:
    """Of every byte but its own four. It finds accidents, and is no signature."""
    size = raw.seek(0, os.SEEK_END)
    raw.seek(0)
    crc = zlib.crc32(raw.read(_USER_VERSION.start))
    raw.seek(_USER_VERSION.stop)
    while chunk := raw.read(_CHUNK_BYTES):
        crc = zlib.crc32(chunk, crc)
        progress(step, raw.tell() / size)
    return crc.to_bytes(4)
