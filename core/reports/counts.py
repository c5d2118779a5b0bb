"""Counts that are safe to publish."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

FEWEST_PEOPLE = 5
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

    @property
    def shown(self) -> int | str:
        return HIDDEN if self.is_small else self.number


def tally(pairs: Iterable[tuple[Hashable, int]] = ()) -> defaultdict[Hashable, Count]:
    """From pairs of a row and a person."""
    counts: defaultdict[Hashable, Count] = defaultdict(Count)
    for row, person_id in pairs:
        counts[row].add(person_id)
    return counts


def suppress(column: list[Count]) -> list[int | str]:
    """For counts whose sum is published too.

    Small ones are hidden, and then the next smallest, until what the sum gives away is not small.
    """
    hidden = {row for row, count in enumerate(column) if count.is_small}
    for row in sorted(range(len(column)), key=lambda row: column[row].number):
        if column[row].number and sum((column[each] for each in hidden), Count()).is_small:
            hidden.add(row)
    return [HIDDEN if row in hidden else count.number for row, count in enumerate(column)]
