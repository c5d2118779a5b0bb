"""What an analysis finds. Pages, CSV files and the report are all drawn from this."""

import math
from collections.abc import Iterable, Sequence
from enum import StrEnum
from html import escape
from typing import Any, Literal, NamedTuple

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, field_validator

Cell = str | int | float | None
CellKind = Literal["text", "count", "number", "signed", "share", "p"]

_FORMATS = {"count": ",.0f", "number": ",.2f", "signed": "+z,.2f", "share": "z.1%", "p": ".3f"}


class Holds(StrEnum):
    """What makes a section private. Erasure and retention remove all three kinds."""

    WORDS = "words"  # members' words: only for those who may read them
    PEOPLE = "people"  # results about individuals: only while an admin allows them
    THREADS = "threads"  # scores of single threads


class Column(NamedTuple):
    name: str  # in the CSV file
    label: str  # on the page
    kind: CellKind = "text"


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, hide_input_in_errors=True)


class ResultTable(_Frozen):
    columns: tuple[Column, ...]
    rows: tuple[tuple[Cell, ...], ...]
    thread_ids: tuple[int, ...] = ()  # where each row leads, on the page

    @classmethod
    def of(
        cls, columns: Sequence[Column], rows: Iterable[Sequence[Any]], threads: Sequence[int] = ()
    ) -> "ResultTable":
        """Takes NumPy's numbers too. What is not finite becomes an empty cell."""
        cells = [[_cell(*pair) for pair in zip(row, columns, strict=True)] for row in rows]
        return cls.model_validate({"columns": columns, "rows": cells, "thread_ids": threads})

    def records(self) -> list[dict[str, Any]]:
        return [dict(zip((c.name for c in self.columns), row, strict=True)) for row in self.rows]


class Chart(_Frozen):
    """Plotly's traces and layout, with text as it should read: `figure` escapes it."""

    traces: list[dict[str, Any]]
    layout: dict[str, Any] = Field(default_factory=dict)
    height: int = 340

    @field_validator("traces", "layout", mode="before")
    @classmethod
    def _as_json(cls, value: Any) -> Any:
        return _plain(value)

    @field_validator("traces")
    @classmethod
    def _svg_only(cls, traces: list[dict[str, Any]]) -> list[dict[str, Any]]:
        if any(trace["type"].endswith(("gl", "3d")) for trace in traces):
            raise ValueError("WebGL traces fail under the pages' Content-Security-Policy.")
        return traces

    def figure(self) -> tuple[list[dict[str, Any]], dict[str, Any]]:
        return _escaped(self.traces), _escaped(self.layout)


class Section(_Frozen):
    """A chart with the table behind it, a table alone, or only words on what is lacking."""

    name: str = Field(pattern=r"^[a-z0-9-]+$")  # of its CSV file
    title: str
    text: str = ""
    table: ResultTable | None = None
    chart: Chart | None = None
    part: str = ""  # sections of one part are shown together
    half: bool = False  # may stand beside its neighbour
    holds: Holds | None = None

    def withheld(self, why: str) -> "Section":
        return Section(name=self.name, title=self.title, text=why, part=self.part)


class Headline(NamedTuple):
    label: str
    value: str
    note: str = ""


class Findings(_Frozen):
    sections: tuple[Section, ...]
    headlines: tuple[Headline, ...] = ()  # never members' words, nor about an individual
    notes: tuple[str, ...] = ()  # likewise
    earliest: AwareDatetime | None = None  # the oldest message used, for retention; None is any

    def parts(self) -> dict[str, list[Section]]:
        parts: dict[str, list[Section]] = {}
        for section in self.sections:
            parts.setdefault(section.part, []).append(section)
        return parts

    def tables(self) -> dict[str, ResultTable]:
        return {section.name: section.table for section in self.sections if section.table}


def interval_columns(name: str, label: str, kind: CellKind) -> list[Column]:
    """For an estimate and its 95% interval."""
    ends = [Column(f"{name}_low", "95% from", kind), Column(f"{name}_high", "to", kind)]
    return [Column(name, label, kind), *ends]


def shown(cell: Cell, kind: CellKind) -> str:
    if cell is None:
        return "–"
    if isinstance(cell, str) or kind == "text":
        return str(cell)
    if kind == "p" and cell < 0.001:
        return "<0.001"
    return format(cell, _FORMATS[kind]).replace("-", "−")


def shown_interval(interval: Sequence[float], kind: CellKind) -> str:
    _, low, high = _plain(interval)
    return "" if low is None else f"95% interval {shown(low, kind)} to {shown(high, kind)}"


def _cell(value: Any, column: Column) -> Any:
    """A count stays whole and exact, even if it was summed as a float."""
    whole = column.kind == "count" and isinstance(value, float) and value.is_integer()
    return int(value) if whole else _plain(value)


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return float(f"{value:.6g}") if math.isfinite(value) else None
    return value


def _escaped(value: Any) -> Any:
    """Plotly reads tags and links in any text. Templates are ours, and must hold no data."""
    if isinstance(value, dict):
        return {k: v if k.endswith("template") else _escaped(v) for k, v in value.items()}
    if isinstance(value, list):
        return [_escaped(item) for item in value]
    return escape(value, quote=False).replace("\n", "<br>") if isinstance(value, str) else value
