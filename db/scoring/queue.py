"""The queue of messages to score. Scorers lease from it, so a killed one loses nothing."""

from collections.abc import Collection, Mapping
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import (
    BindParameter,
    Integer,
    Select,
    and_,
    bindparam,
    delete,
    func,
    literal,
    or_,
    select,
    tuple_,
    update,
)
from sqlalchemy.orm import Session

from db.statements import Insert, upsert
from db.tables.base import UTCDateTime
from db.tables.forum import WRITTEN_AT, MessageRow, TextRow, ThreadRow
from db.tables.scoring import Lane, ReadingRow, WorkRow


class Priority(NamedTuple):
    """The lowest goes first."""

    lane: int
    rank: int


class FreeWork(NamedTuple):
    message_id: int
    attempts: int


class LeasedWork(NamedTuple):
    message_id: int
    lane: int
    attempts: int
    thread_id: int
    position: int
    revision: int
    title: str
    body: str
    is_read: bool  # whether this encoder has read its present words
    read_in: bytes | None  # that reading's context


class WaitingWork(NamedTuple):
    message_id: int
    lane: int
    rank: int
    revision: int
    thread_id: int
    thread_version: int


def enqueue(session: Session, priorities: Mapping[int, Priority], now: datetime) -> None:
    """Queue messages by id. One that is waiting already can only move forward."""
    if priorities:
        message = select(MessageRow.id).where(MessageRow.id == bindparam("message"))
        lane, rank = (bindparam(name, type_=Integer) for name in ("to_lane", "to_rank"))
        session.connection().execute(
            _enqueueing(session, message, lane, rank, now),
            [
                {"message": message_id, "to_lane": int(priority.lane), "to_rank": priority.rank}
                for message_id, priority in priorities.items()
            ],
        )


def enqueue_selected(
    session: Session, message_ids: Select[int], priority: Priority, now: datetime
) -> None:
    """Queue those of `message_ids`, a query on messages, that have text."""
    lane, rank = literal(int(priority.lane)), literal(priority.rank)
    session.connection().execute(_enqueueing(session, message_ids, lane, rank, now))


def enqueue_later(
    session: Session, thread_id: int, position: int, priority: Priority, now: datetime
) -> None:
    """Queue a thread's messages from `position` on, because their context has changed."""
    later = select(MessageRow.id).where(
        MessageRow.thread_id == thread_id, MessageRow.position >= position
    )
    enqueue_selected(session, later, priority, now)


def hasten_threads(session: Session, thread_ids: Collection[int]) -> None:
    """Move whatever waits in these threads to the front of its lane."""
    in_threads = select(MessageRow.id).where(MessageRow.thread_id.in_(thread_ids))
    session.connection().execute(
        update(WorkRow)
        .where(WorkRow.message_id.in_(in_threads), WorkRow.lane != int(Lane.LIVE))
        .where(WorkRow.rank != 0)
        .values(rank=0)
    )


def finish(session: Session, message_ids: Collection[int]) -> None:
    session.connection().execute(delete(WorkRow).where(WorkRow.message_id.in_(message_ids)))


def count_waiting(
    session: Session, *, last_lane: int = Lane.RESCORE, cap: int | None = None
) -> int:
    waiting = select(WorkRow.message_id).where(WorkRow.lane <= int(last_lane)).limit(cap)
    return session.scalars(select(func.count()).select_from(waiting.subquery())).one()


def oldest_live(session: Session) -> datetime | None:
    """When the live message that has waited longest was queued."""
    live = WorkRow.lane == int(Lane.LIVE)
    return session.scalar(select(func.min(WorkRow.queued_at)).where(live))


def free_work(
    session: Session, scorer: str, last_lane: int, limit: int, now: datetime
) -> list[FreeWork]:
    """The first messages that nobody holds, up to `last_lane`."""
    free = or_(
        WorkRow.leased_by.is_(None), and_(WorkRow.leased_by != scorer, WorkRow.leased_until < now)
    )
    query = (
        select(WorkRow.message_id, WorkRow.attempts)
        .where(WorkRow.lane <= int(last_lane), free)
        .order_by(WorkRow.lane, WorkRow.rank, WorkRow.written_at, WorkRow.message_id)
        .limit(limit)
    )
    return list(map(FreeWork._make, session.connection().execute(query)))


def lease(
    session: Session, scorer: str, message_ids: Collection[int], until: datetime, fingerprint: str
) -> list[LeasedWork]:
    """Hold the messages, and return what scoring them needs."""
    these = WorkRow.message_id.in_(message_ids)
    connection = session.connection()
    connection.execute(
        update(WorkRow)
        .where(these)
        .values(leased_by=scorer, leased_until=until, attempts=WorkRow.attempts + 1)
    )
    rows = connection.execute(
        select(
            WorkRow.message_id,
            WorkRow.lane,
            WorkRow.attempts,
            MessageRow.thread_id,
            MessageRow.position,
            MessageRow.revision,
            TextRow.title,
            TextRow.body,
            ReadingRow.message_id.is_not(None),
            ReadingRow.context,
        )
        .join(MessageRow, MessageRow.id == WorkRow.message_id)
        .join(TextRow, TextRow.message_id == WorkRow.message_id)
        .outerjoin(
            ReadingRow,
            and_(
                ReadingRow.message_id == WorkRow.message_id, ReadingRow.fingerprint == fingerprint
            ),
        )
        .where(these)
        .order_by(WorkRow.lane, WorkRow.rank, MessageRow.thread_id, MessageRow.position)
    )
    return list(map(LeasedWork._make, rows))


def renew(session: Session, scorer: str, message_ids: Collection[int], until: datetime) -> None:
    session.connection().execute(
        update(WorkRow)
        .where(WorkRow.message_id.in_(message_ids), WorkRow.leased_by == scorer)
        .values(leased_until=until)
    )


def release(session: Session, message_ids: Collection[int]) -> None:
    """Give messages back unfinished. They did no harm, so their attempts do not count."""
    session.connection().execute(
        update(WorkRow)
        .where(WorkRow.message_id.in_(message_ids))
        .values(leased_by=None, leased_until=None, attempts=0)
    )


def forfeit(session: Session, scorer: str, message_ids: Collection[int]) -> None:
    """Give back messages whose worker died. Their attempts count, as one may be the cause."""
    session.connection().execute(
        update(WorkRow)
        .where(WorkRow.message_id.in_(message_ids), WorkRow.leased_by == scorer)
        .values(leased_by=None, leased_until=None)
    )


def still_waiting(session: Session, message_ids: Collection[int]) -> dict[int, WaitingWork]:
    """The present state of those messages that are still in the queue."""
    rows = session.connection().execute(
        select(
            WorkRow.message_id,
            WorkRow.lane,
            WorkRow.rank,
            MessageRow.revision,
            MessageRow.thread_id,
            ThreadRow.version,
        )
        .join(MessageRow, MessageRow.id == WorkRow.message_id)
        .join(ThreadRow)
        .where(WorkRow.message_id.in_(message_ids))
    )
    return {row.message_id: WaitingWork(*row) for row in rows}


def _enqueueing(
    session: Session,
    message_ids: Select[int],
    lane: BindParameter[int],
    rank: BindParameter[int],
    now: datetime,
) -> Insert:
    rows = message_ids.where(MessageRow.has_text).add_columns(
        lane, rank, WRITTEN_AT, literal(now, UTCDateTime), literal(0)
    )
    columns = ["message_id", "lane", "rank", "written_at", "queued_at", "attempts"]
    insert = upsert(session, WorkRow).from_select(columns, rows)
    new = insert.excluded
    return insert.on_conflict_do_update(
        index_elements=["message_id"],
        set_={"lane": new.lane, "rank": new.rank, "queued_at": new.queued_at},
        where=tuple_(new.lane, new.rank) < tuple_(WorkRow.lane, WorkRow.rank),
    )
