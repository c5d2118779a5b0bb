"""Counts that are safe to publish: those from few people are hidden, and cannot be worked out."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from core.reporting.findings import Column, ResultTable

FEWEST_PEOPLE = 5
_STEP = 5
HIDDEN = "*"

SUPPRESSION_NOTE = (
    f"{HIDDEN} hides a count that comes from fewer than {FEWEST_PEOPLE} people. So that it cannot "
    f"be worked out, the other counts are rounded up or down to a multiple of {_STEP}."
)


@dataclass(slots=True)
class Count:
    """Messages, cases or people; and whose they are."""

    number: int = 0
    people: set[int] = field(default_factory=set)

    def add(self, person_id: int) -> None:
        self.number += 1
        self.people.add(person_id)

    def __add__(self, other: "Count") -> "Count":
        return Count(self.number + other.number, self.people | other.people)

    @property
    def is_small(self) -> bool:
        return 0 < len(self.people) < FEWEST_PEOPLE


# How a column of counts is shown: `exact`, or `suppressed` in a report that has any small count.
Show = Callable[[Sequence[Count]], list[int | str]]

Counts = defaultdict[Hashable, Count]


def rounded(number: int) -> int:
    return (number + _STEP // 2) // _STEP * _STEP


def suppressed(column: Sequence[Count]) -> list[int | str]:
    """Small counts hidden and the rest rounded, for a column whose rounded sum is published too.

    It is the running total that is rounded. So the rows tell no more of the sum than its own
    rounding does, in however many tables it is shared out.
    """
    numbers = {row: count.number for row, count in enumerate(column) if not count.is_small}
    hidden = [count.number for count in column if count.is_small]
    if any(numbers.values()) and len(hidden) >= _STEP - 1:
        # So many ones, or fours, could be read from their sum. They pass for the sum next to it.
        shift = (min(hidden) == max(hidden) == FEWEST_PEOPLE - 1) - (max(hidden) == 1)
        numbers[max(numbers, key=numbers.__getitem__)] += shift
    cells: list[int | str] = [HIDDEN] * len(column)
    total = 0
    for row, number in numbers.items():
        cells[row] = max(rounded(total + number) - rounded(total), _STEP) if number else 0
        total += number
    return cells


def tally(pairs: Iterable[tuple[Hashable, int]] = ()) -> defaultdict[Hashable, Count]:
    """From pairs of a row and a person."""
    counts: defaultdict[Hashable, Count] = defaultdict(Count)
    for row, person_id in pairs:
        counts[row].add(person_id)
    return counts


def exact(column: Sequence[Count]) -> list[int | str]:
    return [count.number for count in column]


def count_table(
    heading: str, rows: Sequence[Hashable], columns: Mapping[str, Counts], show: Show
) -> ResultTable:
    shown = [show([counts[row] for row in rows]) for counts in columns.values()]
    counted = (Column(name, name.replace("_", " ").capitalize(), "count") for name in columns)
    return ResultTable.of(
        [Column(heading, heading.capitalize()), *counted], zip(map(str, rows), *shown, strict=True)
    )
