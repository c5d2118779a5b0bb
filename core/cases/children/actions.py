"""What people do for child safety: correct an age, and say which places are for under-18s."""

from collections.abc import Mapping
from typing import Any

from core import clock
from core.accounts.access import SYSTEM, Actor, Permission, require
from core.accounts.admin_settings import change_settings
from core.accounts.audit import record
from core.cases.alerts.outbox import RESCORE
from core.cases.children.ages import ChildSafetySettings
from core.cases.children.rules import REACH, review
from core.cases.decisions import case_transaction
from core.errors import InvalidInputError, NotFoundError
from core.store import Store
from db.cases import children
from db.tables.children import AgeCorrectionRow
from db.tables.forum import PersonRow

AGES = range(5, 111)
_REVIEWED_AT_ONCE = 100  # keeps each write short


def correct_age(store: Store, actor: Actor, person_id: int, years: int | None) -> None:
    """Say how old a member is today, or with `None` that it is not known. It closes no case."""
    require(store, actor, Permission.WORK_CASES)
    if years is not None and years not in AGES:
        raise InvalidInputError(f"An age is a whole number from {AGES[0]} to {AGES[-1]}.")
    with case_transaction(store, SYSTEM) as tx:
        if tx.session.get(PersonRow, person_id) is None:
            raise NotFoundError(f"There is no member {person_id}.")
        tx.session.merge(AgeCorrectionRow(person_id=person_id, years=years, at=tx.now))
        record(tx.session, actor, "person.age", person_id=person_id)
        review(tx, children.touched_by_age(tx.session, [person_id], tx.now - REACH), None)


def change_child_safety(
    store: Store, actor: Actor, seen: ChildSafetySettings, values: Mapping[str, Any]
) -> ChildSafetySettings:
    """Stored messages are then looked at again. Saving again finishes that, if it was stopped."""
    changed = change_settings(store, actor, seen, values)
    with store.read() as session:
        message_ids = children.touched_by_settings(session, clock.now() - REACH)
    for start in range(0, len(message_ids), _REVIEWED_AT_ONCE):
        with case_transaction(store, SYSTEM) as tx:
            review(tx, message_ids[start : start + _REVIEWED_AT_ONCE], RESCORE)
    return changed
