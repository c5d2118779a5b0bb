"""The words of earlier messages, in which a message's quotations and lead-in are looked for."""

from collections.abc import Collection, Sequence

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session, aliased

from db.forum.lookup import AnyRow
from db.forum.tables import MessageRow, TextRow
from db.scoring.tables import ScoreRow

# Quotations are looked for in this many messages, the opening post and the message answered, so
# that a message costs no more in a very long thread.
QUOTATION_REACH = 1000

_Other = aliased(MessageRow)
# Built once: making these statements takes longer than running them.
_PLACES = (
    select(
        MessageRow.id,
        MessageRow.thread_id,
        MessageRow.position,
        MessageRow.person_id,
        ScoreRow.quotations,
        select(_Other.position)
        .where(_Other.id == MessageRow.parent_id)
        .scalar_subquery()
        .label("parent_position"),
        select(_Other.person_id)
        .where(_Other.thread_id == MessageRow.thread_id, _Other.position < MessageRow.position)
        .where(_Other.has_text)
        .order_by(_Other.position.desc())
        .limit(1)
        .scalar_subquery()
        .label("last_writer"),
    )
    .outerjoin_from(MessageRow, ScoreRow)
    .where(MessageRow.id.in_(bindparam("ids", expanding=True)))
)
_STRETCH = (
    select(
        MessageRow.position, MessageRow.person_id, TextRow.title, TextRow.body, ScoreRow.quotations
    )
    .outerjoin_from(MessageRow, TextRow)
    .outerjoin(ScoreRow, ScoreRow.message_id == MessageRow.id)
    .where(MessageRow.thread_id == bindparam("thread"))
    .where(MessageRow.position.between(bindparam("first"), bindparam("last")))
)


def places_of(session: Session, message_ids: Collection[int]) -> Sequence[AnyRow]:
    """Where each stands, who wrote the last words before it, and its quotations as last found."""
    return session.connection().execute(_PLACES, {"ids": list(message_ids)}).all()


def stretch(session: Session, thread_id: int, positions: range) -> Sequence[AnyRow]:
    values = {"thread": thread_id, "first": positions.start, "last": positions.stop - 1}
    return session.connection().execute(_STRETCH, values).all()
