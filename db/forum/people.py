"""Members' names, past and present, and whose messages are whose."""

from collections.abc import Collection, Sequence

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from db.cases.team_tables import NoteRow, WatchRow
from db.forum.tables import FormerNameRow, MessageRow, OtherWordingRow, PersonRow
from db.sources.tables import MemberIdRow
from db.upsert import upsert


def rename(session: Session, person_id: int, name: str | None) -> None:
    session.execute(update(PersonRow).where(PersonRow.id == person_id).values(name=name))


def merge(session: Session, old_id: int, new_id: int) -> None:
    """Pass on what is kept about someone whose messages have all gone to another name."""
    for name in former_names(session, old_id):
        keep_former_name(session, new_id, name)
    session.execute(delete(FormerNameRow).where(FormerNameRow.person_id == old_id))
    if session.get(WatchRow, new_id):
        session.execute(delete(WatchRow).where(WatchRow.person_id == old_id))
    for table in (NoteRow, WatchRow, OtherWordingRow):
        session.execute(update(table).where(table.person_id == old_id).values(person_id=new_id))
    rename(session, old_id, None)


def keep_former_name(session: Session, person_id: int, name: str) -> None:
    insert = upsert(session, FormerNameRow).values(person_id=person_id, name=name)
    session.connection().execute(insert.on_conflict_do_nothing())


def former_names(session: Session, person_id: int) -> Sequence[str]:
    names = select(FormerNameRow.name).where(FormerNameRow.person_id == person_id)
    return session.scalars(names).all()


def forget_other_traces(session: Session, person_id: int) -> None:
    """Their former names, their id at the forum, and words of theirs under another's message."""
    for table in (FormerNameRow, MemberIdRow, OtherWordingRow):
        session.execute(delete(table).where(table.person_id == person_id))


def messages_of(session: Session, person_id: int, limit: int) -> Sequence[int]:
    theirs = select(MessageRow.id).where(MessageRow.person_id == person_id)
    return session.scalars(theirs.limit(limit)).all()


def writers_of(session: Session, message_ids: Collection[int]) -> dict[int, int]:
    query = select(MessageRow.id, MessageRow.person_id).where(MessageRow.id.in_(message_ids))
    return dict(iter(session.connection().execute(query)))
