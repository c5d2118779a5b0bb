"""What became of the messages that were handed in."""

from dataclasses import dataclass, field, fields
from typing import NamedTuple


class Refusal(NamedTuple):
    line: int | None
    cause: str


@dataclass(slots=True)
class IngestResult:
    new: int = 0
    edited: int = 0
    deleted: int = 0
    unchanged: int = 0
    too_old: int = 0  # of the new ones, those that will open no case for their age
    doubtful: int = 0  # of the edited ones, those of which both wordings are kept
    forgotten: int = 0  # kept out: erased, or past the retention period
    refusals: list[Refusal] = field(default_factory=list)

    def __add__(self, other: "IngestResult") -> "IngestResult":
        return IngestResult(*(getattr(self, f.name) + getattr(other, f.name) for f in fields(self)))
