"""Copying rows between PostgreSQL and a SQLite file of the same schema version.

Tables are found in the file, not in `metadata`, so that any version can be copied. PostgreSQL
converts the values.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import psycopg
from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from db.errors import StoreError
from db.service.backup_files import NOTE_TABLE, StepProgress, driver_of, open_draft
from db.tables.threads import INDEX_TABLE
from db.versions import VERSION_TABLE

_Row = tuple[Any, ...]

_ROWS_AT_ONCE = 1000
# By a column's type in SQLite: what SQLAlchemy would have written there.
_AS_IN_SQLITE = {
    "DATETIME": "to_char({}, 'YYYY-MM-DD HH24:MI:SS.US')",
    "DATE": "to_char({}, 'YYYY-MM-DD')",
    "BOOLEAN": "{}::integer",
    "JSON": "{}::text",
}
_NO_TIMEOUTS = (
    "SET LOCAL TimeZone = 'UTC'; SET LOCAL statement_timeout = 0;"
    "SET LOCAL idle_in_transaction_session_timeout = 0"
)
SEQUENCES = """
    SELECT table_name, column_name, pg_get_serial_sequence(quote_ident(table_name), column_name)
    FROM information_schema.columns
    WHERE table_schema = current_schema AND starts_with(column_default, 'nextval')
"""
# What to drop and how to make it again, in the order of making.
_KEYS_AND_INDEXES = """
    SELECT CASE contype WHEN 'f' THEN 2 ELSE 1 END AS stage,
        format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname),
        format('ALTER TABLE %s ADD CONSTRAINT %I %s', conrelid::regclass, conname,
            pg_get_constraintdef(oid))
    FROM pg_constraint WHERE contype IN ('p', 'u', 'f') AND conrelid = ANY(tables.ids)
    UNION ALL
    SELECT 1, format('DROP INDEX %s', indexrelid::regclass), pg_get_indexdef(indexrelid)
    FROM pg_index WHERE indrelid = ANY(tables.ids)
        AND indexrelid NOT IN (SELECT conindid FROM pg_constraint WHERE contype IN ('p', 'u'))
"""


class _CopiedTable(NamedTuple):
    name: str
    types: dict[str, str]  # by quoted column name

    @property
    def columns(self) -> str:
        return ", ".join(self.types)


def is_copied(table: str) -> bool:
    """The search index differs between the databases, and fills itself again."""
    return not table.startswith(("sqlite_", INDEX_TABLE, VERSION_TABLE, NOTE_TABLE))


def copy_from_postgres(source: Connection, draft: Path, progress: StepProgress) -> None:
    """`source` is in a snapshot, and `draft` has its schema."""
    server = driver_of(source)
    with _as_store_errors(), closing(open_draft(draft)) as file:
        tables = _tables(file)
        server.execute(_NO_TIMEOUTS)
        names = ", ".join(table.name for table in tables)
        server.execute(f"LOCK TABLE {names} IN ACCESS SHARE MODE")  # keeps out only a migration
        counter = _RowCounter(server, tables, progress)
        later = file.execute(
            "SELECT type, name, sql FROM sqlite_master "
            "WHERE type IN ('index', 'trigger') AND sql IS NOT NULL"
        ).fetchall()
        for kind, name, _ in later:
            file.execute(f'DROP {kind} "{name}"')
        for table in tables:
            file.execute(f"DELETE FROM {table.name}")
            values = (_AS_IN_SQLITE.get(kind, "{}").format(c) for c, kind in table.types.items())
            query = f"SELECT {', '.join(values)} FROM {table.name}"
            insert = f"INSERT INTO {table.name} ({table.columns}) VALUES "
            insert += f"({', '.join('?' * len(table.types))})"
            with closing(server.cursor().stream(query, binary=True, size=_ROWS_AT_ONCE)) as rows:
                for batch in counter.batches(rows):
                    file.executemany(insert, batch)
        for name, _, sequence in server.execute(SEQUENCES).fetchall():
            (last,) = server.execute("SELECT pg_sequence_last_value(%s)", [sequence]).fetchone()
            file.execute("DELETE FROM sqlite_sequence WHERE name = ?", [name])
            file.execute("INSERT INTO sqlite_sequence VALUES (?, ?)", [name, last or 0])
        _run_all(file, [statement for *_, statement in later], progress)
        file.commit()


def copy_to_postgres(source: Connection, target: Connection, progress: StepProgress) -> None:
    """`target` is in the transaction that made its tables."""
    file, server = driver_of(source), driver_of(target)
    with _as_store_errors():
        tables = _tables(file)
        server.execute(_NO_TIMEOUTS)
        counter = _RowCounter(file, tables, progress)
        later = server.execute(
            "SELECT found.* FROM (SELECT %s::regclass[]::oid[] AS ids) tables, "
            f"LATERAL ({_KEYS_AND_INDEXES.replace('%', '%%')}) found ORDER BY stage",
            [[table.name for table in tables]],
        ).fetchall()
        for _, drop, _ in reversed(later):
            server.execute(drop)
        for table in tables:
            server.execute(f"ALTER TABLE {table.name} DISABLE TRIGGER USER")
            server.execute(f"TRUNCATE {table.name}")
            _load(file, server, table, counter)
            server.execute(f"ALTER TABLE {table.name} ENABLE TRIGGER USER")
        used = dict(file.execute("SELECT name, seq FROM sqlite_sequence"))
        for name, column, sequence in server.execute(SEQUENCES).fetchall():
            (highest,) = file.execute(f'SELECT max("{column}") FROM "{name}"').fetchone()
            if last := max(highest or 0, used.get(name, 0)):
                server.execute("SELECT setval(%s, %s)", [sequence, last])
        _run_all(server, [make for *_, make in later], progress)


class _RowCounter:
    def __init__(self, source: Any, tables: list[_CopiedTable], progress: StepProgress) -> None:
        progress("Counting rows", None)
        counts = (source.execute(f"SELECT count(*) FROM {table.name}") for table in tables)
        self._total = sum(count.fetchone()[0] for count in counts)
        self._done = 0
        self._progress = progress

    def batches(self, rows: Iterable[_Row]) -> Iterator[list[_Row]]:
        while batch := list(islice(rows, _ROWS_AT_ONCE)):
            yield batch
            self._done += len(batch)
            self._progress("Copying", self._done / self._total)


def _tables(file: sqlite3.Connection) -> list[_CopiedTable]:
    names = file.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
    columns = "SELECT printf('\"%w\"', name), type FROM pragma_table_info(?)"
    return [
        _CopiedTable(f'"{name}"', dict(file.execute(columns, [name])))
        for (name,) in names
        if is_copied(name)
    ]


def _load(file: sqlite3.Connection, server: Any, table: _CopiedTable, counter: _RowCounter) -> None:
    rows = file.execute(f"SELECT {table.columns} FROM {table.name}")
    statement = f"COPY {table.name} ({table.columns}) FROM STDIN (FREEZE)"
    try:
        with server.cursor().copy(statement) as copy:
            for batch in counter.batches(rows):
                for row in batch:
                    copy.write_row(row)
    except psycopg.DataError as error:  # its words would quote the value
        raise StoreError(
            f"PostgreSQL cannot hold a value in the table {table.name} ({type(error).__name__}), "
            "so nothing was restored. The backup can still be restored to SQLite."
        ) from None


def _run_all(database: Any, statements: list[str], progress: StepProgress) -> None:
    for number, statement in enumerate(statements):
        progress("Building indexes", number / len(statements))
        database.execute(statement)


@contextmanager
def _as_store_errors() -> Iterator[None]:
    """The driver's errors as SQLAlchemy would raise them, so that they are explained alike."""
    try:
        yield
    except psycopg.Error as error:
        raise DBAPIError.instance(None, None, error, psycopg.Error) from None
