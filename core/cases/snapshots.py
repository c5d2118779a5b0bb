"""Rows as JSON and back, so that a decision can be undone."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from db.base import Base, UTCDateTime
from db.cases.tables import CaseRow, FlagRow


def take(case: CaseRow, flags: Iterable[FlagRow]) -> dict[str, Any]:
    return {"case": values_of(case), "flags": [values_of(flag) for flag in flags]}


def values_of(row: Base) -> dict[str, Any]:
    values = {column.key: getattr(row, column.key) for column in row.__table__.columns}
    return {
        name: value.isoformat() if isinstance(value, datetime) else value
        for name, value in values.items()
    }


def put_back(row: Base, values: dict[str, Any]) -> None:
    for name, value in values.items():
        is_time = value is not None and isinstance(row.__table__.columns[name].type, UTCDateTime)
        setattr(row, name, datetime.fromisoformat(value) if is_time else value)
