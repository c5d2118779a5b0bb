"""Flagged words that outlive an edit or a deletion."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from db.cases.tables import KeptWordingRow
from db.forum.tables import TextRow
from db.scoring.tables import ScoreRow


def keep_wording(
    session: Session, case_id: int, message_id: int, now: datetime, *, again: bool
) -> None:
    """Keep the present words. A later wording (`again`) is kept only if it was not green."""
    row = session.execute(
        select(TextRow.title, TextRow.body, ScoreRow.highlights, ScoreRow.reasons, ScoreRow.triage)
        .outerjoin(ScoreRow, ScoreRow.message_id == TextRow.message_id)
        .where(TextRow.message_id == message_id)
    ).first()
    if row is None or (again and row.triage == "green"):
        return
    session.add(
        KeptWordingRow(
            case_id=case_id,
            message_id=message_id,
            title=row.title,
            body=row.body,
            highlights=row.highlights or [],
            reasons=row.reasons or [],
            replaced_at=now,
        )
    )


def kept_wordings(session: Session, case_ids: Sequence[int]) -> Sequence[KeptWordingRow]:
    return session.scalars(
        select(KeptWordingRow)
        .where(KeptWordingRow.case_id.in_(case_ids))
        .order_by(KeptWordingRow.id)
    ).all()
