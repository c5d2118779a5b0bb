"""Tags on messages."""

from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from db.coding.tables import TagRow
from db.forum.tables import MessageRow


def counts(session: Session) -> dict[str, int]:
    return dict(iter(session.execute(select(TagRow.name, func.count()).group_by(TagRow.name))))


def in_thread(session: Session, thread_id: int) -> dict[int, list[str]]:
    query = select(TagRow.message_id, TagRow.name).join(MessageRow)
    found = defaultdict(list)
    for message_id, name in session.execute(query.where(MessageRow.thread_id == thread_id)):
        found[message_id].append(name)
    return {message_id: sorted(names) for message_id, names in found.items()}


def remove(session: Session, message_id: int, names: Collection[str]) -> None:
    session.execute(delete(TagRow).where(TagRow.message_id == message_id, TagRow.name.in_(names)))
