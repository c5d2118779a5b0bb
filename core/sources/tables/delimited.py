"""CSV, whatever separates its cells."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, dropwhile, islice
from typing import Any

from core.sources import limits
from core.sources.formats.base import Format, ReadContext, RowOutcome
from core.sources.options import ReadOptions
from core.sources.outcomes import BadFile, ReadOutcome, ReadProblem
from core.sources.streams import DELIMITED_SUFFIXES, ENCODING_ADVICE, InputFile, is_fence, undecoded
from core.sources.tables.every_row import read_every_row
from core.sources.tables.grid import HEADER_WITHIN, Grid, GridRow, find_header, read_grid

_ONE_COLUMN = "\x1f"  # a separator that no text holds
_SEPARATORS = {_ONE_COLUMN: "text", ",": "CSV", ";": "CSV", "\t": "TSV", "|": "CSV"}
_ESCAPE = re.compile(r"\\(.)", re.S)
_ESCAPED = {"n": "\n", "\n": "\n", "r": "\r", "t": "\t", "0": "", "\\": "\\", "N": "\\N"}

csv.field_size_limit(limits.LINE_CHARACTERS)


@dataclass(frozen=True)
class _Dialect:
    separator: str
    width: int = 0  # of the header, once that is known
    quoted: bool = True
    escaped: bool = False  # a line break is written \n, as by MySQL and Postgres


class Delimited(Format):
    suffixes = DELIMITED_SUFFIXES

    def read_file(self, file: InputFile, context: ReadContext) -> Iterator[ReadOutcome]:
        return read_grid(_grid_of(file, context.options), context)

    def read_rows(self, file: InputFile, context: ReadContext) -> Iterator[RowOutcome]:
        return read_every_row(_grid_of(file, context.options), context)


def _grid_of(file: InputFile, options: ReadOptions) -> Grid:
    top = _top_lines(file)
    # The header is the row that names the most known columns, and settles the separator.
    scores = {mark: find_header(_rows(top, _Dialect(mark)), options)[0] for mark in _SEPARATORS}
    separator = max(scores, key=lambda mark: (scores[mark], _header_width(top, mark, options) > 1))
    if not scores[separator] and any(undecoded(line) or "\0" in line for line in top):
        raise BadFile(f"the file {ENCODING_ADVICE}")
    dialect = _Dialect(separator, _header_width(top, separator, options))
    if separator == "\t":
        dialect = _dialect_of_tabs(file, dialect)
    return Grid(
        lambda: _rows(file.lines(reporting=True), dialect, check_encoding=True),
        lambda: _rows(file.lines(), dialect),
        lambda: _as_written(file.lines(reporting=True), dialect),
        _SEPARATORS[separator],
        from_query=".dcqresult" in file.path.name,  # as Discourse's Data Explorer names it
    )


def _top_lines(file: InputFile) -> list[str]:
    top: list[str] = []
    try:
        top.extend(islice(file.lines(), HEADER_WITHIN))
    except BadFile:
        if not top:
            raise
    return top


def _header_width(top: list[str], separator: str, options: ReadOptions) -> int:
    return len(find_header(_rows(top, _Dialect(separator)), options)[2])


def _dialect_of_tabs(file: InputFile, usual: _Dialect) -> _Dialect:
    """A database's own dump has one row on each line, and a quotation mark is only a mark."""
    lone_mark = False
    escapes: set[str] = set()
    lines = (line for line in file.lines() if line.strip() and not is_fence(line))
    lines_of_table = dropwhile(lambda line: line.count("\t") + 1 != usual.width, lines)
    try:
        if (header := next(lines_of_table, "")).startswith('"') or not header:
            return usual
        for line in chain([header], lines_of_table):
            cells = line.split("\t")
            if len(cells) != usual.width:
                return usual
            if '"' in line:
                lone_mark |= any(cell[:1] == '"' and cell.count('"') % 2 for cell in cells)
            if "\\" in line:
                escapes.update(_ESCAPE.findall(line))
    except BadFile:
        pass  # reported when the reading proper gets there
    escaped = bool(escapes & {"n", "t"}) and escapes <= _ESCAPED.keys()
    return _Dialect("\t", usual.width, quoted=not lone_mark or '"' in escapes, escaped=escaped)


def _rows(
    lines: Iterable[str],
    dialect: _Dialect,
    *,
    check_encoding: bool = False,
    lines_of_row: list[str] | None = None,
) -> Iterator[GridRow]:
    """`lines_of_row` is filled, before each row is yielded, with the lines that it stood on."""
    source = iter(lines)
    again: deque[str] = deque()
    taken = [] if lines_of_row is None else lines_of_row

    def feed(*, backslashes: bool) -> Iterator[str]:
        while line := again.popleft() if again else next(source, ""):
            taken.append(line)
            yield _ESCAPE.sub(_doubled_mark, line) if backslashes else line

    def start(*, backslashes: bool = False) -> Iterator[list[str]]:
        return csv.reader(
            feed(backslashes=backslashes),
            delimiter=dialect.separator,
            quoting=csv.QUOTE_MINIMAL if dialect.quoted else csv.QUOTE_NONE,
            skipinitialspace=True,
            strict=True,
        )

    def attempt(reader: Iterator[list[str]]) -> list[str] | None:
        try:
            return next(reader, [])
        except csv.Error:
            return None

    def put_back(first: int) -> None:
        again.extendleft(reversed(taken[first:]))
        del taken[first:]

    reader = start()
    number = 1
    while True:
        taken.clear()
        cells = attempt(reader)
        if not taken:
            return
        escaped = dialect.escaped
        if (cells is None or len(cells) != dialect.width) and any('\\"' in line for line in taken):
            put_back(0)  # its writer may put \" for a quotation mark, where most put ""
            cells, escaped, reader = attempt(start(backslashes=True)), True, start()
        if cells is None:
            put_back(1)  # a stray quotation mark swallows the rows below it
            cells, reader = _loosely(taken[0], dialect.separator), start()
        if escaped:
            cells = [_ESCAPE.sub(lambda m: _ESCAPED.get(m[1], m[0]), cell) for cell in cells]
        if "NA" in cells and '"' in taken[0] and not any('"NA"' in line for line in taken):
            cells = ["" if cell == "NA" else cell for cell in cells]  # R quotes every real text
        if is_fence(taken[0]):
            yield number, []
        elif not cells and taken[0].strip():
            yield ReadProblem(number, "has a quotation mark that is never closed")
        elif len(taken) > 1 and _are_whole_rows(taken, dialect):
            last = number + len(taken) - 1
            yield ReadProblem(
                number, f"has a quotation mark that joins it to the rows down to {last}"
            )
        elif check_encoding and any(map(undecoded, taken)):
            yield ReadProblem(number, ENCODING_ADVICE)
        else:
            yield number, cells
        number += len(taken)


def _as_written(lines: Iterable[str], dialect: _Dialect) -> Iterator[tuple[GridRow, list[Any]]]:
    """Cells keep their leading spaces, and R's NA. A row that cannot be split is one cell."""
    taken: list[str] = []
    for row in _rows(lines, dialect, check_encoding=True, lines_of_row=taken):
        if isinstance(row, ReadProblem):
            if row.cause == ENCODING_ADVICE:
                raise BadFile(f"line {row.line} {ENCODING_ADVICE}")
            yield row, ["".join(taken).rstrip("\r\n")]
            continue
        written = []
        with suppress(csv.Error):
            written = next(csv.reader(taken, delimiter=dialect.separator), [])
        agree = len(written) == len(row[1]) and all(
            own.lstrip(" ") == cell.lstrip(" ") or own == "NA"
            for own, cell in zip(written, row[1], strict=True)
        )
        yield row, written if agree else list(row[1])


def _doubled_mark(escape: re.Match[str]) -> str:
    return '""' if escape[1] == '"' else escape[0]


def _are_whole_rows(lines: list[str], dialect: _Dialect) -> bool:
    """Whether the lines of what was read as one row each look like a row of their own."""
    rows = [line.split(dialect.separator) for line in lines if line.strip()]
    if dialect.width < 3 or len(rows) < 2 or any(len(row) < dialect.width for row in rows):
        return False
    shapes = {(" " in row[0].strip(), bool(re.search(r"\d", row[0]))) for row in rows}
    return len(shapes) == 1 and not any(row[1].startswith(" ") for row in rows)


def _loosely(line: str, separator: str) -> list[str]:
    """A line whose writer did not escape its marks, as in: 7,Sam,"Fine" is what I tell them."""
    line = line.rstrip("\r\n")
    if line[:1] == line[-1:] == '"' and f'"{separator}"' in line:
        return line[1:-1].split(f'"{separator}"')
    cells = line.split(separator)
    if any(cell.count('"') % 2 for cell in cells):
        return []
    return [re.sub('^"([^"]*)"$', r"\1", cell) for cell in cells]
