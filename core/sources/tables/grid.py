"""A sheet of cells as people lay it out: a title above the header, gaps, and ragged rows."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

from core.sources.options import ReadOptions
from core.sources.outcomes import BadFile, BadRow, Outcome, Problem, Skipped, attempt
from core.sources.tables import columns
from core.sources.tables.table import Table

Row = tuple[int, list[Any]] | Problem

HEADER_WITHIN = 50  # rows

_DATA_EXPLORER_CAP = 10_000
_NULLS = frozenset({"NULL", "\\N"})
# How databases, R, pandas and spreadsheets write "no value".
_BLANKS = _NULLS | {"null", "None", "NA", "N/A", "n/a", "#N/A", "nan", "NaN", "<NA>", "-"}
_TEXTS = ("body", "title", "thread_title", "raw", "cooked")
_TOTAL = re.compile(r"(grand )?totals?:?\s*", re.I)
_OPTIONAL = frozenset({"url", "author_role", "edited_at", "deleted", "label"})


def find_header(rows: Iterable[Row], options: ReadOptions) -> tuple[int, int, list[Any]]:
    """The header's score, line and cells. A score of 0 means that there is none."""
    best: tuple[int, int, list[Any]] = (0, 0, [])
    widest = 0
    for row in islice(rows, HEADER_WITHIN):
        if isinstance(row, Problem) or _is_blank(row[1]):
            continue
        if not options.header:
            width = len(row[1])
            return width, 0, [str(number + 1) for number in range(width)]
        score = columns.header_score(row[1], options.columns)
        filled = sum(not _is_blank([cell]) for cell in row[1])
        # Under a row as full as itself, a lone "post" or "comment" is a value, not a name.
        is_data = score == 1 and widest >= max(filled, 2) and not options.columns
        if score > best[0] and not is_data:
            best = (score, *row)
        widest = max(widest, filled)
    return best


def read_grid(
    rows: Iterable[Row],
    again: Callable[[], Iterable[Row]],
    options: ReadOptions,
    container: str,
    unit: str = "line",
    *,
    ragged: bool = False,
) -> Iterator[Outcome]:
    """`ragged` says that a row's length means nothing, as in a workbook."""
    score, header_line, names = find_header(again(), options)
    if not score or not (options.header or options.columns.keys() & {"body", "title"}):
        raise columns.no_header()
    width = len(names)

    def all_rows() -> Iterator[list[Any]]:
        try:
            for row in again():
                if not isinstance(row, Problem) and row[0] > header_line and row[1] != names:
                    yield [None if cell in _NULLS else cell for cell in _padded(row[1], width)]
        except BadFile:
            return  # reported when the reading proper gets there

    table = Table(names, options, all_rows=all_rows)
    table.check_for_unnamed_body()
    blanks = [(place, _blanks_of(field)) for field, place in table.places.items()]
    texts = [place for field, place in table.places.items() if field in _TEXTS]
    needed = 1 + max(place for field, place in table.places.items() if field not in _OPTIONAL)

    def read(cells: list[Any], line: int) -> Outcome:
        if not ragged and (len(cells) < needed or not _is_blank(cells[width:])):
            raise BadRow(
                f"has {len(cells)} cell(s) where the header has {width}. A text with a separator "
                "or a line break in it needs quotation marks"
            )
        cells = _padded(cells, width)
        if _TOTAL.fullmatch(str(cells[0])) and _is_blank(cells[place] for place in texts):
            return Skipped("a row of totals")
        for place, spellings in blanks:
            if cells[place] in spellings:
                cells[place] = None
        return table.read(cells, line)

    yield table.layout(container, unit)
    count = 0
    for row in rows:
        if isinstance(row, Problem):
            yield row
        elif row[0] == header_line or row[1] == names or _is_blank(row[1]):
            continue
        elif row[0] < header_line:
            yield Skipped("above the header")
        else:
            count += 1
            yield attempt(read, row[1], row[0])
    if table.kind == "Discourse" and count == _DATA_EXPLORER_CAP:
        yield Problem(None, "Data Explorer stops at 10,000 rows, so later posts may be missing")


def _blanks_of(field: str) -> frozenset[str]:
    if field in _TEXTS:
        return _NULLS
    return _BLANKS


def _is_blank(cells: Iterable[Any]) -> bool:
    return all(cell is None or not str(cell).strip() for cell in cells)


def _padded(cells: list[Any], width: int) -> list[Any]:
    return cells if len(cells) >= width else cells + [None] * (width - len(cells))
