"""The queue and its sections, filtered, counted and paged in SQL, and the words that they show."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple, Protocol, cast

from sqlalchemy import (
    BindParameter,
    ColumnElement,
    Select,
    Subquery,
    Text,
    and_,
    bindparam,
    case,
    exists,
    func,
    or_,
    select,
    tuple_,
)
from sqlalchemy.orm import Session, aliased

from db.cases.rows import IS_OPEN, IS_OPEN_AND_URGENT
from db.tables.accounts import AccountRow
from db.tables.base import UTCDateTime
from db.tables.cases import CaseRow, FlagRow, Level, SkipRow, State, at_least
from db.tables.forum import WAS_ERASED, WRITTEN_AT, MessageRow, PersonRow, TextRow, ThreadRow
from db.tables.scoring import KIND_COLUMNS, ScoreRow

Condition = ColumnElement[bool]
Moment = datetime | BindParameter[datetime]
Position = tuple[int, datetime, int]  # of a case in its list: level, time and id

_RANKED = (CaseRow.level, CaseRow.rank_time, CaseRow.id)
_SOONEST_FOLLOW_UP = (CaseRow.follow_up_at, CaseRow.id)
IS_CRISIS = CaseRow.level == Level.CRISIS
_IS_AMBER = CaseRow.level == Level.AMBER
_ACTIVE = CaseRow.state == State.OPEN

_NEWEST_FIRST = ("closed", "answered")
# Sections that are worked through, in which a member has one row. The rest are lists of cases.
_BY_MEMBER = (None, "crisis", "red", "unread", "amber", "content", "waiting", "snoozed")

_Opening = aliased(TextRow)
_Same, _Theirs = aliased(CaseRow), aliased(CaseRow)
_IS_AHEAD = tuple_(*_RANKED) < tuple_(_Same.level, _Same.rank_time, _Same.id)
_WITH_ITSELF = select(CaseRow, CaseRow.rank_time).join(_Same, _Same.id == CaseRow.id)
_OPEN_CASES = select(func.count()).where(
    _Theirs.person_id == CaseRow.person_id, _Theirs.state.in_([State.OPEN, State.ANSWERED])
)
_SCORE = (
    *(ScoreRow.highlights, ScoreRow.reasons, ScoreRow.unread_reason, ScoreRow.child_cues),
    *(getattr(ScoreRow, name) for name in KIND_COLUMNS),
    *(MessageRow.triage_model, MessageRow.triage_human),
)
_Counted = aliased(FlagRow)
_FLAGS = select(func.count()).where(
    _Counted.case_id == CaseRow.id, _Counted.episode == CaseRow.episode
)
# Built once: every open queue runs it every second or two, and making it takes longer.
_LEAD_MESSAGES = (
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
        _FLAGS.where(_Counted.cause == bindparam("counted_cause"))
        .scalar_subquery()
        .label("flags_with_cause"),
        _OPEN_CASES.scalar_subquery().label("open_cases"),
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


class WordsAndScore(Protocol):
    """A message's words and score. Each is null if it has none."""

    title: str | None
    body: str | None
    highlights: list[tuple[str, int, int]] | None
    reasons: list[str] | None
    unread_reason: str | None
    child_cues: dict[str, Any] | None
    concerns: list[str] | None
    harms: list[str] | None
    marks: list[str] | None
    language: str | None
    triage_model: str | None
    triage_human: str | None


class LeadMessage(WordsAndScore, Protocol):
    """A case's gravest message, with the names and counts that its row in a list shows."""

    id: int  # the case's
    person: str | None
    erased: bool | None
    holder: str | None
    thread_title: str | None
    thread_body: str | None
    cause: str | None
    change: str | None
    flags: int
    flags_with_cause: int
    open_cases: int


class MessageOnCase(WordsAndScore, Protocol):
    FlagRow: FlagRow
    person_id: int
    name: str | None
    written_at: datetime
    url: str | None
    held: bool
    deleted: bool


class OpenCounts(NamedTuple):
    """Rows in each section that open cases can be in, and the overdue cases."""

    queue: int
    crisis: int
    red: int
    unread: int
    amber: int
    content: int
    waiting: int
    snoozed: int
    overdue: int


def in_section(section: str | None, now: datetime) -> Condition:
    """`None` is the queue: all four levels, and any content whose wait is over."""
    match section:
        case "follow_up":
            return CaseRow.follow_up_at <= now
        case "upcoming":
            return CaseRow.follow_up_at > now
        case "answered":
            return CaseRow.state == State.ANSWERED
        case "closed":
            return and_(CaseRow.closed_at.is_not(None), CaseRow.merged_into.is_(None))
        case _:
            return and_(_ACTIVE, _among_open(section, now))


def in_communities(communities: Collection[str]) -> list[Condition]:
    return [CaseRow.community.in_(communities)] if communities else []


def about(concerns: Collection[str]) -> list[Condition]:
    """Any of these."""
    stored = CaseRow.concerns.cast(Text)
    found = [stored.contains(f'"{concern}"', autoescape=True) for concern in concerns]
    return [or_(*found)] if found else []


def of_other_members(case_ids: Collection[int]) -> Condition:
    """Other than those whose cases these are."""
    return CaseRow.person_id.not_in(select(_Theirs.person_id).where(_Theirs.id.in_(case_ids)))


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


def first(session: Session, section: str | None, conditions: Sequence[Condition]) -> CaseRow | None:
    return session.scalar(select(CaseRow).where(*conditions).order_by(*_order(section)).limit(1))


def page(
    session: Session,
    section: str | None,
    conditions: Sequence[Condition],
    after: Position | None,
    limit: int,
) -> list[tuple[CaseRow, Position]]:
    columns = _sorted_by(section)
    if section in _BY_MEMBER:
        query = _WITH_ITSELF.where(~_has_a_case_ahead(conditions))
    else:
        query = select(CaseRow, columns[-2])
    query = query.where(*conditions).order_by(*_order(section)).limit(limit)
    if after:
        here, last = tuple_(*columns), after[-len(columns) :]
        query = query.where(here < last if section in _NEWEST_FIRST else here > last)
    return [(row, (row.level, time, row.id)) for row, time in session.execute(query)]


def count_open(session: Session, conditions: Sequence[Condition], now: datetime) -> OpenCounts:
    query = _counting().where(*conditions) if conditions else _counting()
    return OpenCounts(*session.execute(query, {"now": now}).one())


def ranks(now: datetime) -> Subquery:
    """Each open case's `id`, and the `rank` of its row. What is set aside follows the queue."""
    sections = (None, "content", "waiting")
    part = case(
        *((in_section(name, now), n) for n, name in enumerate(sections)), else_=len(sections)
    )
    place = func.row_number().over(order_by=(part, *_RANKED)).label("place")
    cases = (
        select(CaseRow.id, CaseRow.person_id, part.label("part"), place).where(_ACTIVE).subquery().c
    )
    row = func.min(cases.place).over(partition_by=(cases.part, cases.person_id)).label("row")
    rows = select(cases.id, row).subquery().c
    return select(rows.id, func.dense_rank().over(order_by=rows.row).label("rank")).subquery()


def count_up_to(session: Session, conditions: Sequence[Condition], most: int) -> int:
    some = select(CaseRow.id).where(*conditions).limit(most).subquery()
    return session.scalar(select(func.count()).select_from(some)) or 0


def amber_answered(
    session: Session, conditions: Sequence[Condition], since: datetime, most: int
) -> tuple[int, int]:
    """How many of the latest amber cases have a helpful reply, and of how many."""
    latest = (
        select(CaseRow.answered)
        .where(CaseRow.since >= since, _IS_AMBER, ~CaseRow.to_check, *conditions)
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
    return session.scalars(query.order_by(*_RANKED).limit(limit)).all()


def cases_in_thread(session: Session, thread_id: int, limit: int) -> Sequence[CaseRow]:
    query = select(CaseRow).where(CaseRow.thread_id == thread_id, CaseRow.episode > 0)
    order = (CaseRow.state == State.CLOSED, *_RANKED)
    return session.scalars(query.order_by(*order).limit(limit)).all()


def lead_messages(
    session: Session, case_ids: Collection[int], counted_cause: str
) -> dict[int, LeadMessage]:
    """By case id, in one query however many there are."""
    wanted = {"cases": list(case_ids), "counted_cause": counted_cause}
    rows = cast("Iterable[LeadMessage]", session.connection().execute(_LEAD_MESSAGES, wanted))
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
                at_least(CaseRow.level, Level.RED),
                or_(CaseRow.outcome.is_(None), CaseRow.outcome.not_in(mistaken)),
            )
            .group_by(CaseRow.thread_id)
            .having(func.count() >= people)
        )
    )


def flagged_messages(session: Session, case_id: int) -> Sequence[MessageOnCase]:
    rows = session.execute(
        select(
            FlagRow,
            MessageRow.person_id,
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
    )
    return cast("Sequence[MessageOnCase]", rows.all())


@cache  # building it takes as long as running it
def _counting() -> Select[*tuple[Any, ...]]:
    now = bindparam("now", type_=UTCDateTime)
    members = func.count(CaseRow.person_id.distinct())
    by_section = (members.filter(_among_open(section, now)) for section in _BY_MEMBER)
    return select(*by_section, func.count().filter(CaseRow.deadline <= now)).where(_ACTIVE)


def _among_open(section: str | None, now: Moment) -> Condition:
    match section:
        case None:
            return and_(_awake(now), ~_is_held_back(now))
        case "content":
            return and_(_IS_AMBER, CaseRow.to_check, _awake(now))
        case "waiting":
            return and_(_is_held_back(now), ~CaseRow.to_check, _awake(now))
        case "snoozed":
            return CaseRow.snoozed_until > now
        case _:
            is_at_level = CaseRow.level == Level.of(section)
            return and_(is_at_level, ~CaseRow.to_check, _among_open(None, now))


def _sorted_by(section: str | None) -> tuple[Any, ...]:
    return {
        "closed": (CaseRow.closed_at, CaseRow.id),
        "follow_up": _SOONEST_FOLLOW_UP,
        "upcoming": _SOONEST_FOLLOW_UP,
    }.get(section or "", _RANKED)


def _order(section: str | None) -> list[Any]:
    return [each.desc() if section in _NEWEST_FIRST else each for each in _sorted_by(section)]


def _has_a_case_ahead(conditions: Sequence[Condition]) -> Condition:
    """For `_WITH_ITSELF`: `conditions` name the table, so in here the outer case is `_Same`."""
    # As a CASE, so that it cannot draw the planner away from the index by person.
    is_listed = case((and_(_IS_AHEAD, *conditions), True), else_=False)
    theirs = select(CaseRow.id).where(CaseRow.person_id == _Same.person_id, _ACTIVE, is_listed)
    return theirs.limit(1).correlate(_Same).scalar_subquery().is_not(None)


def _awake(now: Moment) -> Condition:
    return or_(CaseRow.snoozed_until.is_(None), CaseRow.snoozed_until <= now)


def _is_held_back(now: Moment) -> Condition:
    """It awaits replies or a check, and has not entered the queue yet."""
    return and_(_IS_AMBER, CaseRow.queued_at > now)
