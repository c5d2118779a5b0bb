"""The words and vectors in which clusters are looked for."""

from collections.abc import Collection
from datetime import datetime
from itertools import starmap
from typing import NamedTuple

from sqlalchemy import or_, select
from sqlalchemy.orm import Session

from db.tables.forum import WRITTEN_AT, MessageRow, PersonRow, TextRow
from db.tables.scoring import IS_FOREIGN, ReadingRow, ScoreRow


class Worded(NamedTuple):
    id: int
    person_id: int
    name: str
    role: str | None
    thread_id: int
    at: datetime
    title: str
    body: str
    quotations: list[list[str | int]] | None
    is_foreign: bool

    def __repr__(self) -> str:
        return f"Worded({self.id})"  # members' words stay out of logs


_WORDED = (
    select(MessageRow.id, MessageRow.person_id, PersonRow.name, MessageRow.author_role)
    .add_columns(MessageRow.thread_id, WRITTEN_AT, TextRow.title, TextRow.body)
    .add_columns(ScoreRow.quotations, IS_FOREIGN)
    .join_from(MessageRow, PersonRow)
    .join(TextRow, TextRow.message_id == MessageRow.id)
    .outerjoin(ScoreRow, ScoreRow.message_id == MessageRow.id)
    .where(PersonRow.name.is_not(None))
    .order_by(WRITTEN_AT.desc())
)


def urgent_since(session: Session, since: datetime, most: int) -> list[Worded]:
    """The latest red and crisis messages, oldest first."""
    query = _WORDED.where(since <= WRITTEN_AT, MessageRow.triage.in_(["crisis", "red"]))
    return list(starmap(Worded, session.connection().execute(query.limit(most))))[::-1]


def may_mention(
    session: Session, words: Collection[str], since: datetime, until: datetime, most: int
) -> list[Worded]:
    """The latest messages that hold one of the words, if only inside another. Oldest first."""
    text = TextRow.title + " " + TextRow.body
    holds = or_(*(text.icontains(word, autoescape=True) for word in words))
    query = _WORDED.where(WRITTEN_AT.between(since, until), holds)
    return list(starmap(Worded, session.connection().execute(query.limit(most))))[::-1]


def vectors(session: Session, message_ids: Collection[int]) -> dict[int, tuple[str, bytes]]:
    """By message: its encoder's fingerprint, and its mean vector."""
    query = select(ReadingRow.message_id, ReadingRow.fingerprint, ReadingRow.mean)
    rows = session.execute(query.where(ReadingRow.message_id.in_(message_ids)))
    return {id_: (fingerprint, mean) for id_, fingerprint, mean in rows}
