"""Writing a person's own table as CSV, a workbook or Parquet, a row at a time."""

import codecs
import csv
import io
import itertools
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

from core.errors import InvalidInputError
from core.reporting.files import inert
from core.sources import limits

_CELL_CHARACTERS, _SHEET_COLUMNS = 32_767, 16_384  # the most that Excel takes
# What XML cannot hold or would change, and what would pass for a workbook's way to write that.
_NOT_FOR_XML = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_EXACT_BELOW = 10**15  # a spreadsheet, like a float, rounds larger whole numbers
_GROUP_CHARACTERS = 4_000_000
_BLOCK = 2**20


class OutputColumn(NamedTuple):
    name: str
    types: set[str]  # the `parquet_type` of each of its cells


class TableShape(NamedTuple):
    columns: Sequence[OutputColumn]
    rows: int
    longest_cell: int


Rows = Iterable[Sequence[Any]]
Writer = Callable[[TableShape, Rows], Iterator[bytes]]


def writer_for(output: Path, *, excel: bool) -> Writer:
    writers: dict[str, Writer] = {
        ".csv": partial(_as_csv, mark=codecs.BOM_UTF8 * excel),
        ".xlsx": _as_workbook,
        ".parquet": _as_parquet,
    }
    if output.suffix.lower() not in writers:
        raise InvalidInputError(f"The output's name must end in {', '.join(writers)}.")
    return writers[output.suffix.lower()]


def parquet_type(cell: Any) -> str:
    match cell:
        case bool():
            return "bool"
        case int() if abs(cell) < 2**63:
            return "whole" if abs(cell) < _EXACT_BELOW else "long"
        case float():
            return "double"
        case datetime():
            return "instant" if cell.tzinfo else "timestamp"
        case date():
            return "date"
    return "string"


def _as_csv(shape: TableShape, rows: Rows, mark: bytes) -> Iterator[bytes]:
    yield mark
    for row in itertools.chain([[column.name for column in shape.columns]], rows):
        line = io.StringIO()
        csv.writer(line).writerow(inert(c) if isinstance(c, str) else _as_text(c) for c in row)
        yield line.getvalue().encode()


def _as_workbook(shape: TableShape, rows: Rows) -> Iterator[bytes]:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    for count, most, what in (
        (shape.rows, limits.SHEET_ROWS - 1, "rows"),
        (len(shape.columns), _SHEET_COLUMNS, "columns"),
        (shape.longest_cell, _CELL_CHARACTERS, "characters in one cell"),
    ):
        if count > most:
            raise InvalidInputError(
                f"The table has {count:,} {what}, and a workbook holds {most:,}. "
                "Write it to .csv or .parquet."
            )

    def cell_of(value: Any) -> Any:
        if isinstance(value, datetime) and value.tzinfo:
            return value.astimezone(UTC).replace(tzinfo=None)
        if value is None or value == "" or value != value:  # the last is NaN
            return None
        is_number = isinstance(value, int | float | Decimal)
        if isinstance(value, date | time | timedelta) or (is_number and abs(value) < _EXACT_BELOW):
            return value
        cell = WriteOnlyCell(sheet)
        # Set as text, which no spreadsheet works out, and past openpyxl, which would cut it short.
        cell._value = _NOT_FOR_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", str(value))
        cell.data_type = "s"
        return cell

    book = Workbook(write_only=True)
    sheet = book.create_sheet("Scored")
    sheet.freeze_panes = "A2"
    for row in itertools.chain([[column.name for column in shape.columns]], rows):
        sheet.append(list(map(cell_of, row)))
    yield from _written_by(book.save)


def _as_parquet(shape: TableShape, rows: Rows) -> Iterator[bytes]:
    import pyarrow as pa
    from pyarrow import parquet

    known = [
        ({"string"}, pa.string()),  # first, for a column that is empty throughout
        ({"bool"}, pa.bool_()),
        ({"whole", "long"}, pa.int64()),
        ({"whole", "double"}, pa.float64()),
        ({"date"}, pa.date32()),
        ({"timestamp"}, pa.timestamp("us")),
        ({"instant"}, pa.timestamp("us", "UTC")),
    ]
    types = [next((t for held, t in known if c.types <= held), pa.string()) for c in shape.columns]
    schema = pa.schema(zip(_distinct([each.name for each in shape.columns]), types, strict=True))

    def write(file: IO[bytes]) -> None:
        with parquet.ParquetWriter(file, schema) as writer:
            for group in _groups(rows):
                arrays = [
                    pa.array(map(_as_text, cells) if type_ == pa.string() else cells, type_)
                    for cells, type_ in zip(zip(*group, strict=True), types, strict=True)
                ]
                writer.write_batch(pa.record_batch(arrays, schema=schema))

    yield from _written_by(write)


def _as_text(cell: Any) -> str | None:
    if isinstance(cell, date):
        return cell.isoformat()
    return None if cell is None else str(cell)


def _distinct(names: Sequence[str]) -> Iterator[str]:
    """Parquet's readers refuse a name that is used twice. A second one is numbered as by pandas."""
    given: set[str] = set()
    for name in names:
        if name in given:
            numbered = (f"{name}.{number}" for number in itertools.count(1))
            name = next(each for each in numbered if each not in given and each not in names)
        given.add(name)
        yield name


def _groups(rows: Rows) -> Iterator[list[Sequence[Any]]]:
    group, size = [], 0
    for row in rows:
        group.append(row)
        size += sum(len(cell) + 20 if isinstance(cell, str) else 20 for cell in row)
        if size > _GROUP_CHARACTERS:
            yield group
            group, size = [], 0
    if group:
        yield group


def _written_by(write: Callable[[IO[bytes]], object]) -> Iterator[bytes]:
    """For a library that wants a file of its own."""
    with tempfile.TemporaryFile() as file:
        write(file)
        file.seek(0)
        yield from iter(partial(file.read, _BLOCK), b"")
