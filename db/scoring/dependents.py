"""The scored messages that have given messages as context, or would have if those were read.

There is no join here. After an import PostgreSQL believes that next to nothing is scored, and it
would begin one by reading all that is.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import datetime
from functools import cache
from typing import Any

from sqlalchemy import Select, case, exists, func, select
from sqlalchemy.orm import Session, aliased

from db.forum.tables import SCORED, MessageRow, TextRow
from db.scoring.earlier import QUOTATION_REACH
from db.scoring.tables import ReadingRow

_END = 2**31 - 1
_Later = aliased(MessageRow)
_SCORED_BUT_NOT_BY_INDEX = func.coalesce(MessageRow.triage_model, "") != ""


def dependents(session: Session, message_ids: Collection[int], recent: int) -> list[Select[int]]:
    """All that follows an opening post; else the next `recent`, the replies, the writer's next."""
    causes = session.execute(_reaches(recent).where(MessageRow.id.in_(message_ids))).all()
    spans = defaultdict(list)
    for thread_id, position, reach, _ in causes:
        spans[thread_id].append((position + 1, reach))
    writers_next = {id_ for *_, id_ in causes if id_ is not None}
    ids = select(MessageRow.id)
    return [
        ids.where(MessageRow.parent_id.in_(message_ids), _SCORED_BUT_NOT_BY_INDEX),
        ids.where(MessageRow.id.in_(writers_next), _SCORED_BUT_NOT_BY_INDEX),
        *(
            ids.where(MessageRow.thread_id == thread_id, MessageRow.position.between(*span), SCORED)
            for thread_id in spans
            for span in _merged(spans[thread_id])
        ),
    ]


def read_lately(messages: Select[int], fingerprint: str, since: datetime) -> Select[int]:
    """Those of the messages that arrived `since`, and that this encoder has read."""
    read_by = select(ReadingRow.fingerprint).where(ReadingRow.message_id == MessageRow.id)
    return messages.where(MessageRow.arrived_at > since, read_by.scalar_subquery() == fingerprint)


def may_quote(session: Session, message_ids: Collection[int]) -> list[Select[int]]:
    """Those within reach that have a title or a ">". Replies further off are `dependents`."""
    places = select(MessageRow.thread_id, MessageRow.position).where(MessageRow.id.in_(message_ids))
    spans = defaultdict(list)
    for thread_id, position in session.execute(places):
        spans[thread_id].append((position + 1, position + QUOTATION_REACH if position else _END))
    marks = (TextRow.title != "") | TextRow.body.contains(">") | TextRow.body.contains("&gt;")
    # Not EXISTS, which PostgreSQL would turn into a join.
    marked = select(marks).where(TextRow.message_id == MessageRow.id).scalar_subquery()
    ids = select(MessageRow.id).where(SCORED, marked)
    return [
        ids.where(MessageRow.thread_id == thread_id, MessageRow.position.between(*span))
        for thread_id in spans
        for span in _merged(spans[thread_id])
    ]


@cache
def _reaches(recent: int) -> Select[*tuple[Any, ...]]:
    """A message's place, the last position that it is recent for, and its writer's next."""

    def later(column: Any, *conditions: Any) -> Select[Any]:
        return (
            select(column)
            .where(_Later.thread_id == MessageRow.thread_id, _Later.position > MessageRow.position)
            .where(exists().where(ReadingRow.message_id == _Later.id), *conditions)
            .order_by(_Later.position)
            .limit(1)
            .correlate(MessageRow)
        )

    last = later(_Later.position, _Later.triage_model.is_not(None)).offset(recent - 1)
    reach = case((MessageRow.opens, _END), else_=func.coalesce(last.scalar_subquery(), _END))
    writers_next = later(_Later.id, _Later.person_id == MessageRow.person_id).scalar_subquery()
    return select(MessageRow.thread_id, MessageRow.position, reach, writers_next)


def _merged(spans: list[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    (first, last), *others = sorted(spans)
    for start, end in others:
        if start > last + 1:
            yield first, last
            first = start
        last = max(last, end)
    yield first, last
