"""The entries on the Members list that are about children's safety."""

from collections.abc import Iterator
from datetime import datetime

from sqlalchemy.orm import Session

from core.cases.children.ages import ChildSafetySettings, ages_of
from core.cases.children.display import SEVERAL, show_age
from core.members.signs import Sign, SignKind
from db.cases import children
from db.ingest.lookup import messages_of

_PEOPLE_AT_ONCE = 500


def child_safety_signs(session: Session, now: datetime) -> Iterator[Sign]:
    for sender_id, count, message_id, at in children.approached_children(session, SEVERAL):
        yield Sign(
            SignKind.APPROACHES, sender_id, message_id, at, f"They approached {count} children."
        )
    yield from _underage(session, now)


def _underage(session: Session, now: datetime) -> Iterator[Sign]:
    minimum = ChildSafetySettings.load(session).minimum_age
    people = sorted(children.ever_younger_than(session, minimum))
    for start in range(0, len(people), _PEOPLE_AT_ONCE):
        for id_, age in ages_of(session, people[start : start + _PEOPLE_AT_ONCE]).items():
            if age.is_below(minimum, now):
                why = f"The minimum age is {minimum}, and {show_age(age, now).source}."
                # An entry hangs on a message of theirs, and a corrected age has none.
                for message_id in (
                    [age.message_id] if age.message_id else messages_of(session, id_, 1)
                ):
                    yield Sign(SignKind.UNDERAGE, id_, message_id, age.given_at, why)
