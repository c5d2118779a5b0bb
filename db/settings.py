"""Settings kept in the store: one JSON value for each key."""

from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Mapped, Session, mapped_column

from db.base import Base
from db.upsert import upsert


class SettingRow(Base):
    __tablename__ = "settings"

    key: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[dict[str, Any]]


def read_setting(session: Session, key: str) -> dict[str, Any] | None:
    return session.scalars(select(SettingRow.value).where(SettingRow.key == key)).first()


def write_setting(session: Session, key: str, value: dict[str, Any]) -> None:
    insert = upsert(session, SettingRow).values(key=key, value=value)
    session.execute(insert.on_conflict_do_update(index_elements=["key"], set_={"value": value}))
