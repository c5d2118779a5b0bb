"""Results as tables, in Markdown that also reads well on a terminal, and in JSON."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import isnan
from typing import Any

from classifiers.evaluation.bootstrap import Figure

Cell = Figure | str | int | None
_NOTHING = "–"


@dataclass(frozen=True)
class MetricTable:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""

    def markdown(self) -> str:
        lines = [[_shown(cell) for cell in row] for row in (self.columns, *self.rows)]
        widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
        lines.insert(1, ["-" * width for width in widths])
        grid = "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
        return "\n\n".join(filter(None, (f"### {self.title}", self.note, grid))) + "\n"


def as_json(facts: Mapping[str, str], tables: Sequence[MetricTable]) -> str:
    listed = [
        {
            "title": table.title,
            "note": table.note,
            "rows": [dict(zip(table.columns, map(_plain, row), strict=True)) for row in table.rows],
        }
        for table in tables
    ]
    return json.dumps({**facts, "tables": listed}, indent=1, allow_nan=False) + "\n"


def printable(text: str) -> str:
    """Names of communities and files come from outside, and must not drive the terminal."""
    return "".join(each if each.isprintable() else "?" for each in text)


def _shown(cell: Cell) -> str:
    match cell:
        case str():
            return re.sub(r"[\\|<\[*`]", r"\\\g<0>", printable(cell))
        case int():
            return f"{cell:,}"
        case Figure(value, low, high, style) if not isnan(value):
            interval = "" if isnan(low) else f" ({low:{style}} to {high:{style}})"
            return f"{value:{style}}{interval.replace('%', '')}"
    return _NOTHING


def _plain(cell: Cell) -> Any:
    if not isinstance(cell, Figure):
        return cell
    parts = {"value": cell.value, "low": cell.low, "high": cell.high}
    return {name: None if isnan(part) else round(part, 5) for name, part in parts.items()}
