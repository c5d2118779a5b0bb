"""What moderators are shown of a member's age, and of approaches by them and to them."""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy.orm import Session

from classifiers.text.ages import Basis
from classifiers.text.invitations import Invitation
from core.cases.children.ages import CORRECTED, ChildSafetySettings, KnownAge, ages_of, as_known
from core.cases.reasons import invitation_reasons
from core.cases.views import ChildSafety, ShownAge, ShownApproach
from db.cases import children

SEVERAL = 2  # children, whom one account has approached
_MOST_SHOWN = 50
_SOURCES: dict[str, str] = {
    Basis.YEARS: "they said {}",
    Basis.SCHOOL: "what they said of school meant {}",
    Basis.MINOR: "their words suggested {}",
    CORRECTED: "a moderator put {}",
}


def child_safety_of(session: Session, person_id: int, now: datetime) -> ChildSafety:
    made = children.approaches_by(session, person_id, _MOST_SHOWN)
    received = children.approaches_to(session, person_id, _MOST_SHOWN)
    others = {each.child_id for each in made} | {each.sender_id for each in received}
    ages = ages_of(session, {person_id, *filter(None, others)})
    age, minimum = ages.get(person_id), ChildSafetySettings.load(session).minimum_age

    def shown(approach: children.Approach, id_: int | None, name: str | None) -> ShownApproach:
        their_age = _in_words(ages[id_], approach.at) if id_ in ages else None
        place = (approach.message_id, approach.thread_id, approach.at)
        named = [kind for kind in approach.kinds if kind != Invitation.PREDATORY]
        how = invitation_reasons(named or approach.kinds)
        return ShownApproach(id_, name, their_age, *place, how)

    return ChildSafety(
        age=show_age(age, now) if age else None,
        other_ages=_other_ages(session, person_id, age, now) if age else (),
        below_minimum=minimum if age and age.is_below(minimum, now) else None,
        pattern=patterns_of(session, [person_id] if made else []).get(person_id),
        made=tuple(shown(each, each.child_id, each.child) for each in made),
        received=tuple(shown(each, each.sender_id, each.sender) for each in received),
    )


def patterns_of(session: Session, people: Collection[int]) -> dict[int, str]:
    """In words, for those of these people who have approached several children."""
    counts = children.approached_children(session, SEVERAL, people) if people else ()
    return {each.sender_id: f"Approached {each.children} children" for each in counts}


def ages_in_words(session: Session, people: Collection[int], now: datetime) -> dict[int, str]:
    return {id_: _in_words(age, now) for id_, age in ages_of(session, people).items()}


def show_age(age: KnownAge, now: datetime) -> ShownAge:
    source = _SOURCES[age.basis].format(_in_words(age, age.given_at))
    place = (age.given_at, age.message_id, age.thread_id)
    return ShownAge(_in_words(age, now), source, *place, age.is_child_at(now))


def _other_ages(
    session: Session, person_id: int, believed: KnownAge, now: datetime
) -> tuple[ShownAge, ...]:
    """An account that is 15 in one thread and 34 in another needs a look. The last of each age."""
    said = map(as_known, children.stated_ages(session, [person_id]))
    unfitting = {
        age.youngest: show_age(age, now)
        for age in said
        if age.basis == Basis.YEARS and abs(age.youngest_at(now) - believed.youngest_at(now)) > 1
    }
    return tuple(unfitting.values())[-3:]


def _in_words(age: KnownAge, time: datetime) -> str:
    youngest, oldest = age.youngest_at(time), age.oldest_at(time)
    if age.basis == Basis.MINOR:
        return f"under {oldest + 1}"
    return str(youngest) if youngest == oldest else f"{youngest} to {oldest}"
