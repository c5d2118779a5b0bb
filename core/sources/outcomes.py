"""What reading yields besides messages. None of it holds a member's words."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from core.errors import InvalidInputError
from core.message import Message


class BadRow(InvalidInputError):
    """One row cannot be read; the others can."""


class BadFile(InvalidInputError):
    """Nothing further can be read from a file."""


@dataclass(frozen=True, slots=True)
class ReadProblem:
    """A row that was refused or, with no line, the rest of a file."""

    line: int | None
    cause: str


@dataclass(frozen=True, slots=True)
class Skipped:
    """Something left out on purpose."""

    reason: str


@dataclass(frozen=True, slots=True)
class DetectedFormat:
    """How the rows that follow were understood."""

    format: str
    unit: str = "line"  # what their `line` counts
    columns: Mapping[str, str] = field(default_factory=dict)  # field: the column that holds it
    unused: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    warning: str | None = None  # about rows that were read, and perhaps should not have been


ReadOutcome = Message | ReadProblem | Skipped | DetectedFormat

NOTHING_IN_ROW = "has no title, no body and no id"

FILTERED = Skipped("outside the chosen communities or dates")
PRIVATE = Skipped("a private message")
MAYBE_PRIVATE = Skipped("may be a private message")
RESTRICTED = Skipped("in a restricted category")


def attempt(read: Callable[[Any, int], ReadOutcome], row: Any, line: int) -> ReadOutcome:
    try:
        return read(row, line)
    except BadRow as error:
        return ReadProblem(line, str(error))
