"""Scoring a file: all its rows are read first, so that what is wrong with it is said at once."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from core.cases.languages import check_languages
from core.errors import InvalidInputError
from core.library.scores import (
    REFUSED,
    SCORE_COLUMNS,
    Problems,
    added_names,
    describe_renaming,
    score_rows,
    unread_reason,
)
from core.library.writers import OutputColumn, TableShape, parquet_type, writer_for
from core.reporting.export.columns import ColumnKind
from core.reporting.files import save
from core.scoring.models import shipped_models
from core.scoring.unstored import ScoringRules, reading_on_every_core
from core.settings import Environment
from core.sources.files import read_rows
from core.sources.formats.base import TableRow
from core.sources.options import ReadOptions
from core.sources.outcomes import BadFile, BadRow, DetectedFormat, ReadOutcome, Skipped
from db.scoring.spool import Spool

ShowStep = Callable[[str, float | None], None]  # in words, with the share of it that is done
_Row = tuple[dict[int, Any], ReadOutcome]  # its cells, by the index of their column


@dataclass
class FileReport:
    """What became of a file. It holds no member's words."""

    labels: Counter[str] = field(default_factory=Counter)
    unread: Counter[str] = field(default_factory=Counter)  # by reason
    columns: dict[str, str] = field(default_factory=dict)  # field: the column that holds it
    left_out: Counter[str] = field(default_factory=Counter)  # what is no row of the table
    warnings: list[str] = field(default_factory=list)


def score_file(
    path: Path,
    output: Path,
    options: ReadOptions,
    environment: Environment,
    *,
    languages: Collection[str] = (),
    excel: bool = False,
    show: ShowStep = lambda *_: None,
) -> FileReport:
    """`output` appears whole or not at all. With `excel`, a CSV begins with a byte-order mark."""
    writer, report = writer_for(output, excel=excel), FileReport()
    check_languages(languages)
    if output.exists() and path.exists() and output.samefile(path):
        raise InvalidInputError("The output would replace the file itself. Give it another name.")

    def scored_rows() -> Iterator[list[Any]]:
        done = 0

        def advance(count: int) -> None:
            nonlocal done
            show("Scoring", (done := done + count) / table.count)

        show("Loading the models (the first use builds them)", None)
        rules = ScoringRules(shipped_models(environment), languages)
        with reading_on_every_core(rules.models, environment) as start_reading:
            outcomes = (outcome for _, outcome in rows)
            every = score_rows(outcomes, rules, start_reading, advance, on_disk=True)
            for number, ((cells, _), scores) in enumerate(zip(rows, every, strict=True)):
                show("Writing", number / table.count)
                report.labels[str(scores["triage"])] += 1
                if reason := scores["unread_reason"]:
                    report.unread[str(reason)] += 1
                yield [*map(cells.get, range(len(table.names))), *scores.values()]

    with Spool[_Row](on_disk=True) as rows:
        table = _read(path, replace(options, private=True), rows, report, show)
        report.warnings += describe_renaming(table.names)
        save(writer(table.shape(), scored_rows()), output)
    return report


class _Table:
    """The columns of all rows together: sheets and JSON records may each have their own."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self.count = 0
        self._indexes: dict[tuple[str, int], int] = {}  # by name, and its uses before in the row
        self._types: dict[int, set[str]] = defaultdict(set)
        self._longest = 0

    def add(self, row: TableRow) -> dict[int, Any]:
        self.count += 1
        uses: Counter[str] = Counter()
        cells = {}
        for at in range(max(len(row.names), len(row.cells))):
            name = "" if at >= len(row.names) or row.names[at] is None else str(row.names[at])
            cell = _as_cell(row.cells[at]) if at < len(row.cells) else None
            if (name, uses[name]) not in self._indexes and (name or at < len(row.names) or cell):
                self._indexes[name, uses[name]] = len(self.names)
                self.names.append(name)
            if cell is not None and (index := self._indexes.get((name, uses[name]))) is not None:
                cells[index] = cell
                self._types[index].add(parquet_type(cell))
                self._longest = max(self._longest, len(cell) if isinstance(cell, str) else 0)
            uses[name] += 1
        return cells

    def shape(self) -> TableShape:
        own = [OutputColumn(name, self._types[at]) for at, name in enumerate(self.names)]
        added = [
            OutputColumn(name, {"double" if column.kind is ColumnKind.NUMBER else "string"})
            for name, column in zip(added_names(self.names), SCORE_COLUMNS, strict=True)
        ]
        return TableShape([*own, *added], self.count, self._longest)


def _read(
    path: Path, options: ReadOptions, rows: Spool[_Row], report: FileReport, show: ShowStep
) -> _Table:
    table, problems, refused = _Table(), Problems(), 0
    size = path.stat().st_size if path.is_file() else 0
    try:
        for found in read_rows(path, options, lambda done: show("Reading", done / size)):
            if isinstance(found, TableRow):
                rows.add(table.count, (table.add(found), found.outcome))
                problems.note(found.outcome)
                refused += unread_reason(found.outcome) == REFUSED
            elif isinstance(found, DetectedFormat):
                problems.unit = found.unit
                report.columns |= found.columns
            elif isinstance(found, Skipped):
                report.left_out[found.reason] += 1
            else:
                problems.note(found)
    except (BadFile, BadRow) as error:
        raise InvalidInputError(f"{path}: {str(error).rstrip('.')}.") from None
    report.warnings += problems.lines()
    if refused == table.count:
        cause = report.warnings[0] if report.warnings else "It has no rows."
        raise InvalidInputError(f"Nothing in {path} can be scored. {cause}")
    return table


def _as_cell(value: Any) -> Any:
    """JSON has values that no cell can hold."""
    if isinstance(value, dict | list):
        value = json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, str) and not value.isascii():
        return value.encode(errors="replace").decode()  # half of a surrogate pair
    return value
