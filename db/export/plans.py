"""How a table is read: first the keys of its rows, in order, and then a chunk at a time."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Select, SQLColumnExpression, func, select
from sqlalchemy.orm import Session

from db.engine import is_sqlite
from db.forum.tables import ThreadRow
from db.scoring.tables import ScoreRow

AnySelect = Select[*tuple[Any, ...]]


class Plan(NamedTuple):
    rows: AnySelect  # with the key as its first column
    key: SQLColumnExpression[int] | None = None  # None: `rows` is one sum, and is read in one go
    keys: Select[int] | None = None


def thread_order(session: Session) -> list[ColumnElement[Any]]:
    """From the oldest on, in an order that does not depend on how they arrived."""
    name = ThreadRow.external_id
    same_everywhere = "BINARY" if is_sqlite(session) else "C"
    by_name = (func.length(name), name.collate(same_everywhere))
    return [ThreadRow.started_at.asc(), *by_name, ThreadRow.source_id.asc()]


def read_keys(session: Session, plan: Plan) -> Iterator[Sequence[int]]:
    assert plan.keys is not None
    return session.connection().scalars(plan.keys.execution_options(yield_per=500)).partitions()


def count_rows(session: Session, plan: Plan, most: int) -> int | None:
    if plan.key is None or plan.keys is None:
        return None
    keys = plan.keys.order_by(None).limit(most).correlate(None)
    rows = plan.rows.order_by(None).where(plan.key.in_(keys)).limit(most)
    return session.scalar(select(func.count()).select_from(rows.subquery()))


def model_versions(session: Session) -> dict[str, int]:
    """How many of the store's messages each has scored."""
    version = ScoreRow.model_version
    query = select(version, func.count()).group_by(version).order_by(version)
    return dict(iter(session.execute(query)))
