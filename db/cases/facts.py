"""What the rules for cases need to know about messages, a batch at a time."""

from collections.abc import Collection
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import (
    BindParameter,
    ColumnElement,
    Select,
    and_,
    bindparam,
    exists,
    func,
    or_,
    select,
    union_all,
)
from sqlalchemy.orm import Session, aliased

from db.ingest.thread_order import LAST_SCORED
from db.scoring.helpfulness import REPLY
from db.tables.cases import CaseRow, DecisionRow, FlagRow, Level, State, WatchRow, at_least
from db.tables.forum import WAS_ERASED, MessageRow, PersonRow, ThreadRow
from db.tables.scoring import ScoreRow

_Parent = aliased(MessageRow)
_Other = aliased(MessageRow)
_TriageDecision = aliased(DecisionRow)
_WritersCase, _WritersFlag = aliased(CaseRow), aliased(FlagRow)
_TargetsCase, _TargetsFlag = aliased(CaseRow), aliased(FlagRow)

_AUTHOR_NAME = (
    select(PersonRow.name)
    .where(PersonRow.id == MessageRow.person_id)
    .correlate(MessageRow)
    .scalar_subquery()
)
# A reply without a parent answers the thread's author.
ANSWERS = func.coalesce(_Parent.person_id, ThreadRow.author_id)
# How far back in a thread a harmful reply is looked for that has not been flagged yet.
LOOK_BACK = 300  # messages


class MessageFacts(NamedTuple):
    id: int
    thread_id: int
    person_id: int
    community: str | None
    revision: int
    arrived_at: datetime
    import_id: int | None
    may_open_case: bool
    has_text: bool
    triage: str | None
    triage_model: str | None
    triage_human: str | None
    labelled_revision: int | None
    reply: str | None
    answers: int | None  # the person whom it answers
    thread_author_id: int | None
    watched_since: datetime | None
    author_name: str | None
    author_role: str | None
    # The codes in its score, if it has one.
    concerns: list[str] | None
    harms: list[str] | None
    marks: list[str] | None
    reasons: list[str] | None


class HarmfulReply(NamedTuple):
    """With the gravest level at which its present words are flagged on each case."""

    message: MessageFacts
    writers_peak: int | None
    handled: bool | None  # on its writer's case
    targets_peak: int  # green, if it is not on the case of the person it answers


def in_context(query: Select[*tuple[Any, ...]]) -> Select[*tuple[Any, ...]]:
    """From messages, with their threads, scores and parents."""
    return (
        query.select_from(MessageRow)
        .join(ThreadRow, ThreadRow.id == MessageRow.thread_id)
        .outerjoin(ScoreRow, ScoreRow.message_id == MessageRow.id)
        .outerjoin(_Parent, _Parent.id == MessageRow.parent_id)
    )


def _is_case_of(case: type[CaseRow], person_id: Any) -> ColumnElement[bool]:
    return and_(case.thread_id == MessageRow.thread_id, case.person_id == person_id)


def _is_flag_on(flag: type[FlagRow], case: type[CaseRow]) -> ColumnElement[bool]:
    return and_(
        flag.case_id == case.id,
        flag.message_id == MessageRow.id,
        flag.revision == MessageRow.revision,
    )


_FACTS = (
    in_context(
        select(
            MessageRow.id,
            MessageRow.thread_id,
            MessageRow.person_id,
            MessageRow.community,
            MessageRow.revision,
            MessageRow.arrived_at,
            MessageRow.import_id,
            MessageRow.may_open_case,
            MessageRow.has_text,
            MessageRow.triage,
            MessageRow.triage_model,
            MessageRow.triage_human,
            _TriageDecision.revision,
            REPLY,
            ANSWERS,
            ThreadRow.author_id,
            WatchRow.since,
            _AUTHOR_NAME,
            MessageRow.author_role,
            *(ScoreRow.concerns, ScoreRow.harms, ScoreRow.marks, ScoreRow.reasons),
        )
    )
    .outerjoin(
        _TriageDecision,
        and_(_TriageDecision.message_id == MessageRow.id, _TriageDecision.task == "triage"),
    )
    .outerjoin(WatchRow, WatchRow.person_id == MessageRow.person_id)
    .order_by(MessageRow.thread_id, MessageRow.position)
)
_THREADS: BindParameter[Any] = bindparam("threads", expanding=True)
_IDS: BindParameter[Any] = bindparam("ids", expanding=True)
_RECENT = (
    select(_Other.id)
    .join_from(ThreadRow, _Other, _Other.thread_id == ThreadRow.id)
    .where(
        ThreadRow.id.in_(_THREADS), _Other.position >= ThreadRow.message_count - bindparam("back")
    )
)
_FLAGGED_URGENT = (
    select(FlagRow.message_id)
    .join(CaseRow)
    .where(CaseRow.thread_id.in_(_THREADS), at_least(FlagRow.peak, Level.RED))
)
_HARMFUL_REPLIES = (
    _FACTS.add_columns(
        _WritersFlag.peak, _WritersFlag.handled, func.coalesce(_TargetsFlag.peak, Level.GREEN)
    )
    .outerjoin(_WritersCase, _is_case_of(_WritersCase, MessageRow.person_id))
    .outerjoin(_WritersFlag, _is_flag_on(_WritersFlag, _WritersCase))
    .outerjoin(_TargetsCase, _is_case_of(_TargetsCase, ANSWERS))
    .outerjoin(_TargetsFlag, _is_flag_on(_TargetsFlag, _TargetsCase))
    .where(
        MessageRow.id.in_(
            union_all(select(_Other.id).where(_Other.id.in_(_IDS)), _RECENT, _FLAGGED_URGENT)
        ),
        MessageRow.has_text,
        REPLY == "harmful",
        or_(MessageRow.id.in_(_IDS), ANSWERS.in_(bindparam("people", expanding=True))),
    )
)


def message_facts(session: Session, message_id: int) -> MessageFacts | None:
    row = session.execute(_FACTS.where(MessageRow.id == message_id)).first()
    return None if row is None else MessageFacts(*row)


def facts_for_cases(session: Session, message_ids: Collection[int]) -> list[MessageFacts]:
    """Those of the messages that could open or change a case, or have outlived their label."""
    query = _FACTS.where(
        MessageRow.id.in_(message_ids),
        or_(
            MessageRow.may_open_case,
            exists().where(CaseRow.thread_id == MessageRow.thread_id),
            _TriageDecision.revision != MessageRow.revision,
        ),
    )
    return [MessageFacts(*row) for row in session.execute(query)]


def harmful_replies(session: Session, messages: Collection[MessageFacts]) -> list[HarmfulReply]:
    """Those among the messages, and those that answer their writers in the same threads."""
    wanted = {
        "ids": [message.id for message in messages],
        "people": list({message.person_id for message in messages}),
        "threads": list({message.thread_id for message in messages}),
        "back": LOOK_BACK,
    }
    rows = session.execute(_HARMFUL_REPLIES, wanted)
    return [HarmfulReply(MessageFacts(*row[:-3]), *row[-3:]) for row in rows]


def levels_of(session: Session, person_id: int | None, thread_id: int) -> list[int]:
    """Of a person's labels in this thread and their open cases in any."""
    labels = select(MessageRow.triage).where(
        MessageRow.thread_id == thread_id, MessageRow.person_id == person_id
    )
    cases = select(CaseRow.level).where(CaseRow.person_id == person_id, CaseRow.state == State.OPEN)
    labelled = (Level.of(label) for label in session.scalars(labels.distinct()) if label)
    return [*labelled, *session.scalars(cases.distinct())]


def newest_import(session: Session, thread_id: int) -> int | None:
    """The import that brought the thread's newest message, or None if that came live."""
    return session.scalar(
        select(MessageRow.import_id)
        .where(MessageRow.thread_id == thread_id)
        .order_by(MessageRow.arrived_at.desc(), MessageRow.id.desc())
        .limit(1)
    )


def forecast_changes(session: Session, thread_ids: Collection[int]) -> dict[tuple[int, int], float]:
    """By (thread, its author): the latest forecast less the tone of their last message."""

    def latest(column: Any, *conditions: Any) -> Any:
        return (
            select(column)
            .join_from(_Other, ScoreRow, ScoreRow.message_id == _Other.id)
            .where(_Other.thread_id == ThreadRow.id, column.is_not(None), *conditions)
            .where(_Other.position <= LAST_SCORED)
            .order_by(_Other.position.desc())
            .limit(1)
            .scalar_subquery()
        )

    change = latest(ScoreRow.forecast, _Other.triage_model.is_not(None)) - latest(
        ScoreRow.tone, _Other.person_id == ThreadRow.author_id
    )
    rows = session.execute(
        select(ThreadRow.id, ThreadRow.author_id, change).where(ThreadRow.id.in_(thread_ids))
    )
    return {(thread, author): value for thread, author, value in rows if value is not None}


def was_erased(session: Session, person_id: int | None) -> bool:
    return bool(session.scalar(select(WAS_ERASED).where(PersonRow.id == person_id)))
