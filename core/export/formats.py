"""CSV and Parquet, piece by piece."""

import codecs
import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime
from functools import cache, lru_cache
from math import inf

import numpy as np

from core.export.cells import inert
from core.export.columns import Kind
from core.export.orders import Order
from core.export.values import Values

DECIMALS = 4
ROW_GROUP_BYTES = 8 * 2**20

_NUMBERS = (Kind.NUMBER, Kind.MINUTES)
_IDS = (Kind.MESSAGE, Kind.THREAD, Kind.PERSON, Kind.STAFF)


def as_csv(order: Order, chunks: Iterable[list[Values]]) -> Iterator[bytes]:
    # Excel reads UTF-8 only behind the mark. R and pandas pass over it, but other scripts do not.
    yield codecs.BOM_UTF8 * order.excel + _lines([[column.name for column in order.columns]])
    kinds = [column.kind for column in order.columns]
    for chunk in chunks:
        cells = (_cells(*column, order.identified) for column in zip(kinds, chunk, strict=True))
        yield _lines(zip(*cells, strict=True))


def as_parquet(order: Order, chunks: Iterable[list[Values]]) -> Iterator[bytes]:
    import pyarrow as pa
    from pyarrow import parquet

    types = {
        Kind.COUNT: pa.int32(),
        Kind.DAY: pa.date32(),
        Kind.TIME: pa.timestamp("us", "UTC") if order.identified else pa.date32(),
        **dict.fromkeys(_NUMBERS, pa.float64()),
    }
    schema = pa.schema(
        pa.field(name, types.get(kind, pa.string()), metadata={"description": meaning})
        for name, kind, meaning, _ in order.columns
    )

    def array(values: Values, field: pa.Field) -> pa.Array:
        if field.type == pa.float64():
            return pa.array(_rounded(values), from_pandas=True)
        return pa.array(values, field.type)

    sink, group, size = _Sink(), [], 0
    with parquet.ParquetWriter(sink, schema, compression="snappy") as writer:
        for chunk in chunks:
            group.append(pa.record_batch(list(map(array, chunk, schema)), schema=schema))
            size += group[-1].nbytes
            if size > ROW_GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(group))
                group, size = [], 0
                yield sink.take()
        writer.write_table(pa.Table.from_batches(group, schema))
    yield sink.take()


class _Sink(io.BytesIO):
    def take(self) -> bytes:
        """What has been written since the last time. Arrow keeps its own count of the position."""
        written = self.getvalue()
        self.seek(0)
        self.truncate()
        return written


def _cells(kind: Kind, values: Values, identified: bool) -> Iterable[object]:
    if kind in _NUMBERS:
        return map(_decimal, np.nan_to_num(_rounded(values), nan=inf).tolist())
    if kind is Kind.TIME:
        return map(cache(_iso), values)
    if kind in (Kind.TEXT, Kind.WORDS, Kind.LINK) or (identified and kind in _IDS):
        return map(cache(inert), values)
    return values


def _rounded(numbers: Values) -> np.ndarray:
    """With NaN for those that are missing."""
    return np.array(numbers, float).round(DECIMALS)


@lru_cache(maxsize=32_768)  # every score there can be: quicker than formatting each
def _decimal(number: float) -> str:
    return "" if number == inf else f"{number:z.{DECIMALS}f}"


def _iso(time: date | datetime | None) -> str | None:
    return time.isoformat().replace("+00:00", "Z") if time else None


def _lines(rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()
