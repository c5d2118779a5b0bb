"""Every thread of a small store at once, with its words and people's labels."""

from collections.abc import Iterable

from sqlalchemy import select
from sqlalchemy.orm import Session

from db.forum.lookup import AnyRow
from db.forum.tables import MessageRow, TextRow, ThreadRow


def all_messages(session: Session) -> Iterable[AnyRow]:
    """Thread by thread, each in its order."""
    return session.connection().execute(
        select(
            MessageRow.id,
            MessageRow.parent_id,
            MessageRow.opens,
            MessageRow.person_id,
            MessageRow.author_role,
            MessageRow.triage_human,
            ThreadRow.external_id.label("thread"),
            ThreadRow.community,
            TextRow.title,
            TextRow.body,
        )
        .join(ThreadRow, ThreadRow.id == MessageRow.thread_id)
        .outerjoin(TextRow, TextRow.message_id == MessageRow.id)
        .order_by(ThreadRow.external_id, MessageRow.position)
    )
