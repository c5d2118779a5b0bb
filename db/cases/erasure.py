"""Removing the words that cases hold. Their levels, times and outcomes stay."""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import ColumnElement, Select, delete, exists, or_, select, update
from sqlalchemy.orm import Session

from db.cases.lookups import IS_OPEN_AND_URGENT
from db.cases.tables import CaseRow, KeptWordingRow
from db.cases.team_tables import EscalationRow, HandoverRow, NoteRow, WatchRow
from db.forum.tables import MessageRow

ERASED = "(erased)"


def erase_wordings(session: Session, message_ids: Collection[int] | Select[int]) -> None:
    """Call after the messages' texts are removed, since removing a flagged text keeps a copy."""
    session.execute(delete(KeptWordingRow).where(KeptWordingRow.message_id.in_(message_ids)))


def erase_person_notes(session: Session, person_id: int) -> None:
    """All that was kept of them or written about them."""
    erase_wordings(session, select(MessageRow.id).where(MessageRow.person_id == person_id))
    session.execute(delete(NoteRow).where(NoteRow.person_id == person_id))
    session.execute(delete(WatchRow).where(WatchRow.person_id == person_id))
    their_cases = select(CaseRow.id).where(CaseRow.person_id == person_id)
    session.execute(delete(KeptWordingRow).where(KeptWordingRow.case_id.in_(their_cases)))


def erase_notes_before(session: Session, cutoff: datetime) -> None:
    """For a retention period. Notes on someone with an open urgent case are left for now."""
    at_risk = select(CaseRow.person_id).where(IS_OPEN_AND_URGENT)
    session.execute(delete(NoteRow).where(NoteRow.at < cutoff, NoteRow.person_id.not_in(at_risk)))
    _blank_escalations(
        session,
        (EscalationRow.told_at < cutoff)
        & or_(EscalationRow.told != ERASED, EscalationRow.result != "")
        & EscalationRow.case_id.not_in(select(CaseRow.id).where(IS_OPEN_AND_URGENT)),
    )
    holds_urgent = exists().where(CaseRow.holder_id == HandoverRow.giver_id, IS_OPEN_AND_URGENT)
    never_taken = HandoverRow.accepted_at.is_(None) & (HandoverRow.offered_at < cutoff)
    old = or_(HandoverRow.accepted_at < cutoff, never_taken & ~holds_urgent)
    session.execute(delete(HandoverRow).where(old))


def _blank_escalations(session: Session, which: ColumnElement[bool]) -> None:
    session.execute(update(EscalationRow).where(which).values(told=ERASED, result=""))
