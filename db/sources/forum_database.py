"""A forum's own database, opened so that nothing can be written to it."""

import re
import sqlite3
import time
from collections.abc import Collection, Iterator, Sequence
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
    event,
    inspect,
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
_MOVING_LIMITS = frozenset(
    """now current_date current_timestamp localtimestamp clock_timestamp statement_timestamp
    transaction_timestamp today yesterday age unixepoch julianday limit fetch row_number""".split()  # noqa: SIM905
)
# By a part of the driver's message, whose own words may name a host or a user.
_CAUSES = {
    ("unable to open",): "its file was not found, or may not be opened",
    ("not a database", "malformed"): "the file is damaged, or is not a SQLite database",
    ("database is locked",): "another program has kept it locked",
    ("password", "authentication failed"): "it refused the user or the password",
    ("statement timeout", "interrupted"): "the query took over a minute. Index its cursor column",
}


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
        self._words = set(re.findall(r"\w+", query.casefold()))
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

    def rows_with(self, key: str, values: Collection[str]) -> list[Cells]:
        either: list[Any] = list(values)
        if self._connection.dialect.name == "sqlite":  # to which 7 and '7' may differ
            either += [int(each) for each in values if re.fullmatch(r"-?\d{1,18}", each)]
        cell: ColumnClause[Any] = column(key)
        among = cell.in_([_untyped(each) for each in either])
        return list(self._connection.execute(self._all.where(among))) if either else []

    def may_slide(self) -> bool:
        """Whether rows may leave it as time passes, as with "the last 30 days". A view may too."""
        catalogue = inspect(self._connection)
        schemas = [None, *(self._words & set(catalogue.get_schema_names()))]
        views = {name.casefold() for each in schemas for name in catalogue.get_view_names(each)}
        return not self._words.isdisjoint(_MOVING_LIMITS | views)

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
    except DataError:  # its message quotes the value
        raise StoreError("The query met a value of the wrong type, or out of range.") from None
    except DBAPIError as error:
        raise StoreError(f"The forum's database cannot be read: {_cause(error)}.") from None
    finally:
        engine.dispose()


def _cause(error: DBAPIError) -> str:
    said = str(error.orig).partition("\n")[0].rstrip(".")
    if error.statement is None and "does not exist" in said:
        return "there is no such database or user"
    is_of_the_query = re.search("no such (table|column)|does not exist|syntax error", said)
    for parts, cause in () if is_of_the_query else _CAUSES.items():
        if any(part in said for part in parts):
            return cause
    if error.statement is None or error.connection_invalidated:
        return "its server did not answer or refused the connection. Check the address"
    return f"it refused the query, saying: {said}"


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

    engine = create_engine("sqlite://", creator=connect, poolclass=NullPool, hide_parameters=True)

    @event.listens_for(engine, "before_cursor_execute")
    def limit_time(_: Any, cursor: Any, _sql: str, _values: Any, context: Any, _many: bool) -> None:
        # An import stores rows between its reads of one statement, for as long as that takes.
        streamed = "yield_per" in context.execution_options
        deadline = time.monotonic() + _TIMEOUT_SECONDS
        late = None if streamed else lambda: time.monotonic() > deadline
        cursor.connection.set_progress_handler(late, 1_000_000)

    return engine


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
