"""The words that cases hold, and their removal. A case's levels, times and outcome stay.

Flagged words outlive an edit or a deletion for as long as their case needs them.
"""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Select, delete, exists, or_, select, update
from sqlalchemy.orm import Session

from db.cases.rows import IS_OPEN_AND_URGENT
from db.tables.cases import (
    CaseRow,
    EscalationRow,
    HandoverRow,
    KeptWordingRow,
    Level,
    NoteRow,
    State,
    WatchRow,
)
from db.tables.forum import MessageRow, TextRow
from db.tables.members import SignRow
from db.tables.scoring import KIND_COLUMNS, ScoreRow

ERASED = "(erased)"
# Unread words could be anything, so a person must be able to read them.
KEEPING_LEVELS = (Level.CRISIS, Level.RED, Level.UNREAD)
_NEEDED = exists().where(
    CaseRow.id == KeptWordingRow.case_id,
    CaseRow.state == State.OPEN,
    CaseRow.level.in_(KEEPING_LEVELS),
)


def present_wording(session: Session, message_id: int) -> Mapping[Any, Any] | None:
    """A message's words, with their score if they have one."""
    query = (
        select(TextRow.title, TextRow.body, ScoreRow.highlights, ScoreRow.reasons)
        .add_columns(
            ScoreRow.triage, ScoreRow.reply, *(getattr(ScoreRow, name) for name in KIND_COLUMNS)
        )
        .outerjoin(ScoreRow, ScoreRow.message_id == TextRow.message_id)
        .where(TextRow.message_id == message_id)
    )
    return session.execute(query).mappings().first()


def keep_wording(
    session: Session, case_id: int, message_id: int, wording: Mapping[Any, Any], now: datetime
) -> None:
    """`wording` is as `present_wording` gives it. The same words are kept once."""
    words = {"title": wording["title"], "body": wording["body"]}
    known = select(KeptWordingRow).filter_by(case_id=case_id, message_id=message_id, **words)
    row = session.scalar(known) or KeptWordingRow(case_id=case_id, message_id=message_id, **words)
    row.level = Level.of(wording["triage"] or "unread")
    row.highlights, row.reasons = wording["highlights"] or [], wording["reasons"] or []
    for name in KIND_COLUMNS:
        setattr(row, name, wording[name])
    row.replaced_at = now
    session.add(row)


def kept_wordings(session: Session, case_ids: Sequence[int]) -> Sequence[KeptWordingRow]:
    """Those that moderators may read now, the gravest first."""
    return session.scalars(
        select(KeptWordingRow)
        .where(KeptWordingRow.case_id.in_(case_ids), _NEEDED)
        .order_by(KeptWordingRow.level, KeptWordingRow.id)
    ).all()


def release_wordings(session: Session, case_ids: Collection[int], now: datetime) -> None:
    """For cases that have just changed. Their words wait unseen, in case that is undone."""
    these = KeptWordingRow.case_id.in_(case_ids)
    session.connection().execute(update(KeptWordingRow).where(these).values(released_at=now))


def drop_released(session: Session, before: datetime) -> None:
    unneeded = (KeptWordingRow.released_at < before) & ~_NEEDED
    session.connection().execute(delete(KeptWordingRow).where(unneeded))


def erase_wordings(session: Session, message_ids: Collection[int] | Select[int]) -> None:
    """Call after the messages' texts are removed, since removing a flagged text keeps a copy."""
    session.execute(delete(KeptWordingRow).where(KeptWordingRow.message_id.in_(message_ids)))


def erase_person_notes(session: Session, person_id: int) -> None:
    """All that was kept of them or written about them."""
    erase_wordings(session, select(MessageRow.id).where(MessageRow.person_id == person_id))
    session.execute(delete(NoteRow).where(NoteRow.person_id == person_id))
    session.execute(delete(WatchRow).where(WatchRow.person_id == person_id))
    # With those who are listed beside them, since the sentence may hold a word of theirs.
    their_entries = select(SignRow.entry).where(SignRow.person_id == person_id)
    session.execute(delete(SignRow).where(SignRow.entry.in_(their_entries)))
    their_cases = select(CaseRow.id).where(CaseRow.person_id == person_id)
    session.execute(delete(KeptWordingRow).where(KeptWordingRow.case_id.in_(their_cases)))


def erase_notes_before(session: Session, cutoff: datetime) -> None:
    """For a retention period. Notes on someone with an open urgent case are left for now."""
    at_risk = select(CaseRow.person_id).where(IS_OPEN_AND_URGENT)
    session.execute(delete(NoteRow).where(NoteRow.at < cutoff, NoteRow.person_id.not_in(at_risk)))
    outdated = (
        (EscalationRow.told_at < cutoff)
        & or_(EscalationRow.told != ERASED, EscalationRow.result != "")
        & EscalationRow.case_id.not_in(select(CaseRow.id).where(IS_OPEN_AND_URGENT))
    )
    session.execute(update(EscalationRow).where(outdated).values(told=ERASED, result=""))
    holds_urgent = exists().where(CaseRow.holder_id == HandoverRow.giver_id, IS_OPEN_AND_URGENT)
    never_taken = HandoverRow.accepted_at.is_(None) & (HandoverRow.offered_at < cutoff)
    old = or_(HandoverRow.accepted_at < cutoff, never_taken & ~holds_urgent)
    session.execute(delete(HandoverRow).where(old))
