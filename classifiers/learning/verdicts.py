"""What came of training one part of the heads, in figures and in plain words."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class ComparedFigure:
    name: str
    current: float
    new: float
    style: str = ".3f"  # how to format the two
    of: int | None = None  # for counts: out of how many

    def shown(self, value: float) -> str:
        return f"{value:{self.style}}" + ("" if self.of is None else f" of {self.of:,}")


@dataclass(frozen=True, slots=True)
class PartVerdict:
    part: str  # "triage", "reply" or "forecast"
    learned_from: int
    held_back: int
    objections: tuple[str, ...]
    measures: tuple[ComparedFigure, ...] = ()  # none where there was too little data to try

    @property
    def adopted(self) -> bool:
        return not self.objections
