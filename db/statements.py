"""Statements that many queries share: bulk inserts and updates, new ids, and upserts."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import bindparam, func, insert, select, update
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Session

from db.tables.sources import RetiredIdRow

Values = dict[str, Any]

Insert = sqlite.Insert | postgresql.Insert


def next_id(session: Session, row_class: Any) -> int:
    """The first id that was never used. It stays free for as long as the write lock is held."""
    retired = select(RetiredIdRow.last_id).filter_by(table_name=row_class.__tablename__)
    highest = session.execute(select(func.max(row_class.id), retired.scalar_subquery())).one()
    return max(filter(None, highest), default=0) + 1


def insert_rows(session: Session, row_class: Any, rows: Sequence[Values]) -> None:
    if rows:
        session.connection().execute(insert(row_class.__table__), rows)


def update_rows(session: Session, row_class: Any, rows: Sequence[Values]) -> None:
    """Each of `rows` has the row's id as "key", and the same columns as the others."""
    if rows:
        table = row_class.__table__
        session.connection().execute(update(table).where(table.c.id == bindparam("key")), rows)


def upsert(session: Session, row_class: Any) -> Insert:
    """An insert that offers `on_conflict_do_update` and `on_conflict_do_nothing`."""
    dialect = sqlite if session.get_bind().dialect.name == "sqlite" else postgresql
    return dialect.insert(row_class.__table__)  # type: ignore[no-any-return]
