"""Each person's saved filters."""

from collections.abc import Sequence

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from db.search.tables import SavedFilterRow


def saved_by(session: Session, account_id: int | None) -> Sequence[SavedFilterRow]:
    return session.scalars(
        select(SavedFilterRow).where(SavedFilterRow.account_id == account_id)
    ).all()


def unsave(session: Session, account_id: int | None, name: str) -> None:
    theirs = SavedFilterRow.account_id == account_id
    session.execute(delete(SavedFilterRow).where(theirs, SavedFilterRow.name == name))
