"""Reading an export's rows as Arrow columns, which spares a Python call for every cell."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa
from pyarrow import compute as pc
from sqlalchemy import (
    ARRAY,
    ColumnElement,
    Date,
    Float,
    Integer,
    Numeric,
    SQLColumnExpression,
    bindparam,
    func,
    select,
    type_coerce,
)
from sqlalchemy.orm import Session
from sqlalchemy.types import NullType

from db.engine import is_sqlite
from db.reporting.export import AnySelect
from db.tables.base import UTCDateTime

_STREAMED = 5000
_AT_ONCE = 200  # more rows alive at a time wake the garbage collector, which adds a third
# PostgreSQL would otherwise read a whole table, or compile the query, once for every chunk.
_BY_INDEX = "SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off; SET LOCAL jit = off"
_TYPES = {
    Integer: pa.int64(),
    Float: pa.float64(),
    Numeric: pa.float64(),
    Date: pa.date32(),
    UTCDateTime: pa.timestamp("us"),  # in UTC
}


class ArrowReader:
    """Runs one query, as often as asked."""

    def __init__(
        self, session: Session, rows: AnySelect, key: SQLColumnExpression[int] | None = None
    ) -> None:
        self._sqlite = is_sqlite(session)
        columns = rows.selected_columns.items()
        self._schema = pa.schema((name, _arrow_type(column)) for name, column in columns)
        # SQLite keeps days and times as text, which Arrow parses.
        self._as_given = pa.struct(
            field.with_type(pa.string())
            if self._sqlite and pa.types.is_temporal(field.type)
            else field
            for field in self._schema
        )
        unconverted = (type_coerce(column, NullType()).label(name) for name, column in columns)
        self._rows = rows.with_only_columns(*unconverted, maintain_column_froms=True)
        if key is not None:
            self._rows = self._rows.where(key.in_(self._listed()))

    def chunk(self, session: Session, keys: Sequence[int]) -> pa.RecordBatch:
        """The rows of `keys`, in their order."""
        if not self._sqlite:
            session.connection().exec_driver_sql(_BY_INDEX)
        listed = json.dumps(keys) if self._sqlite else keys
        parts = session.connection().execute(self._rows, {"keys": listed}).partitions(_AT_ONCE)
        found = self._batch(parts)
        places = pc.index_in(found.column(0), pa.array(keys, pa.int64()))
        return found.take(pc.sort_indices(places))

    def stream(self, session: Session) -> Iterator[pa.RecordBatch]:
        result = session.connection().execute(self._rows.execution_options(yield_per=_STREAMED))
        return (self._batch([rows]) for rows in result.partitions())

    def _batch(self, parts: Iterable[Sequence[Any]]) -> pa.RecordBatch:
        each = [pa.array(list(map(tuple, rows)), self._as_given) for rows in parts]
        cells = pa.chunked_array(each, self._as_given).combine_chunks()
        return pa.RecordBatch.from_struct_array(cells).cast(self._schema)

    def _listed(self) -> AnySelect:
        # As one value: SQLAlchemy takes longer over a list's parameters than the lookups do.
        if self._sqlite:
            return select(func.json_each(bindparam("keys")).table_valued("value").c.value)
        return select(func.unnest(bindparam("keys", type_=ARRAY(Integer))))


def _arrow_type(column: ColumnElement[Any]) -> pa.DataType:
    matching = (arrow for sql, arrow in _TYPES.items() if isinstance(column.type, sql))
    return next(matching, pa.string())
