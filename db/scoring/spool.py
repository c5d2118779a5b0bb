"""Values that wait on disk, so that a file of any size is scored in the same memory."""

import pickle
import sqlite3
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import Generic, Self, TypeVar

Value = TypeVar("Value")


class Spool(Generic[Value]):
    """Values under keys, each of which may have several.

    SQLite unlinks its temporary file as it opens it, so that even a kill leaves no words behind.
    """

    def __init__(self, *, on_disk: bool) -> None:
        self._connection = sqlite3.connect("" if on_disk else ":memory:")
        self._connection.executescript(
            "PRAGMA journal_mode = OFF;"
            "CREATE TABLE spool (key, value BLOB);"
            "CREATE INDEX by_key ON spool (key);"
        )

    def add(self, key: str | int, value: Value) -> None:
        self._connection.execute("INSERT INTO spool VALUES (?, ?)", (key, pickle.dumps(value)))

    def first(self, key: str | int) -> Value | None:
        query = "SELECT value FROM spool WHERE key = ? ORDER BY rowid LIMIT 1"
        row = self._connection.execute(query, (key,)).fetchone()
        return pickle.loads(row[0]) if row else None

    def __iter__(self) -> Iterator[Value]:
        """As they were added."""
        rows = self._connection.execute("SELECT value FROM spool ORDER BY rowid")
        return (pickle.loads(value) for (value,) in rows)

    def groups(self) -> Iterator[list[Value]]:
        """The values of each key, in the order of the keys."""
        rows = self._connection.execute("SELECT key, value FROM spool ORDER BY key, rowid")
        for _, group in groupby(rows, itemgetter(0)):
            yield [pickle.loads(value) for _, value in group]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.close()
