"""Finding what an import already holds, by the source's own ids and names."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Row, select
from sqlalchemy.orm import Session

from db.forum.tables import (
    EarlierTextRow,
    EarlyDeletionRow,
    MessageRow,
    PersonRow,
    SourceRow,
    TextRow,
    ThreadRow,
)

Key = tuple[str, str]  # a message's kind and its id at the source
AnyRow = Row[*tuple[Any, ...]]


def ensure_source(session: Session, name: str) -> int:
    source = session.scalar(select(SourceRow).where(SourceRow.name == name))
    if source is None:
        source = SourceRow(name=name)
        session.add(source)
        session.flush()
    return source.id


def stored_copies(session: Session, source_id: int, keys: Collection[Key]) -> dict[Key, AnyRow]:
    rows = session.connection().execute(
        select(
            MessageRow.id,
            MessageRow.kind,
            MessageRow.external_id,
            MessageRow.thread_id,
            MessageRow.created_at,
            MessageRow.edited_at,
            MessageRow.deleted,
            MessageRow.held,
            MessageRow.has_text,
            MessageRow.revision,
            MessageRow.may_open_case,
            MessageRow.community,
            MessageRow.parent_external_id,
            MessageRow.thread_given,
            ThreadRow.external_id.label("thread"),
            PersonRow.name.label("author"),
            TextRow.title,
            TextRow.body,
        )
        .select_from(MessageRow)
        .join(PersonRow, PersonRow.id == MessageRow.person_id)
        .join(ThreadRow, ThreadRow.id == MessageRow.thread_id)
        .outerjoin(TextRow, TextRow.message_id == MessageRow.id)
        .where(MessageRow.source_id == source_id, MessageRow.external_id.in_(_ids(keys)))
    )
    return {(row.kind, row.external_id): row for row in rows}


def locate_messages(
    session: Session, source_id: int, keys: Collection[Key]
) -> dict[Key, tuple[int, int]]:
    """Each known message's id and its thread's."""
    rows = session.connection().execute(
        select(MessageRow.kind, MessageRow.external_id, MessageRow.id, MessageRow.thread_id).where(
            MessageRow.source_id == source_id, MessageRow.external_id.in_(_ids(keys))
        )
    )
    return {(kind, external_id): (id_, thread_id) for kind, external_id, id_, thread_id in rows}


def orphans_of(session: Session, source_id: int, keys: Collection[Key]) -> Sequence[AnyRow]:
    """The stored replies that have been waiting for these parents."""
    rows = session.connection().execute(
        select(
            MessageRow.id,
            MessageRow.thread_id,
            MessageRow.thread_given,
            MessageRow.parent_kind,
            MessageRow.parent_external_id,
        ).where(
            MessageRow.source_id == source_id,
            MessageRow.parent_id.is_(None),
            MessageRow.parent_external_id.is_not(None),
            MessageRow.parent_external_id.in_(_ids(keys)),
        )
    )
    return [row for row in rows if (row.parent_kind, row.parent_external_id) in keys]


def person_ids(session: Session, source_id: int, names: Collection[str]) -> dict[str | None, int]:
    rows = session.connection().execute(
        select(PersonRow.name, PersonRow.id).where(
            PersonRow.source_id == source_id, PersonRow.name.in_(names)
        )
    )
    return dict(iter(rows))


def thread_ids(session: Session, source_id: int, external_ids: Collection[str]) -> dict[str, int]:
    rows = session.connection().execute(
        select(ThreadRow.external_id, ThreadRow.id).where(
            ThreadRow.source_id == source_id, ThreadRow.external_id.in_(external_ids)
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


def was_earlier_text(session: Session, message_id: int, digest: bytes) -> bool:
    return session.get(EarlierTextRow, (message_id, digest)) is not None


def _ids(keys: Collection[Key]) -> list[str]:
    return [external_id for _, external_id in keys]
