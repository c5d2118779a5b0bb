"""How a table is read: first the keys of its rows, in order, and then a chunk at a time."""

import json
from array import array
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from sqlalchemy import (
    ARRAY,
    ColumnElement,
    Integer,
    Select,
    SQLColumnExpression,
    func,
    literal,
    select,
)
from sqlalchemy.orm import Session

from db.engine import is_sqlite
from db.forum.lookup import AnyRow
from db.forum.tables import ThreadRow
from db.scoring.tables import ScoreRow

AnySelect = Select[*tuple[Any, ...]]
_STREAMED = 5000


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


def read_keys(session: Session, keys: Select[int]) -> Sequence[int]:
    found = array("i")
    for part in stream(session, keys):
        found.extend([row[0] for row in part])
    return found


def read_chunk(
    session: Session, rows: AnySelect, key: SQLColumnExpression[int], keys: Sequence[int]
) -> list[AnyRow]:
    place = {value: number for number, value in enumerate(keys)}
    # As one value: SQLAlchemy takes longer over a list's parameters than the lookups do.
    if is_sqlite(session):
        listed = select(func.json_each(json.dumps(list(keys))).table_valued("value").c.value)
    else:
        listed = select(func.unnest(literal(list(keys), ARRAY(Integer))))
    found = session.connection().execute(rows.where(key.in_(listed))).all()
    return sorted(found, key=lambda row: place[row[0]])


def stream(session: Session, query: AnySelect) -> Iterator[Sequence[AnyRow]]:
    return session.connection().execute(query.execution_options(yield_per=_STREAMED)).partitions()


def model_versions(session: Session) -> dict[str, int]:
    """How many of the store's messages each has scored."""
    version = ScoreRow.model_version
    query = select(version, func.count()).group_by(version).order_by(version)
    return dict(iter(session.execute(query)))
