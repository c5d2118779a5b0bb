"""Members' words, and what must go when they do."""

from collections.abc import Collection

from sqlalchemy import case, delete, update
from sqlalchemy.orm import Session

from db.coding.tables import CodingRow, SampledRow, TagRow
from db.forum.tables import MessageRow, TextRow
from db.scoring.tables import ReadingRow, ScoreRow, WorkRow
from db.search import index

# Every table, keyed by message, that holds a wording or something made from it.
_MADE_FROM_TEXT = (TextRow, ReadingRow, ScoreRow, WorkRow, SampledRow, CodingRow)
# A person's label was for other words. Until the new ones are scored, it may warn but not reassure.
_URGENT_LABEL = case((MessageRow.triage_human.in_(["crisis", "red"]), MessageRow.triage_human))


def clear_texts(session: Session, message_ids: Collection[int]) -> None:
    """Drop the words and their labels."""
    connection = session.connection()
    for table in _MADE_FROM_TEXT:
        connection.execute(delete(table).where(table.message_id.in_(message_ids)))
    index.remove(session, message_ids)
    these = MessageRow.id.in_(message_ids)
    connection.execute(
        update(MessageRow)
        .where(these)
        .values(revision=MessageRow.revision + 1, triage_model=None, triage=_URGENT_LABEL)
    )


def drop_tags(session: Session, message_ids: Collection[int]) -> None:
    """They outlive an edit, but not a deletion."""
    session.connection().execute(delete(TagRow).where(TagRow.message_id.in_(message_ids)))
