"""Recording what came first. A second label, opening or closing is dropped."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import update
from sqlalchemy.orm import Session

from db.bulk import Values
from db.reports.tables import FirstLabelRow, FirstSpellRow
from db.upsert import upsert


def keep_first_labels(session: Session, scores: Sequence[Values]) -> None:
    if scores:
        columns = FirstLabelRow.__table__.columns.keys()
        session.connection().execute(
            upsert(session, FirstLabelRow).on_conflict_do_nothing(),
            [{column: score[column] for column in columns} for score in scores],
        )


def keep_first_opening(session: Session, case_id: int, level: int, at: datetime) -> None:
    insert = upsert(session, FirstSpellRow).values(case_id=case_id, level=level, opened_at=at)
    session.connection().execute(insert.on_conflict_do_nothing())


def keep_first_closing(session: Session, case_id: int, outcome: str, at: datetime) -> None:
    session.connection().execute(
        update(FirstSpellRow)
        .where(FirstSpellRow.case_id == case_id, FirstSpellRow.closed_at.is_(None))
        .values(closed_at=at, outcome=outcome)
    )


def drop_first_closing(session: Session, case_id: int, at: datetime) -> None:
    """A closing that is undone never happened, so the next one counts."""
    session.connection().execute(
        update(FirstSpellRow)
        .where(FirstSpellRow.case_id == case_id, FirstSpellRow.closed_at == at)
        .values(closed_at=None, outcome=None)
    )
