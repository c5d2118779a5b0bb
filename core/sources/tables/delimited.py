"""CSV, whatever separates its cells."""

import csv
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice

from core.sources import limits
from core.sources.options import ReadOptions
from core.sources.outcomes import BadFile, Outcome, Problem
from core.sources.streams import ENCODING_ADVICE, InputFile, is_fence, undecoded
from core.sources.tables.grid import HEADER_WITHIN, Row, find_header, read_grid

_ONE_COLUMN = "\x1f"  # a separator that no text holds
_SEPARATORS = {_ONE_COLUMN: "text", ",": "CSV", ";": "CSV", "\t": "TSV", "|": "CSV"}

csv.field_size_limit(limits.LINE_CHARACTERS)


def read_delimited(file: InputFile, options: ReadOptions) -> Iterator[Outcome]:
    top = _top_lines(file)
    # The header is the row that names the most known columns, and settles the separator.
    scores = {mark: find_header(_rows(top, mark), options)[0] for mark in _SEPARATORS}
    separator = max(scores, key=lambda mark: (scores[mark], _splits_header(top, mark, options)))
    if not scores[separator] and any(undecoded(line) or "\0" in line for line in top):
        raise BadFile(f"the file {ENCODING_ADVICE}")
    return read_grid(
        _rows(file.lines(reporting=True), separator, check_encoding=True),
        lambda: _rows(file.lines(), separator),
        options,
        _SEPARATORS[separator],
    )


def _top_lines(file: InputFile) -> list[str]:
    top: list[str] = []
    try:
        top.extend(islice(file.lines(), HEADER_WITHIN))
    except BadFile:
        if not top:
            raise
    return top


def _splits_header(top: list[str], separator: str, options: ReadOptions) -> bool:
    return len(find_header(_rows(top, separator), options)[2]) > 1


def _rows(lines: Iterable[str], separator: str, *, check_encoding: bool = False) -> Iterator[Row]:
    source = iter(lines)
    again: deque[str] = deque()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        while line := again.popleft() if again else next(source, ""):
            taken.append(line)
            yield line

    def start() -> Iterator[list[str]]:
        return csv.reader(feed(), delimiter=separator, skipinitialspace=True, strict=True)

    reader = start()
    number = 1
    while True:
        taken.clear()
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            # A stray quotation mark swallows the rows below it, so those are read again.
            again.extendleft(reversed(taken[1:]))
            del taken[1:]
            reader = start()
            cells = _loosely(taken[0], separator)
        if is_fence(taken[0]):
            yield number, []
        elif not cells and taken[0].strip():
            yield Problem(number, "has a quotation mark that is never closed")
        elif check_encoding and any(map(undecoded, taken)):
            yield Problem(number, ENCODING_ADVICE)
        else:
            yield number, cells
        number += len(taken)


def _loosely(line: str, separator: str) -> list[str]:
    """A line whose writer did not quote at all, as in: 7,Sam,"Fine" is what I tell them."""
    cells = line.rstrip("\r\n").split(separator)
    return [] if any(cell.count('"') % 2 for cell in cells) else cells
