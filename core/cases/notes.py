"""Moderators' notes on a case or on a person."""

from core import clock
from core.accounts.access import require
from core.accounts.actors import Actor
from core.accounts.permissions import Permission, Role
from core.audit.trail import record
from core.cases.acting import account_of, at_desk
from core.cases.typed import typed_text
from core.cases.views import Seen
from core.cases.watching import check_person
from core.errors import ForbiddenError, NotFoundError
from core.store import Store
from db.cases.team_tables import NoteRow


def add_case_note(store: Store, actor: Actor, case_id: int, text: str) -> Seen:
    """A colleague who has the case on screen cannot close it until they have seen the note."""
    require(store, actor, Permission.WORK_CASES)
    note = _note(actor, text)
    with at_desk(store, actor) as desk:
        case = desk.surviving(case_id)
        note.person_id, note.case_id = case.person_id, case.id
        desk.session.add(note)
        desk.change(case, "case.note")
    return Seen(case.id, case.version)


def add_person_note(store: Store, actor: Actor, person_id: int, text: str) -> None:
    """It shows on every case of theirs."""
    require(store, actor, Permission.WORK_CASES)
    note = _note(actor, text)
    with store.write() as session:
        check_person(session, person_id)
        note.person_id = person_id
        session.add(note)
        record(session, actor, "person.note", person_id=person_id)


def delete_note(store: Store, actor: Actor, note_id: int) -> None:
    require(store, actor, Permission.WORK_CASES)
    with store.write() as session:
        note = session.get(NoteRow, note_id)
        if note is None:
            raise NotFoundError(f"There is no note {note_id}.")
        if note.account_id != actor.id and actor.role != Role.ADMIN:
            raise ForbiddenError("Only its writer or an admin can delete a note.")
        session.delete(note)
        record(session, actor, "note.delete", case_id=note.case_id, person_id=note.person_id)


def _note(actor: Actor, text: str) -> NoteRow:
    return NoteRow(account_id=account_of(actor), at=clock.now(), text=typed_text(text, "A note"))
