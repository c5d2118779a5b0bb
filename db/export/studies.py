"""The names of studies."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from db.export.tables import StudyRow


def study_names(session: Session) -> list[str]:
    return sorted(session.scalars(select(StudyRow.name)))
