"""How old a member is, from what they have said, and which places are for under-18s."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from pydantic import Field
from sqlalchemy.orm import Session

from classifiers.text.ages import Basis
from core.cases.settings import Line
from core.stored_settings import StoredSettings
from db.cases import children
from db.cases.children import StatedAge
from db.tables.children import AgeCorrectionRow

ADULT = 18
CORRECTED = "corrected"  # a basis, beside those that a member's own words give
_YEAR = timedelta(days=365.25)


class ChildSafetySettings(StoredSettings):
    key = "child_safety"

    minimum_age: int = Field(
        default=13,
        ge=0,
        le=25,
        title="Minimum age",
        description="A member who says that they are younger gets a case. 0 turns this off.",
    )
    communities: list[Line] = Field(default=[], title="Communities for under-18s")
    forums: list[Line] = Field(default=[], title="Whole forums for under-18s")

    def is_for_children(self, forum: str, community: str | None) -> bool:
        marked = map(str.casefold, self.communities)
        return forum in self.forums or (community is not None and community.casefold() in marked)


@dataclass(frozen=True, slots=True)
class KnownAge:
    """An age as it was given on one day."""

    youngest: int
    oldest: int
    basis: str  # one of `Basis`, or CORRECTED
    given_at: datetime
    message_id: int | None = None
    thread_id: int | None = None

    def youngest_at(self, time: datetime) -> int:
        return self.youngest + self._whole_years_to(time)

    def oldest_at(self, time: datetime) -> int:
        return self.oldest + self._whole_years_to(time)

    def is_child_at(self, time: datetime) -> bool:
        """Nobody knows their birthday, so they are a child for as long as they may be one."""
        return self.youngest_at(time) < ADULT

    def is_below(self, minimum: int, time: datetime) -> bool:
        return self.oldest_at(time) < minimum

    def _whole_years_to(self, time: datetime) -> int:
        return int((time - self.given_at) / _YEAR)


def ages_of(session: Session, people: Collection[int]) -> dict[int, KnownAge]:
    """Of those whose age is known."""
    said: defaultdict[int, list[StatedAge]] = defaultdict(list)
    for stated in children.stated_ages(session, people):
        said[stated.person_id].append(stated)
    corrected = children.corrections(session, people)
    ages = {id_: believed_age(said[id_], corrected.get(id_)) for id_ in {*said, *corrected}}
    return {id_: age for id_, age in ages.items() if age}


def believed_age(said: Sequence[StatedAge], correction: AgeCorrectionRow | None) -> KnownAge | None:
    """`said` has the earliest first."""
    believed = None
    if correction and correction.years is not None:
        believed = KnownAge(correction.years, correction.years, CORRECTED, correction.at)
    for stated in said:
        if correction is None or stated.at > correction.at:
            age = as_known(stated)
            believed = age if believed is None or _replaces(age, believed) else believed
    return believed


def as_known(stated: StatedAge) -> KnownAge:
    given = (stated.youngest, stated.oldest, stated.basis, stated.at)
    return KnownAge(*given, stated.message_id, stated.thread_id)


def _replaces(later: KnownAge, earlier: KnownAge) -> bool:
    """A firmer age does. So does one as firm, unless it is older than a birthday can explain.

    A child who then claims to be an adult stays a child, until a moderator says otherwise.
    """
    if _firmness(later) != _firmness(earlier):
        return _firmness(later) > _firmness(earlier)
    return later.youngest <= earlier.oldest_at(later.given_at) + 1


def _firmness(age: KnownAge) -> int:
    return 0 if age.basis == CORRECTED else -list(Basis).index(Basis(age.basis))
