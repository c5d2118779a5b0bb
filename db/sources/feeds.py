"""Finding feeds, tokens, and the messages that a live source looks at again."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import and_, delete, exists, func, select
from sqlalchemy.orm import Session

from db.ingest.lookup import Key, person_ids
from db.statements import insert_rows
from db.tables.cases import CaseRow, FlagRow, Level, State, at_least
from db.tables.forum import MessageRow, PersonRow, SourceRow, TextRow, ThreadRow
from db.tables.sources import FeedRow, IngestTokenRow, MemberIdRow, PolledRow, TokenKind

_AT_ONCE = 5_000  # ids in one statement


class FlaggedPost(NamedTuple):
    id: int
    external_id: str


class StoredPost(NamedTuple):
    external_id: str
    deleted: bool
    restorable: bool  # an erased one is deleted, but not restorable
    community: str | None
    created_at: datetime | None
    thread: str  # its id at the source
    title: str | None


class LinkedMember(NamedTuple):
    user_id: int  # at the source
    id: int
    name: str


class PolledId(NamedTuple):
    id: int  # rises as rows are read or change
    row_id: str  # in the forum's query


class Posting(NamedTuple):
    number: int  # from 1
    external_id: str
    arrived_at: datetime
    handled: bool


def source_names(session: Session) -> Sequence[str]:
    return session.scalars(select(SourceRow.name).order_by(SourceRow.name)).all()


def feeds(session: Session) -> Sequence[FeedRow]:
    return session.scalars(select(FeedRow).order_by(FeedRow.source)).all()


def feed_of(session: Session, source: str) -> FeedRow | None:
    return session.scalar(select(FeedRow).where(FeedRow.source == source))


def tokens(session: Session) -> Sequence[IngestTokenRow]:
    return session.scalars(select(IngestTokenRow).order_by(IngestTokenRow.id)).all()


def token_hashed(session: Session, token_hash: str, kind: TokenKind) -> IngestTokenRow | None:
    return session.scalar(select(IngestTokenRow).filter_by(token_hash=token_hash, kind=kind))


def flagged_in_open_cases(
    session: Session, source_id: int, *, urgent: bool, after: int, limit: int
) -> list[FlaggedPost]:
    """In the order of their ids."""
    flagged = (
        select(FlagRow.message_id)
        .join(CaseRow, CaseRow.id == FlagRow.case_id)
        .where(
            CaseRow.state.in_([State.OPEN, State.ANSWERED]),
            at_least(CaseRow.level, Level.RED) if urgent else ~at_least(CaseRow.level, Level.RED),
        )
    )
    rows = session.execute(
        select(MessageRow.id, MessageRow.external_id)
        .where(MessageRow.kind == "", MessageRow.has_text)
        .where(MessageRow.id.in_(flagged), MessageRow.id > after, MessageRow.source_id == source_id)
        .order_by(MessageRow.id)
        .limit(limit)
    )
    return list(map(FlaggedPost._make, rows))


def threads_without_opener(
    session: Session, source_id: int, external_ids: Collection[str]
) -> Sequence[str]:
    return session.scalars(
        select(ThreadRow.external_id).where(
            ThreadRow.source_id == source_id,
            ThreadRow.external_id.in_(external_ids),
            ThreadRow.author_id.is_(None),
        )
    ).all()


def messages_named(
    session: Session, source_id: int, kind: str, external_ids: Collection[str]
) -> dict[str, StoredPost]:
    query = (
        select(
            MessageRow.external_id,
            MessageRow.deleted,
            and_(MessageRow.deleted, MessageRow.forgotten_at.is_(None)).label("restorable"),
            MessageRow.community,
            MessageRow.created_at,
            ThreadRow.external_id.label("thread"),
            TextRow.title,
        )
        .join_from(MessageRow, ThreadRow, ThreadRow.id == MessageRow.thread_id)
        .outerjoin(TextRow)
        .where(MessageRow.source_id == source_id, MessageRow.kind == kind)
    )
    return {
        row.external_id: StoredPost._make(row)
        for ids in _in_parts(external_ids)
        for row in session.execute(query.where(MessageRow.external_id.in_(ids)))
    }


def ids_in_thread(session: Session, source_id: int, thread: str) -> Sequence[str]:
    return session.scalars(
        select(MessageRow.external_id)
        .join(ThreadRow, ThreadRow.id == MessageRow.thread_id)
        .where(ThreadRow.source_id == source_id, ThreadRow.external_id == thread)
        .where(MessageRow.kind == "")
    ).all()


def held_ids(session: Session, source_id: int, kind: str) -> Sequence[str]:
    return session.scalars(
        select(MessageRow.external_id).where(
            MessageRow.held_as.is_not(None),
            MessageRow.source_id == source_id,
            MessageRow.kind == kind,
            MessageRow.held,
            MessageRow.has_text,
        )
    ).all()


def members(session: Session, source_id: int, user_ids: Collection[int]) -> list[LinkedMember]:
    rows = session.execute(
        select(MemberIdRow.user_id, PersonRow.id, PersonRow.name)
        .join(PersonRow, PersonRow.id == MemberIdRow.person_id)
        .where(MemberIdRow.source_id == source_id, MemberIdRow.user_id.in_(user_ids))
        .where(PersonRow.name.is_not(None))
    )
    return list(map(LinkedMember._make, rows))


def link_members(session: Session, source_id: int, names: Mapping[int, str]) -> None:
    """`names` has the names of user ids. Those that have a person already keep them."""
    if not names:
        return
    new = names.keys() - {member.user_id for member in members(session, source_id, names)}
    people = person_ids(session, source_id, {names[user_id] for user_id in new}) if new else {}
    for user_id in new:
        if person_id := people.get(names[user_id]):
            session.merge(MemberIdRow(user_id=user_id, source_id=source_id, person_id=person_id))


def checksums(session: Session, feed_id: int, row_ids: Collection[str]) -> dict[str, int]:
    query = select(PolledRow.row_id, PolledRow.checksum).where(PolledRow.feed_id == feed_id)
    return {
        row_id: checksum
        for ids in _in_parts(row_ids)
        for row_id, checksum in session.execute(query.where(PolledRow.row_id.in_(ids)))
    }


def keep_checksums(session: Session, feed_id: int, new: Mapping[str, int]) -> None:
    """A row that has changed counts among the latest."""
    forget_polled_rows(session, feed_id, new)
    rows = [{"feed_id": feed_id, "row_id": id_, "checksum": each} for id_, each in new.items()]
    insert_rows(session, PolledRow, rows)


def forget_polled_rows(
    session: Session, feed_id: int, row_ids: Collection[str] | None = None
) -> None:
    every = delete(PolledRow).where(PolledRow.feed_id == feed_id)
    if row_ids is None:
        session.execute(every)
    for ids in _in_parts(row_ids or ()):
        session.execute(every.where(PolledRow.row_id.in_(ids)))


def polled_rows(session: Session, feed_id: int, before: int | None, limit: int) -> list[PolledId]:
    """The latest first."""
    query = select(PolledRow.id, PolledRow.row_id).where(PolledRow.feed_id == feed_id)
    if before is not None:
        query = query.where(PolledRow.id < before)
    rows = session.execute(query.order_by(PolledRow.id.desc()).limit(limit))
    return list(map(PolledId._make, rows))


def last_posting(session: Session, source_id: int, first: Key) -> Posting:
    """The later postings' ids are the first's, a hyphen and a number."""
    kind, external_id = first
    number, last_id = session.execute(
        select(func.count(), func.max(MessageRow.id)).where(
            MessageRow.external_id.between(external_id, f"{external_id}z"),
            MessageRow.source_id == source_id,
            MessageRow.kind == kind,
        )
    ).one()
    handled = exists().where(FlagRow.message_id == MessageRow.id, FlagRow.handled)
    last = select(MessageRow.external_id, MessageRow.arrived_at, handled)
    return Posting(number, *session.execute(last.where(MessageRow.id == last_id)).one())


def _in_parts(ids: Collection[str]) -> list[list[str]]:
    listed = list(ids)
    return [listed[start : start + _AT_ONCE] for start in range(0, len(listed), _AT_ONCE)]
