"""Reading a table that is to come back whole, with a score for each row.

An import passes over a row that it cannot use. Here every row is given, and is read even if a cell
that its score does not depend on is wrong: a study's "date" column may well say "week 3".
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

from core.message import Message
from core.sources.formats.base import ReadContext, RowOutcome, TableRow
from core.sources.outcomes import BadFile, BadRow, ReadOutcome, ReadProblem, Skipped, attempt
from core.sources.tables.columns import TableColumns
from core.sources.tables.grid import BLANKS, Grid, GridReader, is_blank, passed_over
from core.sources.text.prose import is_outcry, is_prose, unread_cause

_ONLY_DESCRIBE = frozenset({"community", "url", "author_role", "edited_at"})
_PLACE_IN_THREAD = frozenset({"id", "author", "created_at", "clock"})
_SHEET_ERROR = re.compile(r"#(NAME\?|REF!|VALUE!|DIV/0!|NUM!|NULL!|N/A|SPILL!|ERROR!)")
_INVISIBLE = " \u200b\u200c\u200d\u200e\u200f\u2060"


def read_every_row(grid: Grid, context: ReadContext) -> Iterator[RowOutcome]:
    reader, header_line = GridReader.of(grid, context)
    yield reader.rows.detected(grid.container, grid.unit)
    names = reader.table.names
    # Among rows of several cells an empty line is only spacing, as it is after the last row.
    keeps_gaps, gaps = grid.ragged or len(names) == 1, 0
    for row, written in grid.as_written():
        line = (row.line or 0) if isinstance(row, ReadProblem) else row[0]
        if line == header_line:
            names = written
        elif line < header_line:
            if not is_blank(written):
                yield passed_over(written, line, "above the header")
        elif not written or (len(written) == 1 < len(names) and is_blank(written)):
            gaps += keeps_gaps
        else:
            yield from (TableRow(names, (), Message()) for _ in range(gaps))
            gaps = 0
            if isinstance(row, ReadProblem):
                yield TableRow(names, written, row)
            elif row[1] == reader.table.names:
                yield TableRow(names, written, Skipped("a second header"))
            else:
                *problems, outcome = read_row(reader, row[1], line)
                yield from problems
                yield TableRow(names, written, outcome)


def read_row(reader: GridReader, cells: list[Any], line: int) -> list[ReadOutcome]:
    """What came of the row, last, after a problem for each cell with sentences that it lacks."""
    if is_blank(cells):
        return [Message()]
    fields = reader.table.indexes
    stands_alone = fields.keys().isdisjoint({"thread_id", "parent_id"})
    try:
        outcome = reader.read(cells, line)
    except (BadRow, BadFile):
        needless = _ONLY_DESCRIBE | _PLACE_IN_THREAD if stands_alone else _ONLY_DESCRIBE
        cells = _without(cells, {fields[field] for field in needless & fields.keys()})
        outcome = attempt(reader.read, cells, line)
    if not isinstance(outcome, Message):
        return [outcome]
    if _SHEET_ERROR.fullmatch(outcome.body):
        return [ReadProblem(line, "has an error, such as #NAME?, in place of its text")]
    causes = reader.rows.unread(cells, outcome)
    spare = [at for at in reader.table.spare_bodies() if cells[at]]
    if stands_alone and spare and reader.lacks_text(cells):
        # A "comment" beside an answer that was left empty is no stand-in for it.
        outcome, causes = Message(), [unread_cause(str(reader.table.names[at])) for at in spare]
    elif stands_alone and _is_unanswered(outcome, reader.table):
        outcome = replace(outcome, title="", body="")
    return [*(ReadProblem(line, cause) for cause in causes), outcome]


def _is_unanswered(message: Message, table: TableColumns) -> bool:
    """Whether it has only a program's word for "no value", or a "title" such as "Dr" or "ann"."""
    if message.body.strip(_INVISIBLE) not in {"", ".", *BLANKS}:
        return False
    title = message.title
    is_guessed = "body" in table.indexes and "title" not in table.options.columns
    is_label = len(title.split()) == 1 and not (is_outcry(title) or is_prose(title))
    return not title or (is_guessed and is_label)


def _without(cells: list[Any], indexes: Collection[int]) -> list[Any]:
    return [None if index in indexes else cell for index, cell in enumerate(cells)]
