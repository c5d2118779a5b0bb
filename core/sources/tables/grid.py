"""A sheet of cells as people lay it out: a title above the header, gaps, and ragged rows."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, Self

from core.message import Message
from core.sources.formats.base import ReadContext
from core.sources.options import ReadOptions
from core.sources.outcomes import (
    MAYBE_PRIVATE,
    BadFile,
    BadRow,
    ReadOutcome,
    ReadProblem,
    Skipped,
    attempt,
)
from core.sources.tables import columns
from core.sources.tables.rows import RowReader
from core.sources.text.prose import is_personal, is_prose
from core.sources.values import lenient_id

GridRow = tuple[int, list[Any]] | ReadProblem

HEADER_WITHIN = 50  # rows

_NULLS = frozenset({"NULL", "\\N"})
# How databases, R, pandas and spreadsheets write "no value".
BLANKS = _NULLS | {"null", "None", "NA", "N/A", "n/a", "#N/A", "nan", "NaN", "<NA>", "-"}
_TEXTS = ("body", "title", "thread_title", "raw", "cooked")
_TOTAL = re.compile(r"(grand )?totals?:?\s*", re.I)
_OPTIONAL = frozenset({"url", "author_role", "edited_at", "deleted", "label", "attachments"})
_KEPT_DIGITS = 15  # of a number, by a spreadsheet
_ZEROED = (
    "the ids have been damaged by a spreadsheet, which turns every digit after the 15th to 0. "
    "The messages were read, but replies and edits may not find them. Export the ids as text"
)


def find_header(rows: Iterable[GridRow], options: ReadOptions) -> tuple[int, int, list[Any]]:
    """The header's score, line and cells. A score of 0 means that there is none."""
    best: tuple[int, int, list[Any]] = (0, 0, [])
    widest = 0
    for row in islice(rows, HEADER_WITHIN):
        if isinstance(row, ReadProblem) or is_blank(row[1]):
            continue
        if not options.header:
            width = len(row[1])
            return width, 0, [str(number + 1) for number in range(width)]
        score = columns.header_score(row[1], options.columns)
        filled = sum(not is_blank([cell]) for cell in row[1])
        # Under a row as full as itself, a lone "post" or "comment" is a value, not a name.
        is_data = score == 1 and widest >= max(filled, 2) and not options.columns
        if score > best[0] and not is_data:
            best = (score, *row)
        widest = max(widest, filled)
    return best


@dataclass(frozen=True)
class Grid:
    """A table in a file, and the ways to read it."""

    rows: Callable[[], Iterable[GridRow]]  # for the reading proper, which reports its progress
    again: Callable[[], Iterable[GridRow]]  # for looking ahead
    as_written: Callable[[], Iterable[tuple[GridRow, list[Any]]]]  # with each row's own cells
    container: str
    unit: str = "line"
    ragged: bool = False  # a row's length means nothing, as in a workbook
    from_query: bool = False


class GridReader:
    """Reads the rows under a header. `below` starts again from the first of them."""

    def __init__(
        self,
        names: list[Any],
        below: Callable[[], Iterable[list[Any]]],
        context: ReadContext,
        *,
        ragged: bool = False,
        from_query: bool = False,
    ) -> None:
        def all_rows() -> Iterator[list[Any]]:
            for cells in below():
                yield [None if cell in _NULLS else cell for cell in padded(cells, len(names))]

        self.table = columns.TableColumns(
            names, context.options, all_rows=all_rows, from_query=from_query
        )
        self.rows = RowReader(self.table, context.formats)
        self.rows.check_for_unnamed_body()
        fields = self.table.indexes.items()
        self._width, self._ragged = len(names), ragged
        self._blanks = [(index, _blanks_of(field)) for field, index in fields]
        self._texts = [index for field, index in fields if field in _TEXTS]
        self._needed = 1 + max(index for field, index in fields if field not in _OPTIONAL)

    @classmethod
    def of(cls, grid: Grid, context: ReadContext) -> tuple[Self, int]:
        """With the line of the header."""
        options = context.options
        score, header_line, names = find_header(grid.again(), options)
        if not score or not (options.header or options.columns.keys() & {"body", "title"}):
            raise columns.no_header()

        def below() -> Iterator[list[Any]]:
            try:
                for row in grid.again():
                    if isinstance(row, ReadProblem) or not any(row[1]):
                        continue
                    if row[0] > header_line and row[1] != names:
                        yield row[1]
            except BadFile:
                return  # reported when the reading proper gets there

        reader = cls(names, below, context, ragged=grid.ragged, from_query=grid.from_query)
        return reader, header_line

    def read(self, cells: list[Any], line: int) -> ReadOutcome:
        width, ragged = self._width, self._ragged
        beyond = cells[width:]
        overflows = beyond and (_has_prose(beyond) if ragged else not is_blank(beyond))
        if overflows or (not ragged and len(cells) < self._needed):
            raise BadRow(
                f"has {len(cells)} cell(s) where the header has {width}. A text with a separator "
                "or a line break in it needs quotation marks"
            )
        cells += [None] * (width - len(cells))  # in place, for the look at what is unread
        if _TOTAL.fullmatch(str(cells[0])) and self.lacks_text(cells):
            return passed_over(cells, line, "a row of totals")
        for index, spellings in self._blanks:
            if cells[index] in spellings:
                cells[index] = None
        return self.rows.read(cells, line)

    def lacks_text(self, cells: list[Any]) -> bool:
        return is_blank(cells[index] for index in self._texts)


def read_grid(grid: Grid, context: ReadContext) -> Iterator[ReadOutcome]:
    grid_reader, header_line = GridReader.of(grid, context)
    table, reader = grid_reader.table, grid_reader.rows
    yield reader.detected(grid.container, grid.unit)
    if withheld := reader.format.withheld_because:
        yield ReadProblem(None, withheld)
    if zeroed := _has_zeroed_ids(table.sample_of("id")):
        yield ReadProblem(None, _ZEROED)
    count = 0
    ids: set[str | None] = set()
    reported: set[str] = set()
    for row in grid.rows():
        if isinstance(row, ReadProblem):
            yield row
            continue
        line, cells = row
        if line == header_line or cells == table.names or is_blank(cells):
            continue
        if line < header_line:
            yield passed_over(cells, line, "above the header")
            continue
        count += 1
        outcome = MAYBE_PRIVATE if withheld else attempt(grid_reader.read, cells, line)
        if isinstance(outcome, Message):
            if zeroed and outcome.id in ids:  # or it would pass for an edit of the first
                outcome = replace(outcome, id=None)
            elif zeroed:
                ids.add(outcome.id)
            if outcome.deleted and reader.in_deleted_thread(cells):
                yield Skipped("the words of a post in a deleted thread")
            for cause in reader.unread(cells, outcome):
                if cause not in reported:  # a column is named once, at its first such row
                    reported.add(cause)
                    yield ReadProblem(line, cause)
        yield outcome
    yield from reader.format.check_row_count(count)


def speaks_of_self(cells: Iterable[Any]) -> bool:
    return any(isinstance(cell, str) and is_personal(cell) for cell in cells)


def _has_prose(cells: Iterable[Any]) -> bool:
    return any(isinstance(cell, str) and is_prose(cell) for cell in cells)


def passed_over(cells: list[Any], line: int, what: str) -> ReadProblem | Skipped:
    if speaks_of_self(cells):
        return ReadProblem(line, f"has sentences that were not read, as it seems to be {what}")
    return Skipped(what)


def _has_zeroed_ids(sample: Iterable[Any]) -> bool:
    ids = {each for each in map(lenient_id, sample) if each.isdecimal()}
    lost = "".join(each[_KEPT_DIGITS:] for each in ids)
    return len(lost) >= 4 and not lost.strip("0")  # fewer zeros come by chance


def _blanks_of(field: str) -> frozenset[str]:
    if field in ("title", "thread_title"):
        return _NULLS | {"NA"}
    return _NULLS if field in _TEXTS else BLANKS


def is_blank(cells: Iterable[Any]) -> bool:
    return all(cell is None or not str(cell).strip() for cell in cells)


def padded(cells: list[Any], width: int) -> list[Any]:
    return cells if len(cells) >= width else cells + [None] * (width - len(cells))
