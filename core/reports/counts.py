"""Counts that are safe to publish."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field

FEWEST_PEOPLE = 5
STEP = 5
HIDDEN = "*"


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


# How a column of counts is shown: `exact`, or `blurred` in a report that has any small count.
Show = Callable[[Sequence[Count]], list[int | str]]


def tally(pairs: Iterable[tuple[Hashable, int]] = ()) -> defaultdict[Hashable, Count]:
    """From pairs of a row and a person."""
    counts: defaultdict[Hashable, Count] = defaultdict(Count)
    for row, person_id in pairs:
        counts[row].add(person_id)
    return counts


def rounded(number: int) -> int:
    return (number + STEP // 2) // STEP * STEP


def blurred(column: Sequence[Count]) -> list[int | str]:
    """Small counts hidden and the rest rounded, for a column whose rounded sum is published too.

    It is the running total that is rounded. So the rows tell no more of the sum than its own
    rounding does, in however many tables it is shared out.
    """
    numbers = {row: count.number for row, count in enumerate(column) if not count.is_small}
    hidden = [count.number for count in column if count.is_small]
    if any(numbers.values()) and len(hidden) >= STEP - 1:
        # So many ones, or fours, could be read from their sum. They pass for the sum next to it.
        shift = (min(hidden) == max(hidden) == FEWEST_PEOPLE - 1) - (max(hidden) == 1)
        numbers[max(numbers, key=numbers.__getitem__)] += shift
    cells: list[int | str] = [HIDDEN] * len(column)
    total = 0
    for row, number in numbers.items():
        cells[row] = max(rounded(total + number) - rounded(total), STEP) if number else 0
        total += number
    return cells


def exact(column: Sequence[Count]) -> list[int | str]:
    return [count.number for count in column]
