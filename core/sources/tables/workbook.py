"""Excel workbooks: every sheet that holds a table of messages."""

import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property, partial
from typing import Any, TypeVar

from core.sources import limits
from core.sources.formats.base import Format, ReadContext, RowOutcome
from core.sources.outcomes import BadFile, ReadOutcome, ReadProblem, Skipped
from core.sources.streams import InputFile, check_unpacking
from core.sources.tables import columns
from core.sources.tables.every_row import read_every_row
from core.sources.tables.grid import Grid, GridRow, find_header, read_grid, speaks_of_self

_Outcome = TypeVar("_Outcome")


class Workbook(Format):
    suffixes = (".xlsx",)

    def read_file(self, file: InputFile, context: ReadContext) -> Iterator[ReadOutcome] | None:
        return _read_sheets(file, context, read_grid) if _is_zipped(file) else None

    def read_rows(self, file: InputFile, context: ReadContext) -> Iterator[RowOutcome] | None:
        return _read_sheets(file, context, read_every_row) if _is_zipped(file) else None


def _is_zipped(file: InputFile) -> bool:
    return file.magic.startswith(b"PK\x03\x04")


def _read_sheets(
    file: InputFile, context: ReadContext, read: Callable[[Grid, ReadContext], Iterator[_Outcome]]
) -> Iterator[_Outcome | ReadProblem | Skipped]:
    with ExitStack() as stack:
        book = _OpenWorkbook(file, stack)
        scores = {name: find_header(book.rows(name), context.options)[0] for name in book.heights}
        # One known word makes no header, unless there is nothing better.
        enough = min(2, max(scores.values(), default=0))
        if not enough:
            raise columns.no_header()
        for name, score in scores.items():
            if score < enough:
                yield _passed_over(name, book.rows(name))
                continue
            rows, as_written = partial(book.rows, name), partial(book.as_written, name)
            unit = "row" if len(scores) == 1 else f"sheet {name}, row"
            reported = partial(rows, reporting=True)
            yield from read(Grid(reported, rows, as_written, "workbook", unit, True), context)


def _passed_over(sheet: str, rows: Iterator[GridRow]) -> ReadProblem | Skipped:
    if any(not isinstance(row, ReadProblem) and speaks_of_self(row[1]) for row in rows):
        cause = "has sentences that were not read, as no row of it names their columns"
        return ReadProblem(None, f"sheet {sheet} {cause}")
    return Skipped("a sheet with no table of messages")


class _OpenWorkbook:
    def __init__(self, file: InputFile, stack: ExitStack) -> None:
        self._file = file
        self._stack = stack
        with _explained(), zipfile.ZipFile(file.path) as archive:
            if "[Content_Types].xml" not in archive.namelist():
                raise BadFile("this is not an .xlsx workbook. Unpack it, or save it as one")
            unpacked = sum(entry.file_size for entry in archive.infolist())
        check_unpacking(file.path.stat().st_size, unpacked)
        self._typed = self._open(results=False)
        self.heights = {sheet.title: sheet.max_row for sheet in self._typed.worksheets}

    @cached_property
    def _results(self) -> Any:
        return self._open(results=True)

    def _open(self, *, results: bool) -> Any:
        import openpyxl  # slow to import, and most files are no workbooks

        stream = self._stack.enter_context(self._file.path.open("rb"))
        with _explained(), warnings.catch_warnings(action="ignore"):  # about styles
            book = openpyxl.load_workbook(stream, read_only=True, data_only=results)
        return self._stack.enter_context(closing(book))

    def rows(self, name: str, *, reporting: bool = False) -> Iterator[GridRow]:
        for number, cells, shown in self._cells_by_row(name, reporting):
            if any(cell.data_type == "e" and cell.value != "#N/A" for cell in cells):
                yield ReadProblem(number, "has a cell that holds only an error, such as #NAME?")
            else:
                yield number, list(map(_value, cells, shown))

    def as_written(self, name: str) -> Iterator[tuple[GridRow, list[Any]]]:
        """With the rows that are empty, and those that hold an error."""
        last = 0
        for number, cells, shown in self._cells_by_row(name, reporting=True):
            if any(cell.value is not None for cell in cells):
                yield from (((empty, []), []) for empty in range(last + 1, number))
                values, last = list(map(_value, cells, shown)), number
                yield (number, values), list(map(_with_zeros, values, cells))

    def _cells_by_row(self, name: str, reporting: bool) -> Iterator[tuple[int, Any, Any]]:
        """Each row's number, its cells as they were typed, and as they are shown."""
        size = self._file.path.stat().st_size
        height = self.heights[name]
        results = None
        with _explained():
            for number, cells in enumerate(_cells(self._typed[name]), 1):
                if number > limits.SHEET_ROWS:
                    raise BadFile("a sheet has more rows than Excel allows. Save it again as .xlsx")
                if not cells and results is None:
                    continue
                if reporting and height:
                    self._file.report(size * min(number, height) // height)
                if results is None and any(cell.data_type == "f" for cell in cells):
                    results = _cells(self._results[name], number)
                yield number, cells, cells if results is None else next(results)


def _cells(sheet: Any, first_row: int = 1) -> Iterator[Any]:
    # Some programs declare too small a size, and openpyxl would stop there.
    sheet.reset_dimensions()
    rows: Iterator[Any] = sheet.iter_rows(min_row=first_row)
    return rows


def _value(typed: Any, shown: Any) -> Any:
    value = shown.value
    if typed.data_type == "f" and (value is None or shown.data_type == "e"):
        # Excel takes "-I feel low" for a formula, puts "=" before it, and cannot work it out.
        formula = str(typed.value)
        value = formula[1:] if formula[1:2] in "+-@" else formula
    if isinstance(value, str) and "_x" in value:
        from openpyxl.utils.escape import unescape

        return unescape(value)
    return value


def _with_zeros(value: Any, cell: Any) -> Any:
    """A sheet shows 7 as 007 by the cell's format, which no other kind of file keeps."""
    is_padded = type(value) is int and re.fullmatch("00+", cell.number_format)
    return str(value).zfill(len(cell.number_format)) if is_padded else value


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except BadFile:
        raise
    except Exception:  # openpyxl raises many kinds, and their messages can quote cells
        raise BadFile("the workbook is damaged or cut short. Save it again as .xlsx") from None
