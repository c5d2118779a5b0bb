"""Watching a person: each new message of theirs enters the queue, even a green one."""

from sqlalchemy.orm import Session

from core import clock
from core.accounts.access import require
from core.accounts.actors import Actor
from core.accounts.permissions import Permission
from core.audit.trail import record
from core.cases.acting import account_of
from core.cases.errors import CaseError
from core.errors import NotFoundError
from core.store import Store
from db.cases.team_tables import WatchRow
from db.forum.tables import PersonRow


def watch_person(store: Store, actor: Actor, person_id: int) -> None:
    require(store, actor, Permission.WORK_CASES)
    with store.write() as session:
        if check_person(session, person_id).name is None:
            raise CaseError("This writer has no name, so their next message cannot be recognised.")
        if session.get(WatchRow, person_id) is None:
            session.add(
                WatchRow(person_id=person_id, account_id=account_of(actor), since=clock.now())
            )
            record(session, actor, "person.watch", person_id=person_id)


def unwatch_person(store: Store, actor: Actor, person_id: int) -> None:
    require(store, actor, Permission.WORK_CASES)
    with store.write() as session:
        if watch := session.get(WatchRow, person_id):
            session.delete(watch)
            record(session, actor, "person.unwatch", person_id=person_id)


def check_person(session: Session, person_id: int) -> PersonRow:
    person = session.get(PersonRow, person_id)
    if person is None:
        raise NotFoundError(f"There is no person {person_id}.")
    return person
