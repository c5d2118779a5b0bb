"""Engines for SQLite and PostgreSQL that behave alike, and the one way to write."""

import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, OperationalError
from sqlalchemy.orm import Session

# A row cannot be written until the tables that it refers to are declared.
import db.tables  # noqa: F401
from db.errors import StoreError
from db.failures import LOCKED, is_busy

LOCK_TIMEOUT_SECONDS = 30
_KEPT_CONNECTIONS = 20  # opened as needed. Beyond these, each query would open and close its own.
_WRITE_LOCK = int.from_bytes(b"lightkpr")
# Without these, a query to a server whose machine has gone waits for a quarter of an hour or more.
_PATIENCE = {
    "connect_timeout": 10,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 4,
    "tcp_user_timeout": 30_000,
}
_EXAMPLES = "sqlite:////path/to/lightkeeper.db or postgresql://user@host/database"


def open_engine(address: str) -> Engine:
    try:
        url = make_url(address)
    except (ArgumentError, ValueError):
        raise StoreError(f"The store's address is not a URL such as {_EXAMPLES}.") from None
    backend = url.get_backend_name()
    if backend == "sqlite":
        return _sqlite_engine(url)
    if backend in ("postgresql", "postgres"):
        return _postgres_engine(url)
    raise StoreError(f"The store cannot be a {backend} database. Use {_EXAMPLES}.")


@contextmanager
def reading(engine: Engine) -> Iterator[Session]:
    """A session for queries. Nothing in it is committed."""
    with Session(engine) as session:
        yield session


@contextmanager
def snapshot(engine: Engine) -> Iterator[Session]:
    """A session whose queries all see the same moment."""
    with engine.connect() as connection:
        if connection.dialect.name == "postgresql":
            connection.execution_options(isolation_level="REPEATABLE READ")
        else:
            connection.exec_driver_sql("BEGIN")
        with Session(connection) as session:
            yield session


@contextmanager
def writing(engine: Engine) -> Iterator[Session]:
    """A transaction that no other writer overlaps, so what it reads holds until it commits.

    Everyone else's writes wait for it: keep it short, with no model or network call inside.
    """
    with engine.connect() as connection, connection.begin():
        _take_write_lock(connection)
        with Session(connection, expire_on_commit=False) as session:
            yield session
            session.flush()


def is_sqlite(session: Session) -> bool:
    return session.get_bind().dialect.name == "sqlite"


def is_pooled(connection: Any) -> bool:
    """Whether psycopg's connection is to a pooler such as PgBouncer, which makes up process ids."""
    [server_pid] = connection.execute("SELECT pg_backend_pid()", prepare=False).fetchone()
    return bool(server_pid != connection.info.backend_pid)


def free_bytes(engine: Engine) -> int | None:
    """The room on the store's disk. Only SQLite's can be seen from here."""
    if engine.dialect.name == "sqlite":
        with suppress(OSError):
            return shutil.disk_usage(str(engine.url.database)).free
    return None


def empty_log(engine: Engine) -> None:
    """Empty SQLite's write-ahead log, in short tries: each keeps writers out while it waits."""
    deadline = time.monotonic() + LOCK_TIMEOUT_SECONDS
    with engine.connect() as connection:
        connection.exec_driver_sql("PRAGMA busy_timeout = 50")
        try:
            while connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
                if time.monotonic() > deadline:
                    return
                time.sleep(0.2)
        finally:
            connection.exec_driver_sql(f"PRAGMA busy_timeout = {LOCK_TIMEOUT_SECONDS * 1000}")


def _take_write_lock(connection: Connection) -> None:
    if connection.dialect.name == "postgresql":
        # Writes find their rows by key. During an import the planner's statistics lag far behind
        # the tables, and it would scan them whole for every batch.
        connection.exec_driver_sql(
            "SET LOCAL enable_seqscan = off; SET LOCAL jit = off;"
            f"SET LOCAL lock_timeout = '{LOCK_TIMEOUT_SECONDS}s';"
            f"SELECT pg_advisory_xact_lock({_WRITE_LOCK})"
        )
        return
    # SQLite's own waiting backs off to a try every 100 ms, which misses the gaps between an
    # import's batches. Short waits in a loop find them.
    deadline = time.monotonic() + LOCK_TIMEOUT_SECONDS
    connection.exec_driver_sql("PRAGMA busy_timeout = 3")
    try:
        while not _begin_immediate(connection):
            if time.monotonic() > deadline:
                raise StoreError(LOCKED)
    finally:
        connection.exec_driver_sql(f"PRAGMA busy_timeout = {LOCK_TIMEOUT_SECONDS * 1000}")


def _begin_immediate(connection: Connection) -> bool:
    try:
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    except OperationalError as error:
        if is_busy(error):
            return False
        raise
    return True


def _sqlite_engine(url: URL) -> Engine:
    if url.database in (None, "", ":memory:"):
        raise StoreError(f"A SQLite store needs a file, as in {_EXAMPLES}.")
    path = Path(str(url.database)).expanduser().absolute()
    try:
        if not path.exists():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.touch(mode=0o600)  # SQLite gives its -wal and -shm files the same mode
        elif path.is_file() and not path.stat().st_size:
            path.chmod(0o600)
    except OSError as error:
        raise StoreError(f"Cannot create the store at {path}: {error.strerror}.") from None
    engine = create_engine(
        url.set(database=str(path)),
        hide_parameters=True,  # errors must not quote members
        pool_size=_KEPT_CONNECTIONS,
        pool_use_lifo=True,
        max_overflow=-1,
        connect_args={"timeout": LOCK_TIMEOUT_SECONDS},
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _record: Any) -> None:
        for pragma in ("foreign_keys = ON", "secure_delete = ON", "cache_size = -16000"):
            connection.execute(f"PRAGMA {pragma}")

    return engine


def _postgres_engine(url: URL) -> Engine:
    # The rest of such a password would be taken for the host, and shown as one.
    if "@" in f"{url.host}{url.database}":
        raise StoreError("In the store's address, write an @ of the password as %40.")
    engine = create_engine(
        url.set(drivername="postgresql+psycopg"),
        hide_parameters=True,
        pool_size=_KEPT_CONNECTIONS,
        max_overflow=5,
        pool_use_lifo=True,
        pool_pre_ping=True,  # outlives a restart of the server
        connect_args={
            "client_encoding": "utf8",
            **{name: value for name, value in _PATIENCE.items() if name not in url.query},
        },
    )

    @event.listens_for(engine, "connect", insert=True)
    def configure(connection: Any, _record: Any) -> None:
        # A pooler may give each transaction another server connection, which lacks the statements
        # prepared on the last. For the same reason, settings and locks here last one transaction.
        if is_pooled(connection):
            connection.prepare_threshold = None
        connection.rollback()

    return engine
