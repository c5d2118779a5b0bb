"""The words that cases hold, and their removal. A case's levels, times and outcome stay.

Flagged words outlive an edit or a deletion for as long as their case needs them, or is on hold.
"""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple, Self

from sqlalchemy import ColumnElement, Select, delete, exists, or_, select, update
from sqlalchemy.orm import Session

from db.cases.holds import HoldTimes, extension_runs, is_on_hold
from db.cases.rows import IS_OPEN_AND_URGENT
from db.statements import Values
from db.tables.cases import (
    CaseRow,
    EscalationRow,
    FlagRow,
    HandoverRow,
    HoldExtensionRow,
    HoldRow,
    KeptWordingRow,
    Level,
    NoteRow,
    ReportRow,
    State,
    WatchRow,
)
from db.tables.children import AgeCorrectionRow
from db.tables.forum import MessageRow, TextRow
from db.tables.members import SignRow
from db.tables.scoring import ScoreRow

ERASED = "(erased)"
# Unread words could be anything, so a person must be able to read them.
KEEPING_LEVELS = (Level.CRISIS, Level.RED, Level.UNREAD)
_NEEDED = exists().where(
    CaseRow.id == KeptWordingRow.case_id,
    CaseRow.state == State.OPEN,
    CaseRow.level.in_(KEEPING_LEVELS),
)


class ScoredWording(NamedTuple):
    """A message's words, with what a case keeps of their score. Without one, that is all null."""

    title: str
    body: str
    triage: str | None
    reply: str | None
    highlights: list[tuple[str, int, int]] | None
    reasons: list[str] | None
    concerns: list[str] | None
    harms: list[str] | None
    marks: list[str] | None
    language: str | None

    @classmethod
    def of(cls, title: str, body: str, score: Values) -> Self:
        return cls(title, body, *(score[name] for name in _OF_THE_SCORE))


_OF_THE_SCORE = ScoredWording._fields[2:]


def is_held(times: HoldTimes) -> ColumnElement[bool]:
    """In a query on kept wordings."""
    return exists().where(CaseRow.id == KeptWordingRow.case_id, is_on_hold(times))


def present_wording(session: Session, message_id: int) -> ScoredWording | None:
    row = session.execute(
        select(TextRow.title, TextRow.body, *(getattr(ScoreRow, name) for name in _OF_THE_SCORE))
        .outerjoin(ScoreRow, ScoreRow.message_id == TextRow.message_id)
        .where(TextRow.message_id == message_id)
    ).first()
    return None if row is None else ScoredWording(*row)


def keep_wording(
    session: Session, case_id: int, message_id: int, wording: ScoredWording, now: datetime
) -> None:
    """The same words are kept once."""
    words = {"title": wording.title, "body": wording.body}
    known = select(KeptWordingRow).filter_by(case_id=case_id, message_id=message_id, **words)
    row = session.scalar(known) or KeptWordingRow(case_id=case_id, message_id=message_id, **words)
    row.level = Level.of(wording.triage or "unread")
    row.highlights, row.reasons = wording.highlights or [], wording.reasons or []
    row.concerns, row.harms, row.marks = wording.concerns, wording.harms, wording.marks
    row.language, row.replaced_at = wording.language, now
    session.add(row)


def kept_wordings(
    session: Session, case_ids: Collection[int], times: HoldTimes
) -> Sequence[KeptWordingRow]:
    """Those that moderators may read now, the gravest first."""
    return session.scalars(
        select(KeptWordingRow)
        .where(KeptWordingRow.case_id.in_(case_ids), _NEEDED | is_held(times))
        .order_by(KeptWordingRow.level, KeptWordingRow.id)
    ).all()


def release_wordings(session: Session, case_ids: Collection[int], now: datetime) -> None:
    """For cases that have just changed. Their words wait unseen, in case that is undone."""
    these = KeptWordingRow.case_id.in_(case_ids)
    session.connection().execute(update(KeptWordingRow).where(these).values(released_at=now))


def drop_released(session: Session, before: datetime, times: HoldTimes) -> set[int]:
    """Returns the cases that lost words."""
    unneeded = (KeptWordingRow.released_at < before) & ~_NEEDED & ~is_held(times)
    dropping = delete(KeptWordingRow).where(unneeded).returning(KeptWordingRow.case_id)
    return set(session.connection().scalars(dropping))


def erase_wordings(
    session: Session, message_ids: Collection[int] | Select[int], sparing: HoldTimes | None = None
) -> None:
    """Call after the messages' texts are removed, since removing a flagged text keeps a copy."""
    these = delete(KeptWordingRow).where(KeptWordingRow.message_id.in_(message_ids))
    session.execute(these.where(~is_held(sparing)) if sparing else these)


def erase_reports(session: Session, message_ids: Collection[int]) -> None:
    session.execute(delete(ReportRow).where(ReportRow.message_id.in_(message_ids)))


def erase_person_notes(session: Session, person_id: int) -> None:
    """All that was kept of them or written about them."""
    erase_wordings(session, select(MessageRow.id).where(MessageRow.person_id == person_id))
    # With those who are listed beside them, since the sentence may hold a word of theirs.
    their_entries = select(SignRow.entry).where(SignRow.person_id == person_id)
    session.execute(delete(SignRow).where(SignRow.entry.in_(their_entries)))
    for table in (NoteRow, WatchRow, HoldExtensionRow, AgeCorrectionRow):
        session.execute(delete(table).where(table.person_id == person_id))
    their_cases = select(CaseRow.id).where(CaseRow.person_id == person_id)
    for part in (KeptWordingRow, HoldRow):
        session.execute(delete(part).where(part.case_id.in_(their_cases)))
    unknown = {"concerns": [], "imminent": False}
    session.execute(update(FlagRow).where(FlagRow.case_id.in_(their_cases)).values(unknown))
    session.execute(update(CaseRow).where(CaseRow.person_id == person_id).values(unknown))


def erase_notes_before(session: Session, cutoff: datetime, times: HoldTimes) -> None:
    """For a retention period. Notes on someone with an open urgent case or a hold are left."""
    is_spared = IS_OPEN_AND_URGENT | is_on_hold(times)
    at_risk = select(CaseRow.person_id).where(is_spared)
    session.execute(delete(NoteRow).where(NoteRow.at < cutoff, NoteRow.person_id.not_in(at_risk)))
    outdated = (
        (EscalationRow.told_at < cutoff)
        & or_(EscalationRow.told != ERASED, EscalationRow.result != "")
        & EscalationRow.case_id.not_in(select(CaseRow.id).where(is_spared))
    )
    session.execute(update(EscalationRow).where(outdated).values(told=ERASED, result=""))
    ended = (HoldExtensionRow.at < cutoff) & ~extension_runs(times.now)
    session.execute(
        delete(HoldExtensionRow).where(ended, HoldExtensionRow.person_id.not_in(at_risk))
    )
    holds_urgent = exists().where(CaseRow.holder_id == HandoverRow.giver_id, IS_OPEN_AND_URGENT)
    never_taken = HandoverRow.accepted_at.is_(None) & (HandoverRow.offered_at < cutoff)
    old = or_(HandoverRow.accepted_at < cutoff, never_taken & ~holds_urgent)
    session.execute(delete(HandoverRow).where(old))
