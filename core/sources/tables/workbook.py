"""Excel workbooks: every sheet that holds a table of messages."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property, partial
from typing import Any

from core.sources import limits
from core.sources.formats.base import Format, ReadContext
from core.sources.outcomes import BadFile, ReadOutcome, ReadProblem, Skipped
from core.sources.streams import InputFile, check_unpacking
from core.sources.tables import columns
from core.sources.tables.grid import GridRow, find_header, read_grid, speaks_of_self


class Workbook(Format):
    suffixes = (".xlsx",)

    def read_file(self, file: InputFile, context: ReadContext) -> Iterator[ReadOutcome] | None:
        return _read_sheets(file, context) if file.magic.startswith(b"PK\x03\x04") else None


def _read_sheets(file: InputFile, context: ReadContext) -> Iterator[ReadOutcome]:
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
            rows = partial(book.rows, name)
            unit = "row" if len(scores) == 1 else f"sheet {name}, row"
            yield from read_grid(rows(reporting=True), rows, context, "workbook", unit, ragged=True)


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
        from openpyxl.utils.escape import unescape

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
                shown = cells if results is None else next(results)
                if any(cell.data_type == "e" and cell.value != "#N/A" for cell in cells):
                    yield ReadProblem(number, "has a cell that holds only an error, such as #NAME?")
                else:
                    values = map(_value, cells, shown)
                    yield number, [unescape(v) if isinstance(v, str) else v for v in values]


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
    return value


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except BadFile:
        raise
    except Exception:  # openpyxl raises many kinds, and their messages can quote cells
        raise BadFile("the workbook is damaged or cut short. Save it again as .xlsx") from None
