"""Settings kept in the store: one JSON value for each key."""

from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from db.statements import upsert
from db.tables.service import SettingRow


def read_setting(session: Session, key: str) -> dict[str, Any] | None:
    return session.scalars(select(SettingRow.value).where(SettingRow.key == key)).first()


def write_setting(session: Session, key: str, value: dict[str, Any]) -> None:
    insert = upsert(session, SettingRow).values(key=key, value=value)
    session.execute(insert.on_conflict_do_update(index_elements=["key"], set_={"value": value}))
