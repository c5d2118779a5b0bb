"""Parquet files, a few rows at a time."""

import json
import math
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from typing import Any

from core.sources.formats.base import Format, ReadContext, RowOutcome
from core.sources.outcomes import BadFile, ReadOutcome
from core.sources.streams import InputFile, check_unpacking
from core.sources.tables.every_row import read_every_row
from core.sources.tables.grid import Grid, read_grid

_BATCH_ROWS = 256
_BUFFER_BYTES = 2**20  # without a buffer, Arrow reads a whole row group at once


class Parquet(Format):
    suffixes = (".parquet",)

    def read_file(self, file: InputFile, context: ReadContext) -> Iterator[ReadOutcome] | None:
        return read_grid(_grid(file), context) if _is_parquet(file) else None

    def read_rows(self, file: InputFile, context: ReadContext) -> Iterator[RowOutcome] | None:
        return read_every_row(_grid(file), context) if _is_parquet(file) else None


def _is_parquet(file: InputFile) -> bool:
    return file.magic.startswith(b"PAR1\x15")


def _grid(file: InputFile) -> Grid:
    reported = partial(_rows, file, reporting=True)
    return Grid(
        reported,
        partial(_rows, file, reporting=False),
        lambda: ((row, list(row[1])) for row in reported()),
        "Parquet",
        "row",
    )


def _rows(file: InputFile, *, reporting: bool) -> Iterator[tuple[int, list[Any]]]:
    """The columns' names come first, as row 0."""
    import pyarrow as pa  # slow to import, and most files are not Parquet
    from pyarrow import parquet

    size, number = file.path.stat().st_size, 0
    try:
        with parquet.ParquetFile(file.path, buffer_size=_BUFFER_BYTES, pre_buffer=False) as table:
            groups = map(table.metadata.row_group, range(table.num_row_groups))
            check_unpacking(size, sum(group.total_byte_size for group in groups))
            yield number, table.schema_arrow.names
            for batch in table.iter_batches(_BATCH_ROWS, use_threads=False):
                for cells in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                    yield (number := number + 1), list(map(_plain, cells))
                if reporting:
                    file.report(size * number // max(table.metadata.num_rows, number))
    except (pa.ArrowException, OSError, OverflowError, ValueError):  # which can quote cells
        raise BadFile("the Parquet file is damaged or cut short. Save it again") from None


def _plain(cell: Any) -> Any:
    if isinstance(cell, dict | list):
        return json.dumps(cell, ensure_ascii=False, default=str)
    if isinstance(cell, bytes):  # as some programs store all text
        return cell.decode(errors="backslashreplace")
    if isinstance(cell, datetime):  # pandas' own kind, where the file has nanoseconds
        return datetime.combine(cell.date(), cell.timetz())
    return None if isinstance(cell, float) and math.isnan(cell) else cell
