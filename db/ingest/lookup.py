"""Finding stored messages, threads and people by their source's ids and names, past and present."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import (
    BindParameter,
    ColumnElement,
    bindparam,
    delete,
    exists,
    or_,
    select,
    update,
)
from sqlalchemy.orm import Mapped, Session

from db.statements import upsert
from db.tables.cases import HoldExtensionRow, NoteRow, WatchRow
from db.tables.forum import (
    EarlyDeletionRow,
    FormerNameRow,
    MergedPersonRow,
    MessageRow,
    OtherWordingRow,
    PersonRow,
    SourceRow,
    TextRow,
    ThreadRow,
)
from db.tables.sources import MemberIdRow

Key = tuple[str, str]  # a message's kind and its id at the source


class StoredMessage(NamedTuple):
    """What a further copy is compared with."""

    thread: str  # its id at the source
    author: str | None
    title: str | None
    body: str | None
    id: int
    source_id: int
    kind: str
    external_id: str
    person_id: int
    author_role: str | None
    community: str | None
    url: str | None
    created_at: datetime | None
    edited_at: datetime | None
    arrived_at: datetime
    calm_until: datetime | None
    forgotten_at: datetime | None
    parent_external_id: str | None
    number: int | None
    thread_given: bool
    deleted: bool
    held: bool
    held_as: str | None
    revision: int
    import_id: int | None
    may_open_case: bool
    triage_model: str | None

    @property
    def has_text(self) -> bool:
        return self.body is not None

    def __repr__(self) -> str:
        return f"StoredMessage({self.id})"  # members' words stay out of logs


class Location(NamedTuple):
    message_id: int
    thread_id: int


class Orphan(NamedTuple):
    """A stored reply whose parent is missing from its thread."""

    id: int
    thread_id: int
    thread_given: bool
    parent_kind: str
    parent_external_id: str

    @property
    def parent_key(self) -> Key:
        return self.parent_kind, self.parent_external_id


_STORED = (
    select(ThreadRow.external_id, PersonRow.name, TextRow.title, TextRow.body)
    .add_columns(*(getattr(MessageRow, name) for name in StoredMessage._fields[4:]))
    .select_from(MessageRow)
    .join(PersonRow, PersonRow.id == MessageRow.person_id)
    .join(ThreadRow, ThreadRow.id == MessageRow.thread_id)
    .outerjoin(TextRow, TextRow.message_id == MessageRow.id)
)
_ANY_HELD = select(exists().where(MessageRow.held_as.is_not(None)))


def ensure_source(session: Session, name: str) -> int:
    source = session.scalar(select(SourceRow).where(SourceRow.name == name))
    if source is None:
        source = SourceRow(name=name)
        session.add(source)
        session.flush()
    return source.id


def stored_messages(
    session: Session, source_id: int, keys: Collection[Key]
) -> dict[Key, StoredMessage]:
    found = _stored(
        session, MessageRow.source_id == source_id, MessageRow.external_id.in_(_ids(keys))
    )
    return {(message.kind, message.external_id): message for message in found}


def stored_message(session: Session, message_id: int) -> StoredMessage:
    return _stored(session, MessageRow.id == message_id)[0]


def stored_by_id(session: Session, message_ids: Collection[int]) -> list[StoredMessage]:
    return _stored(session, MessageRow.id.in_(message_ids))


def has_held(session: Session) -> bool:
    return bool(session.connection().scalar(_ANY_HELD))


def unpublished(
    session: Session, source_id: int, kind: str, authors: Collection[str | None]
) -> dict[tuple[str | None, str | None], int]:
    """By author and body, the held posts of these people that have yet to get their real ids."""
    found = _stored(
        session,
        MessageRow.held_as.is_not(None),
        MessageRow.kind == kind,
        MessageRow.source_id == source_id,
        MessageRow.has_text,
        or_(PersonRow.name.is_(None), PersonRow.name.in_(authors)),
    )
    return {(message.author, message.body): message.id for message in found}


def once_held(session: Session, source_id: int, ids: Collection[str]) -> dict[str, StoredMessage]:
    """Published posts, by the ids under which they were held."""
    found = _stored(session, MessageRow.source_id == source_id, MessageRow.held_as.in_(ids))
    return {message.held_as: message for message in found if message.held_as}


def locate_messages(session: Session, source_id: int, keys: Collection[Key]) -> dict[Key, Location]:
    rows = session.connection().execute(
        select(MessageRow.kind, MessageRow.external_id, MessageRow.id, MessageRow.thread_id).where(
            MessageRow.source_id == source_id, MessageRow.external_id.in_(_ids(keys))
        )
    )
    return {(kind, external_id): Location(*ids) for kind, external_id, *ids in rows}


def orphans_of(session: Session, source_id: int, keys: Collection[Key]) -> list[Orphan]:
    """The stored replies that have been waiting for these parents."""
    rows = session.connection().execute(
        select(*(getattr(MessageRow, name) for name in Orphan._fields)).where(
            MessageRow.source_id == source_id,
            MessageRow.parent_id.is_(None),
            MessageRow.parent_external_id.is_not(None),
            MessageRow.parent_external_id.in_(_ids(keys)),
        )
    )
    return [Orphan(*row) for row in rows if (row.parent_kind, row.parent_external_id) in keys]


def person_ids(session: Session, source_id: int, names: Collection[str]) -> dict[str | None, int]:
    rows = session.connection().execute(
        select(PersonRow.name, PersonRow.id).where(
            PersonRow.source_id == source_id, PersonRow.name.in_(_listed(names))
        )
    )
    return dict(iter(rows))


def thread_ids(session: Session, source_id: int, external_ids: Collection[str]) -> dict[str, int]:
    rows = session.connection().execute(
        select(ThreadRow.external_id, ThreadRow.id).where(
            ThreadRow.source_id == source_id, ThreadRow.external_id.in_(_listed(external_ids))
        )
    )
    return dict(iter(rows))


def early_deletions(
    session: Session, source_id: int, keys: Collection[Key]
) -> dict[Key, datetime | None]:
    rows = session.connection().execute(
        select(
            EarlyDeletionRow.kind, EarlyDeletionRow.external_id, EarlyDeletionRow.deleted_at
        ).where(
            EarlyDeletionRow.source_id == source_id, EarlyDeletionRow.external_id.in_(_ids(keys))
        )
    )
    return {(kind, external_id): deleted_at for kind, external_id, deleted_at in rows}


def rename(session: Session, person_id: int, name: str | None) -> None:
    session.execute(update(PersonRow).where(PersonRow.id == person_id).values(name=name))


def merge(session: Session, old_id: int, new_id: int) -> None:
    """Pass on what is kept about someone whose messages have all gone to another name."""
    for name in former_names(session, old_id):
        keep_former_name(session, new_id, name)
    session.execute(delete(FormerNameRow).where(FormerNameRow.person_id == old_id))
    if session.get(WatchRow, new_id):
        session.execute(delete(WatchRow).where(WatchRow.person_id == old_id))
    session.merge(MergedPersonRow(former_id=old_id, person_id=new_id))
    for table in (NoteRow, WatchRow, OtherWordingRow, HoldExtensionRow, MergedPersonRow):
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


def _stored(
    session: Session, *conditions: ColumnElement[bool] | Mapped[bool]
) -> list[StoredMessage]:
    rows = session.connection().execute(_STORED.where(*conditions))
    return [StoredMessage(*row) for row in rows]


def _ids(keys: Collection[Key]) -> BindParameter[Any]:
    return _listed([external_id for _, external_id in keys])


def _listed(values: Collection[str]) -> BindParameter[Any]:
    """For IN. Given a plain list, SQLAlchemy inspects each value, which slows an import."""
    return bindparam(None, list(values), expanding=True)
