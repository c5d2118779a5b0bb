"""What the team records and is told: notes, care plans, escalations, watches and notices."""

from collections.abc import Collection
from datetime import datetime, timedelta

from sqlalchemy.orm import Session

from core import clock
from core.accounts.access import Actor, Permission, Role, require
from core.accounts.audit import record
from core.cases.decisions import account_of, case_transaction
from core.cases.holds import Ground, restart_period
from core.cases.views import CaseVersion, Escalation, Note, Notice
from core.errors import CaseError, ConflictError, ForbiddenError, NotFoundError
from core.store import Store
from core.typed_input import typed_text
from db.cases import rows
from db.cases.holds import has_extension
from db.tables.cases import EscalationRow, NoteRow, WatchRow
from db.tables.forum import PersonRow

_CLOCK_SLACK = timedelta(minutes=2)
_NOTICES = {
    "reopen": "Case {} has reopened with an urgent message.",
    "rise": "Case {} has risen in level.",
    "repeat": "Case {} has a new urgent message.",
    "edited": "A message in case {} was edited.",
    "deleted": "A message in case {} was deleted.",
    "erased": "A message in case {} was erased on request.",
    "expired": "A message in case {} has passed the retention period.",
    "taken": "A colleague has taken over case {}.",
}


def add_case_note(store: Store, actor: Actor, case_id: int, text: str) -> CaseVersion:
    """A colleague who has the case on screen cannot close it until they have seen the note."""
    require(store, actor, Permission.WORK_CASES)
    note = _note(actor, text)
    with case_transaction(store, actor) as tx:
        case = tx.surviving(case_id)
        note.person_id, note.case_id = case.person_id, case.id
        tx.session.add(note)
        tx.change(case, "case.note")
    return CaseVersion(case.id, case.version)


def add_person_note(store: Store, actor: Actor, person_id: int, text: str) -> None:
    """It shows on every case of theirs."""
    require(store, actor, Permission.WORK_CASES)
    note = _note(actor, text)
    with store.write() as session:
        _find_person(session, person_id)
        note.person_id = person_id
        session.add(note)
        record(session, actor, "person.note", person_id=person_id)


def set_care_plan(store: Store, actor: Actor, person_id: int, text: str, seen: int | None) -> None:
    """Replace the plan whose id is `seen`, or with no text end it. Earlier wordings stay."""
    require(store, actor, Permission.WORK_CASES)
    text = typed_text(text, "A care plan", required=False)
    with store.write() as session:
        if _find_person(session, person_id).name is None:
            raise CaseError("This writer has no name, so a plan would reach no later case.")
        plan = care_plan_of(session, person_id)
        if text == (plan.text if plan else ""):
            return
        if seen != (plan.id if plan else None):
            raise ConflictError(
                "A colleague has just changed this plan. Read theirs, then save yours again."
            )
        session.add(
            NoteRow(
                person_id=person_id,
                account_id=account_of(actor),
                at=clock.now(),
                text=text,
                is_plan=True,
            )
        )
        record(session, actor, "person.plan", person_id=person_id)


def care_plan_of(session: Session, person_id: int) -> Note | None:
    latest = rows.latest_plan(session, person_id)
    return note_view(*latest) if latest and latest[0].text else None


def note_view(note: NoteRow, author: str) -> Note:
    about = "care plan" if note.is_plan else "case" if note.case_id else "person"
    return Note(note.id, about, author, note.at, note.text)


def escalation_view(row: EscalationRow, by: str) -> Escalation:
    return Escalation(row.id, by, row.told, row.told_at, row.result)


def delete_note(store: Store, actor: Actor, note_id: int) -> None:
    require(store, actor, Permission.WORK_CASES)
    with store.write() as session:
        note = session.get(NoteRow, note_id)
        if note is None:
            raise NotFoundError(f"There is no note {note_id}.")
        if note.account_id != actor.id and actor.role != Role.ADMIN:
            raise ForbiddenError("Only its writer or an admin can delete a note.")
        if has_extension(session, note.person_id, clock.now()):
            raise CaseError("An admin has extended the hold on this member, so their notes stay.")
        session.delete(note)
        record(session, actor, "note.delete", case_id=note.case_id, person_id=note.person_id)


def escalate_case(
    store: Store,
    actor: Actor,
    seen: CaseVersion,
    told: str,
    result: str = "",
    told_at: datetime | None = None,
) -> CaseVersion:
    """Record that someone was told. That has happened whatever else has, so it is never refused."""
    require(store, actor, Permission.WORK_CASES)
    told = typed_text(told, "Who was told")
    result = typed_text(result, "What happened", required=False)
    with case_transaction(store, actor) as tx:
        case = tx.surviving(seen.case_id)
        if told_at and told_at > tx.now + _CLOCK_SLACK:
            raise CaseError("The time when they were told is in the future.")
        is_current = case.version == seen.version
        latest = rows.escalations_of(tx.session, case.id)[:1]
        same = [(row.account_id, row.told, row.result) for row, _ in latest]
        if is_current or same != [(actor.id, told, result)]:
            tx.change(case, "case.escalate")
            tx.session.add(
                EscalationRow(
                    case_id=case.id,
                    account_id=account_of(actor),
                    told=told,
                    told_at=told_at or tx.now,
                    result=result,
                )
            )
            case.escalated = True
            restart_period(tx.session, case.id, tx.now, Ground.ESCALATED)
            case.first_claimed_at = case.first_claimed_at or tx.now
    # If more has changed than this, the actor has yet to see it.
    return CaseVersion(
        seen.case_id, seen.version + 1 if case.version == seen.version + 1 else seen.version
    )


def record_result(store: Store, actor: Actor, escalation_id: int, result: str) -> CaseVersion:
    """Add what happened. Earlier words stay."""
    require(store, actor, Permission.WORK_CASES)
    result = typed_text(result, "What happened")
    with case_transaction(store, actor) as tx:
        escalation = tx.session.get(EscalationRow, escalation_id)
        if escalation is None:
            raise NotFoundError(f"There is no escalation {escalation_id}.")
        case = tx.case(escalation.case_id)
        if escalation.result != result and not escalation.result.endswith(f"\n{result}"):
            tx.change(case, "case.result", escalation=escalation_id)
            continues = result.startswith(escalation.result)
            escalation.result = result if continues else f"{escalation.result}\n{result}"
    return CaseVersion(case.id, case.version)


def watch_person(store: Store, actor: Actor, person_id: int) -> None:
    """Each new message of theirs then enters the queue, even a green one."""
    require(store, actor, Permission.WORK_CASES)
    with store.write() as session:
        if _find_person(session, person_id).name is None:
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


def list_notices(store: Store, actor: Actor) -> tuple[Notice, ...]:
    """News of the cases that the actor holds or last dealt with, newest first."""
    require(store, actor, Permission.WORK_CASES)
    with store.read() as session:
        return tuple(
            Notice(row.id, row.case_id, row.at, _NOTICES[row.kind].format(row.case_id))
            for row in rows.notices_for(session, actor.id)
        )


def dismiss_notices(store: Store, actor: Actor, notice_ids: Collection[int]) -> None:
    require(store, actor, Permission.WORK_CASES)
    with store.write() as session:
        rows.drop_notices(session, actor.id, notice_ids)


def _find_person(session: Session, person_id: int) -> PersonRow:
    person = session.get(PersonRow, person_id)
    if person is None:
        raise NotFoundError(f"There is no person {person_id}.")
    return person


def _note(actor: Actor, text: str) -> NoteRow:
    return NoteRow(account_id=account_of(actor), at=clock.now(), text=typed_text(text, "A note"))
