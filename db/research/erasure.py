"""What erasure and retention take from research."""

from datetime import datetime

from sqlalchemy import delete, or_, update
from sqlalchemy.orm import Session

from db.research.tables import CohortMemberRow, FindingsRow

_FORGET = update(FindingsRow).where(~FindingsRow.forgotten).values(forgotten=True, private=[])


def erase_from_research(session: Session, person_id: int) -> None:
    session.execute(_FORGET)
    session.execute(delete(CohortMemberRow).where(CohortMemberRow.person_id == person_id))


def erase_findings_before(session: Session, cutoff: datetime) -> None:
    earliest = FindingsRow.earliest
    session.execute(_FORGET.where(or_(earliest.is_(None), earliest < cutoff)))
