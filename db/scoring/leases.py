"""Taking work from the queue for a while, and giving it back."""

from collections.abc import Collection, Sequence
from datetime import datetime

from sqlalchemy import and_, or_, select, update
from sqlalchemy.orm import Session

from db.forum.lookup import AnyRow
from db.forum.tables import MessageRow, TextRow, ThreadRow
from db.scoring.tables import ReadingRow, WorkRow


def free_work(
    session: Session, scorer: str, last_lane: int, limit: int, now: datetime
) -> Sequence[AnyRow]:
    """The ids and attempts of the first messages that nobody holds, up to `last_lane`."""
    free = or_(
        WorkRow.leased_by.is_(None), and_(WorkRow.leased_by != scorer, WorkRow.leased_until < now)
    )
    query = (
        select(WorkRow.message_id, WorkRow.attempts)
        .where(WorkRow.lane <= int(last_lane), free)
        .order_by(WorkRow.lane, WorkRow.rank, WorkRow.written_at, WorkRow.message_id)
        .limit(limit)
    )
    return session.connection().execute(query).all()


def lease(
    session: Session, scorer: str, message_ids: Collection[int], until: datetime, fingerprint: str
) -> Sequence[AnyRow]:
    """Hold the messages, and return what scoring them needs."""
    these = WorkRow.message_id.in_(message_ids)
    connection = session.connection()
    connection.execute(
        update(WorkRow)
        .where(these)
        .values(leased_by=scorer, leased_until=until, attempts=WorkRow.attempts + 1)
    )
    return connection.execute(
        select(
            WorkRow.message_id,
            WorkRow.lane,
            WorkRow.attempts,
            MessageRow.thread_id,
            MessageRow.position,
            MessageRow.revision,
            TextRow.title,
            TextRow.body,
            ReadingRow.message_id.is_not(None).label("is_read"),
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
    ).all()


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
    """Give back messages whose reader died. Their attempts count, as one may be the cause."""
    session.connection().execute(
        update(WorkRow)
        .where(WorkRow.message_id.in_(message_ids), WorkRow.leased_by == scorer)
        .values(leased_by=None, leased_until=None)
    )


def still_waiting(session: Session, message_ids: Collection[int]) -> dict[int, AnyRow]:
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
    return {row.message_id: row for row in rows}
