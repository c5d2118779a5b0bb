"""The queue and its sections, filtered, counted and paged in SQL.

The words and names that go with a page of cases: a few queries, however many rows.
"""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Row, and_, bindparam, case, exists, func, or_, select, tuple_
from sqlalchemy.orm import Session, aliased

from db.cases.rows import IS_OPEN, IS_OPEN_AND_URGENT
from db.tables.accounts import AccountRow
from db.tables.cases import CaseRow, Cause, FlagRow, Level, SkipRow, State
from db.tables.forum import (
    WAS_ERASED,
    WRITTEN_AT,
    MessageRow,
    PersonRow,
    TextRow,
    ThreadRow,
)
from db.tables.scoring import KIND_COLUMNS, ScoreRow

Condition = ColumnElement[bool]
Position = tuple[int, datetime, int]  # of a case in its list: level, time and id

_RANKED = (CaseRow.level, CaseRow.rank_time, CaseRow.id)
_SOONEST_FOLLOW_UP = (CaseRow.follow_up_at, CaseRow.id)
IS_CRISIS = CaseRow.level == Level.CRISIS
_ACTIVE = CaseRow.state == State.OPEN


def _awake(now: datetime) -> Condition:
    return or_(CaseRow.snoozed_until.is_(None), CaseRow.snoozed_until <= now)


def _waits(now: datetime) -> Condition:
    return and_(CaseRow.level == Level.AMBER, CaseRow.queued_at > now)


def in_section(section: str | None, now: datetime) -> Condition:
    """`None` is the queue: all four levels."""
    queued = and_(_ACTIVE, _awake(now), ~_waits(now))
    match section:
        case None:
            return queued
        case "follow_up":
            return CaseRow.follow_up_at <= now
        case "upcoming":
            return CaseRow.follow_up_at > now
        case "watching":
            return and_(_ACTIVE, _awake(now), _waits(now))
        case "answered":
            return CaseRow.state == State.ANSWERED
        case "snoozed":
            return and_(_ACTIVE, CaseRow.snoozed_until > now)
        case "closed":
            return and_(CaseRow.closed_at.is_not(None), CaseRow.merged_into.is_(None))
        case _:
            return and_(queued, CaseRow.level == Level[section.upper()])


def in_communities(communities: Collection[str]) -> list[Condition]:
    return [CaseRow.community.in_(communities)] if communities else []


def held_by(account_id: int | None, now: datetime) -> Condition:
    return and_(CaseRow.claimed_until > now, CaseRow.holder_id == account_id)


def unclaimed(now: datetime) -> Condition:
    return or_(CaseRow.claimed_until.is_(None), CaseRow.claimed_until <= now)


def overdue(now: datetime) -> Condition:
    return and_(_ACTIVE, CaseRow.deadline <= now)


def on_offer(account_id: int | None, leaving: int | None, now: datetime) -> Condition:
    """Not the case being left, not held by another, and not skipped as it stands."""
    skipped = exists().where(
        SkipRow.case_id == CaseRow.id,
        SkipRow.account_id == account_id,
        SkipRow.version == CaseRow.version,
        SkipRow.until > now,
    )
    return and_(or_(unclaimed(now), held_by(account_id, now)), ~skipped, CaseRow.id != leaving)


def page(
    session: Session,
    section: str | None,
    conditions: Sequence[Condition],
    after: Position | None,
    limit: int,
) -> list[tuple[CaseRow, Position]]:
    columns: tuple[Any, ...] = {
        "closed": (CaseRow.closed_at, CaseRow.id),
        "follow_up": _SOONEST_FOLLOW_UP,
        "upcoming": _SOONEST_FOLLOW_UP,
    }.get(section or "", _RANKED)
    newest_first = section in ("closed", "answered")
    query = select(CaseRow, columns[-2]).where(*conditions).limit(limit)
    query = query.order_by(*(column.desc() if newest_first else column for column in columns))
    if after:
        here, last = tuple_(*columns), after[-len(columns) :]
        query = query.where(here < last if newest_first else here > last)
    return [(row, (row.level, time, row.id)) for row, time in session.execute(query)]


def count_active(
    session: Session, conditions: Sequence[Condition], now: datetime
) -> list[tuple[int, int, int, int, int]]:
    """For each level: the open cases, and of those the snoozed, watched and overdue."""

    def among(condition: Condition) -> Any:
        return func.count(case((condition, 1)))

    rows = session.execute(
        select(
            CaseRow.level,
            func.count(),
            among(CaseRow.snoozed_until > now),
            among(and_(_waits(now), _awake(now))),
            among(CaseRow.deadline <= now),
        )
        .where(_ACTIVE, *conditions)
        .group_by(CaseRow.level)
    )
    return [(level, total, snoozed, watched, late) for level, total, snoozed, watched, late in rows]


def count_up_to(session: Session, conditions: Sequence[Condition], most: int) -> int:
    some = select(CaseRow.id).where(*conditions).limit(most).subquery()
    return session.scalar(select(func.count()).select_from(some)) or 0


def amber_answered(
    session: Session, conditions: Sequence[Condition], since: datetime, most: int
) -> tuple[int, int]:
    """How many of the latest amber cases have a helpful reply, and of how many."""
    latest = (
        select(CaseRow.answered)
        .where(CaseRow.since >= since, CaseRow.level == Level.AMBER, *conditions)
        .order_by(CaseRow.since.desc())
        .limit(most)
        .subquery()
    )
    counts = select(func.count(case((latest.c.answered, 1))), func.count()).select_from(latest)
    answered, total = session.execute(counts).one()
    return answered, total


def urgent_cases(session: Session, limit: int) -> Sequence[CaseRow]:
    """Open at red or crisis, snoozed or not."""
    query = select(CaseRow).where(IS_OPEN_AND_URGENT).order_by(*_RANKED)
    return session.scalars(query.limit(limit)).all()


def follow_ups(session: Session, limit: int) -> Sequence[CaseRow]:
    query = select(CaseRow).where(CaseRow.follow_up_at.is_not(None))
    return session.scalars(query.order_by(*_SOONEST_FOLLOW_UP).limit(limit)).all()


def open_cases_of(session: Session, person_id: int, limit: int) -> Sequence[CaseRow]:
    query = select(CaseRow).where(CaseRow.person_id == person_id, IS_OPEN)
    return session.scalars(query.order_by(CaseRow.level, CaseRow.id.desc()).limit(limit)).all()


def cases_in_thread(session: Session, thread_id: int, limit: int) -> Sequence[CaseRow]:
    query = select(CaseRow).where(CaseRow.thread_id == thread_id, CaseRow.episode > 0)
    order = (CaseRow.state == State.CLOSED, *_RANKED)
    return session.scalars(query.order_by(*order).limit(limit)).all()


AnyRow = Row[*tuple[Any, ...]]
_Opening = aliased(TextRow)
_SCORE = (
    *(ScoreRow.highlights, ScoreRow.reasons, ScoreRow.unread_reason),
    *(getattr(ScoreRow, name) for name in KIND_COLUMNS),
    *(MessageRow.triage_model, MessageRow.triage_human),
)
_Counted = aliased(FlagRow)
_FLAGS = select(func.count()).where(
    _Counted.case_id == CaseRow.id, _Counted.episode == CaseRow.episode
)
# Built once: every open queue runs it every second or two, and making it takes longer.
_HEADLINES = (
    select(
        CaseRow.id,
        PersonRow.name.label("person"),
        WAS_ERASED,
        AccountRow.name.label("holder"),
        _Opening.title.label("thread_title"),
        case((_Opening.title == "", _Opening.body)).label("thread_body"),
        TextRow.title,
        TextRow.body,
        MessageRow.deleted,
        FlagRow.cause,
        FlagRow.change,
        *_SCORE,
        _FLAGS.scalar_subquery().label("flags"),
        _FLAGS.where(_Counted.cause == Cause.HARMED).scalar_subquery().label("harmed"),
    )
    .select_from(CaseRow)
    .join(PersonRow, PersonRow.id == CaseRow.person_id)
    .join(ThreadRow, ThreadRow.id == CaseRow.thread_id)
    .join(MessageRow, MessageRow.id == CaseRow.message_id)
    .outerjoin(AccountRow, AccountRow.id == CaseRow.holder_id)
    .outerjoin(_Opening, _Opening.message_id == ThreadRow.first_message_id)
    .outerjoin(TextRow, TextRow.message_id == CaseRow.message_id)
    .outerjoin(ScoreRow, ScoreRow.message_id == CaseRow.message_id)
    .outerjoin(
        FlagRow, and_(FlagRow.case_id == CaseRow.id, FlagRow.message_id == CaseRow.message_id)
    )
    .where(CaseRow.id.in_(bindparam("cases", expanding=True)))
)


def headlines(session: Session, case_ids: Collection[int]) -> dict[int, AnyRow]:
    """By case: its person, holder and thread title, and its lead message."""
    rows = session.connection().execute(_HEADLINES, {"cases": list(case_ids)})
    return {row.id: row for row in rows}


def crowded_threads(
    session: Session, thread_ids: Collection[int | None], people: int, mistaken: Collection[str]
) -> set[int | None]:
    """Threads in which that many people have been red or above, leaving out `mistaken` outcomes."""
    return set(
        session.scalars(
            select(CaseRow.thread_id)
            .where(
                CaseRow.thread_id.in_(thread_ids),
                CaseRow.level <= Level.RED,
                or_(CaseRow.outcome.is_(None), CaseRow.outcome.not_in(mistaken)),
            )
            .group_by(CaseRow.thread_id)
            .having(func.count() >= people)
        )
    )


def flagged_messages(session: Session, case_id: int) -> Sequence[AnyRow]:
    return session.execute(
        select(
            FlagRow,
            PersonRow.name,
            TextRow.title,
            TextRow.body,
            WRITTEN_AT.label("written_at"),
            MessageRow.url,
            MessageRow.held,
            MessageRow.deleted,
            *_SCORE,
        )
        .select_from(FlagRow)
        .join(MessageRow, MessageRow.id == FlagRow.message_id)
        .join(PersonRow, PersonRow.id == MessageRow.person_id)
        .outerjoin(TextRow, TextRow.message_id == FlagRow.message_id)
        .outerjoin(ScoreRow, ScoreRow.message_id == FlagRow.message_id)
        .where(FlagRow.case_id == case_id)
        .order_by(MessageRow.position)
    ).all()
