"""A forum's own database, opened so that nothing can be written to it."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import (
    URL,
    ColumnClause,
    Connection,
    Engine,
    NullPool,
    Select,
    column,
    create_engine,
    literal_column,
    make_url,
    select,
    text,
    type_coerce,
)
from sqlalchemy.exc import ArgumentError, DataError, DBAPIError
from sqlalchemy.types import NullType

from db.errors import StoreError

Cells = Sequence[Any]

_TIMEOUT_SECONDS = 60


def parse_address(address: str) -> URL:
    try:
        url = make_url(address.strip())
    except (ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("sqlite", "postgresql", "postgres"):
        raise StoreError(
            "The forum's database needs an address like sqlite:////path/to/forum.db or "
            "postgresql://reader@host/forum."
        )
    return url


def same_database(first: URL, second: URL) -> bool:
    if "sqlite" in (first.get_backend_name(), second.get_backend_name()):
        return _file_of(first) == _file_of(second)
    places = {(url.host or url.query.get("host"), url.port or 5432) for url in (first, second)}
    return first.database == second.database and len(places) == 1


class ForumQuery:
    """An operator's SELECT, read through a subquery, where no other statement is valid."""

    def __init__(self, connection: Connection, query: str) -> None:
        self._connection = connection
        inner = query.strip().rstrip(";").replace(":", r"\:")
        self._all: Select[Any] = select(literal_column("*")).select_from(
            text(f"({inner}\n) AS forum")
        )
        self.names = list(connection.execute(self._all.limit(0)).keys())

    def everything(self) -> Iterator[Cells]:
        return iter(self._connection.execute(self._all.execution_options(yield_per=1_000)))

    def page(self, key: str, start: Any, limit: int, *, including: bool) -> list[Cells]:
        """The next rows in the order of `key`. Rows that share a value are never parted."""
        cursor: ColumnClause[Any] = column(key)
        following = self._all.where(cursor.is_not(None)).order_by(cursor).limit(limit)
        if start is not None:
            value = _untyped(start)
            following = following.where(cursor >= value if including else cursor > value)
        rows: list[Cells] = list(self._connection.execute(following))
        if len(rows) < limit:
            return rows
        place = self.names.index(key)
        last = rows[-1][place]
        tied = self._connection.execute(self._all.where(cursor == _untyped(last)))
        return [row for row in rows if row[place] != last] + list(tied)

    def value_from_end(self, key: str, rows: int) -> Any:
        cursor: ColumnClause[Any] = column(key)
        latest = self._all.with_only_columns(cursor).where(cursor.is_not(None))
        return self._connection.scalar(latest.order_by(cursor.desc()).offset(rows).limit(1))

    def lacks_value(self, key: str) -> bool:
        unset = self._all.where(column(key).is_(None)).limit(1)
        return self._connection.execute(unset).first() is not None


@contextmanager
def querying(url: URL, query: str) -> Iterator[ForumQuery]:
    engine = _sqlite_engine(url) if url.get_backend_name() == "sqlite" else _postgres_engine(url)
    try:
        with engine.connect() as connection:
            if connection.dialect.name == "postgresql":  # a pooler refuses these as `options`
                connection.exec_driver_sql(
                    f"SET LOCAL statement_timeout = '{_TIMEOUT_SECONDS}s';"
                    "SET LOCAL TimeZone = 'UTC'"
                )
            yield ForumQuery(connection, query)
    except DataError as error:  # its message quotes the value
        raise StoreError(f"The query met a bad value ({type(error.orig).__name__}).") from None
    except DBAPIError as error:
        cause = str(error.orig).partition("\n")[0]
        raise StoreError(f"The forum's database cannot be read: {cause.rstrip('.')}.") from None
    finally:
        engine.dispose()


def _untyped(value: Any) -> Any:
    """So that the database takes a stored cursor as being of its column's own type."""
    return type_coerce(value, NullType())


def _file_of(url: URL) -> Path:
    return Path(url.database or "").expanduser().resolve()


def _sqlite_engine(url: URL) -> Engine:
    def connect() -> sqlite3.Connection:
        connection = sqlite3.connect(f"{_file_of(url).as_uri()}?mode=ro", uri=True, timeout=10)
        connection.text_factory = lambda data: data.decode(errors="replace")
        return connection

    return create_engine("sqlite://", creator=connect, poolclass=NullPool, hide_parameters=True)


def _postgres_engine(url: URL) -> Engine:
    return create_engine(
        url.set(drivername="postgresql+psycopg"),
        poolclass=NullPool,
        hide_parameters=True,
        execution_options={"postgresql_readonly": True},
        connect_args={
            "connect_timeout": 10,
            "client_encoding": "utf8",
            "tcp_user_timeout": _TIMEOUT_SECONDS * 1000,
            "prepare_threshold": None,  # behind a pooler, prepared statements get lost
        },
    )
