"""Queries behind the Overview page: response times, unanswered posts and spot checks."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import (
    ColumnElement,
    Subquery,
    and_,
    case,
    exists,
    func,
    insert,
    literal,
    or_,
    select,
    union_all,
)
from sqlalchemy.orm import Session, aliased

from db.reporting.definitions import counted_cases, opened_between, written_between
from db.tables.base import UTCDateTime
from db.tables.cases import CaseRow, Level, PastEpisodeRow
from db.tables.forum import WRITTEN_AT, MessageRow, PersonRow, TextRow, ThreadRow
from db.tables.reporting import FirstEpisodeRow, SpotCheckRow

_AS_SAMPLED = (
    MessageRow.has_text & (MessageRow.triage == "green") & MessageRow.triage_human.is_(None)
)


class ResponseTime(NamedTuple):
    level: int
    since: datetime
    first_claimed_at: datetime | None
    staff_reply_seconds: float | None


class PostText(NamedTuple):
    message_id: int
    thread_id: int
    triage: str | None
    community: str | None
    written_at: datetime
    title: str
    body: str


def count_messages(session: Session, start: datetime, end: datetime) -> int:
    return session.scalar(select(func.count()).where(written_between(start, end))) or 0


def count_cases(session: Session, start: datetime, end: datetime) -> dict[int, int]:
    """By the level at which they first opened."""
    cases = counted_cases(FirstEpisodeRow.level, func.count()).where(opened_between(start, end))
    return dict(iter(session.execute(cases.group_by(FirstEpisodeRow.level))))


def level_totals(
    session: Session, since: datetime, now: datetime, left_out: Collection[str]
) -> dict[int, tuple[int, int, int]]:
    """By level: the openings, and of those the answered and the late."""
    episode = _episodes(since, left_out).c
    late = and_(
        or_(
            episode.closed_at > episode.deadline,
            and_(episode.closed_at.is_(None), episode.deadline <= now),
        ),
        or_(
            episode.level != Level.AMBER, ~episode.answered
        ),  # a helpful reply meets amber's deadline
    )
    rows = session.execute(
        select(
            episode.level,
            func.count(),
            func.count(case((episode.answered, 1))),
            func.count(case((late, 1))),
        ).group_by(episode.level)
    )
    return {level: (cases, answered, overdue) for level, cases, answered, overdue in rows}


def response_times(
    session: Session, since: datetime, left_out: Collection[str]
) -> list[ResponseTime]:
    """Of the cases that were claimed or had a staff reply."""
    episode = _episodes(since, left_out).c
    rows = session.execute(
        select(
            episode.level, episode.since, episode.first_claimed_at, episode.staff_reply_seconds
        ).where(
            or_(episode.first_claimed_at.is_not(None), episode.staff_reply_seconds.is_not(None))
        )
    )
    return [ResponseTime(*row) for row in rows]


def count_unanswered(session: Session, since: datetime, bots: Collection[str], most: int) -> int:
    some = select(ThreadRow.id).where(_is_unanswered(since, bots)).limit(most).subquery()
    return session.scalar(select(func.count()).select_from(some)) or 0


def unanswered(
    session: Session, since: datetime, bots: Collection[str], label: str | None, limit: int
) -> list[int]:
    """The opening posts of unanswered threads that have this label, oldest first."""
    query = (
        select(ThreadRow.first_message_id)
        .where(_is_unanswered(since, bots), ThreadRow.triage == label)
        .order_by(ThreadRow.started_at, ThreadRow.id)
    )
    return [id_ for id_ in session.scalars(query.limit(limit)) if id_ is not None]


def posts(session: Session, message_ids: Sequence[int]) -> list[PostText]:
    """In the order given."""
    rows = session.execute(
        select(
            MessageRow.id,
            MessageRow.thread_id,
            MessageRow.triage,
            MessageRow.community,
            WRITTEN_AT,
            TextRow.title,
            TextRow.body,
        )
        .join(TextRow)
        .where(MessageRow.id.in_(message_ids))
    )
    return sorted(map(PostText._make, rows), key=lambda row: message_ids.index(row.message_id))


def add_to_sample(session: Session, message_ids: Collection[int], now: datetime) -> None:
    """Add those of the messages that are current and that only the model has called green."""
    green = select(MessageRow.id, literal(now, UTCDateTime)).where(
        MessageRow.id.in_(message_ids),
        MessageRow.may_open_case,
        _AS_SAMPLED,
    )
    session.execute(insert(SpotCheckRow).from_select(["message_id", "sampled_at"], green))


def unchecked(session: Session, since: datetime, limit: int) -> list[int]:
    """Newest first, since a miss that is found early can still be put right."""
    return list(
        session.scalars(
            select(SpotCheckRow.message_id)
            .join(MessageRow, MessageRow.id == SpotCheckRow.message_id)
            .where(
                SpotCheckRow.sampled_at >= since,
                SpotCheckRow.verdict.is_(None),
                _AS_SAMPLED,
            )
            .order_by(SpotCheckRow.sampled_at.desc(), SpotCheckRow.message_id.desc())
            .limit(limit)
        )
    )


def is_as_sampled(session: Session, message_id: int) -> bool:
    return bool(session.scalar(select(exists().where(MessageRow.id == message_id, _AS_SAMPLED))))


def verdict_counts(session: Session, since: datetime) -> dict[str | None, int]:
    rows = session.execute(
        select(SpotCheckRow.verdict, func.count())
        .where(SpotCheckRow.sampled_at >= since, SpotCheckRow.verdict.is_not(None))
        .group_by(SpotCheckRow.verdict)
    )
    return dict(rows.all())


def _episodes(since: datetime, left_out: Collection[str]) -> Subquery:
    return union_all(
        *(
            select(
                table.level,
                table.since,
                table.deadline,
                table.first_claimed_at,
                table.answered,
                table.staff_reply_seconds,
                table.closed_at,
            ).where(
                table.since >= since, or_(table.outcome.is_(None), table.outcome.not_in(left_out))
            )
            for table in (CaseRow, PastEpisodeRow)
        )
    ).subquery()


def _is_unanswered(since: datetime, bots: Collection[str]) -> ColumnElement[bool]:
    reply = aliased(MessageRow)
    # Scalar subqueries, not EXISTS, which PostgreSQL turns into a join with every message.
    writer = select(func.lower(PersonRow.name)).where(PersonRow.id == reply.person_id)
    answer = select(reply.id).where(
        reply.thread_id == ThreadRow.id,
        reply.person_id != ThreadRow.author_id,
        reply.has_text,
        func.coalesce(writer.scalar_subquery(), "").not_in([func.lower(bot) for bot in bots]),
    )
    opening = select(MessageRow.has_text).where(MessageRow.id == ThreadRow.first_message_id)
    return and_(
        ThreadRow.started_at >= since,
        ThreadRow.author_id.is_not(None),
        case((answer.limit(1).scalar_subquery().is_(None), opening.scalar_subquery()), else_=False),
    )
