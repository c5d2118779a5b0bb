"""Engines for SQLite and PostgreSQL that behave alike, and the ways to read and write."""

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

from db.errors import LOCKED, StoreError, is_busy

LOCK_TIMEOUT_SECONDS = 30
_KEPT_CONNECTIONS = 20  # opened as needed. Beyond these, each query would open and close its own.
_WRITE_LOCK = int.from_bytes(b"lightkpr")
# Without these, a query to a server whose machine has gone waits for a quarter of an hour or more.
_POSTGRES_TIMEOUTS = {
    "connect_timeout": 10,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 4,
    "tcp_user_timeout": 30_000,
}
_EXAMPLES = "sqlite:////path/to/lightkeeper.db or postgresql://user@host/database"

OLDEST_SQLITE = (3, 35)  # the first with RETURNING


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


def sqlite_file(address: str | URL) -> Path | None:
    """None for PostgreSQL, and for a bad address, which `open_engine` explains."""
    try:
        url = make_url(address)
    except (ArgumentError, ValueError):
        return None
    if url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
        return None
    return Path(str(url.database)).expanduser().absolute()


def sqlite_url(path: Path) -> str:
    return URL.create("sqlite", database=str(path)).render_as_string()


def companion_file(store: Path, ending: str) -> Path:
    """Where SQLite keeps a store's other files: beside the real one, if that is a link."""
    return Path(f"{store.resolve()}{ending}")


@contextmanager
def read_only(address: str) -> Iterator[Session]:
    """A session on the database as it is: it cannot write, and no schema is made or upgraded."""
    path = sqlite_file(address)
    if path is None:
        engine, guard = open_engine(address), "SET TRANSACTION READ ONLY"
    else:
        _check_sqlite()
        _check_present(path)
        # On closing, a connection that may write folds a leftover log into the file, and one that
        # may not leaves an empty log behind.
        mode = "ro" if companion_file(path, "-wal").exists() else "rw"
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
def temporary_engine(address: str) -> Iterator[Engine]:
    engine = open_engine(address)
    try:
        yield engine
    finally:
        engine.dispose()


@contextmanager
def writing_once(address: str) -> Iterator[Session]:
    """Like `writing`, on a database whose schema is left as it is."""
    with temporary_engine(address) as engine, writing(engine) as session:
        yield session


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
            **{name: value for name, value in _POSTGRES_TIMEOUTS.items() if name not in url.query},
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
