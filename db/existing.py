"""Reaching a database as it is, without creating or upgrading its schema."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import URL, Engine, create_engine, make_url
from sqlalchemy.exc import ArgumentError
from sqlalchemy.orm import Session

from db.engine import LOCK_TIMEOUT_SECONDS, open_engine, writing
from db.errors import StoreError

OLDEST_SQLITE = (3, 35)  # the first with RETURNING


def sqlite_file(address: str | URL) -> Path | None:
    """None for PostgreSQL, and for a bad address, which `open_engine` explains."""
    try:
        url = make_url(address)
    except (ArgumentError, ValueError):
        return None
    if url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
        return None
    return Path(str(url.database)).expanduser().absolute()


def address_of(path: Path) -> str:
    return URL.create("sqlite", database=str(path)).render_as_string()


def beside(store: Path, ending: str) -> Path:
    """Where SQLite keeps a store's other files: beside the real one, if that is a link."""
    return Path(f"{store.resolve()}{ending}")


@contextmanager
def looking(address: str) -> Iterator[Session]:
    """A session that cannot write."""
    path = sqlite_file(address)
    if path is None:
        engine, guard = open_engine(address), "SET TRANSACTION READ ONLY"
    else:
        _check_sqlite()
        _check_present(path)
        # On closing, a connection that may write folds a leftover log into the file, and one that
        # may not leaves an empty log behind.
        mode = "ro" if beside(path, "-wal").exists() else "rw"
        url = URL.create("sqlite", database=path.as_uri(), query={"mode": mode, "uri": "true"})
        engine = create_engine(
            url, hide_parameters=True, connect_args={"timeout": LOCK_TIMEOUT_SECONDS}
        )
        guard = "PRAGMA query_only = ON"
    try:
        with Session(engine) as session:
            session.connection().exec_driver_sql(guard)
            yield session
    finally:
        engine.dispose()


@contextmanager
def opened(address: str) -> Iterator[Engine]:
    engine = open_engine(address)
    try:
        yield engine
    finally:
        engine.dispose()


@contextmanager
def writing_once(address: str) -> Iterator[Session]:
    with opened(address) as engine, writing(engine) as session:
        yield session


def _check_sqlite() -> None:
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        found, needed = (
            ".".join(map(str, v)) for v in (sqlite3.sqlite_version_info, OLDEST_SQLITE)
        )
        raise StoreError(
            f"This Python has SQLite {found}, and Lightkeeper needs {needed} or later. "
            "Use a Python with a newer SQLite, or set LIGHTKEEPER_DB to a PostgreSQL database."
        )


def _check_present(path: Path) -> None:
    try:
        path.stat()
    except OSError as error:
        raise StoreError(
            f"There is no store at {path}: {error.strerror}. Check LIGHTKEEPER_DB and "
            "LIGHTKEEPER_HOME, and which user you are. `lightkeeper serve` starts a new store."
        ) from None
