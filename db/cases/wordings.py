"""Flagged words that outlive an edit or a deletion, for as long as their case needs them."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import delete, exists, select, update
from sqlalchemy.orm import Session

from db.cases.tables import CaseRow, KeptWordingRow, Level, State
from db.forum.tables import TextRow
from db.scoring.tables import KINDS, ScoreRow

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
        .add_columns(ScoreRow.triage, ScoreRow.reply, *(getattr(ScoreRow, name) for name in KINDS))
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
    row.level = Level[(wording["triage"] or "unread").upper()]
    row.highlights, row.reasons = wording["highlights"] or [], wording["reasons"] or []
    for name in KINDS:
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
