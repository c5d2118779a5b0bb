"""INSERT ... ON CONFLICT, which both databases have but SQLAlchemy keeps apart."""

from typing import Any

from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Session

Insert = sqlite.Insert | postgresql.Insert


def upsert(session: Session, row_class: Any) -> Insert:
    """An insert that offers `on_conflict_do_update` and `on_conflict_do_nothing`."""
    dialect = sqlite if session.get_bind().dialect.name == "sqlite" else postgresql
    return dialect.insert(row_class.__table__)  # type: ignore[no-any-return]
