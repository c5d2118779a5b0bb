"""What the rules for cases need to know about messages, a batch at a time."""

from collections.abc import Collection
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Select, and_, exists, func, or_, select
from sqlalchemy.orm import Session, aliased

from db.cases.tables import CaseRow, DecisionRow, Level, State
from db.cases.team_tables import WatchRow
from db.forum.tables import MessageRow, PersonRow, ThreadRow
from db.scoring.tables import ScoreRow

_Parent = aliased(MessageRow)
_Other = aliased(MessageRow)
_TriageDecision = aliased(DecisionRow)
_ReplyDecision = aliased(DecisionRow)

WRITTEN_AT = func.coalesce(MessageRow.created_at, MessageRow.arrived_at)
# A reply without a parent answers the thread's author.
_ANSWERS = func.coalesce(_Parent.person_id, ThreadRow.author_id)
_REPLY = func.coalesce(_ReplyDecision.label, ScoreRow.reply)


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


class Turn(NamedTuple):
    id: int
    thread_id: int
    position: int
    person_id: int
    name: str | None
    role: str | None
    answers: int | None
    reply: str | None
    written_at: datetime
    has_text: bool


def _in_context(query: Select[*tuple[Any, ...]]) -> Select[*tuple[Any, ...]]:
    return (
        query.select_from(MessageRow)
        .join(ThreadRow, ThreadRow.id == MessageRow.thread_id)
        .outerjoin(ScoreRow, ScoreRow.message_id == MessageRow.id)
        .outerjoin(_Parent, _Parent.id == MessageRow.parent_id)
        .outerjoin(
            _ReplyDecision,
            and_(
                _ReplyDecision.message_id == MessageRow.id,
                _ReplyDecision.task == "reply",
                _ReplyDecision.revision == MessageRow.revision,
            ),
        )
    )


_FACTS = (
    _in_context(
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
            _REPLY,
            _ANSWERS,
            ThreadRow.author_id,
            WatchRow.since,
        )
    )
    .outerjoin(
        _TriageDecision,
        and_(_TriageDecision.message_id == MessageRow.id, _TriageDecision.task == "triage"),
    )
    .outerjoin(WatchRow, WatchRow.person_id == MessageRow.person_id)
    .order_by(MessageRow.thread_id, MessageRow.position)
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


def harmful_replies(session: Session, messages: Collection[MessageFacts]) -> list[MessageFacts]:
    """Those among the messages, and those that answer their writers in the same threads."""
    query = _FACTS.where(
        MessageRow.thread_id.in_({message.thread_id for message in messages}),
        MessageRow.has_text,
        _REPLY.in_(["harmful"]),
        or_(
            MessageRow.id.in_([message.id for message in messages]),
            _ANSWERS.in_({message.person_id for message in messages}),
        ),
    )
    return [MessageFacts(*row) for row in session.execute(query)]


def gravest_level(session: Session, person_id: int | None, thread_id: int) -> int:
    """Among a person's labels in this thread and their open cases in any."""
    labels = select(MessageRow.triage).where(
        MessageRow.thread_id == thread_id, MessageRow.person_id + 0 == person_id
    )
    cases = select(CaseRow.level).where(CaseRow.person_id == person_id, CaseRow.state == State.OPEN)
    labelled = (Level[label.upper()] for label in session.scalars(labels.distinct()) if label)
    return min([Level.GREEN, *labelled, *session.scalars(cases.distinct())])


def newest_import(session: Session, thread_id: int) -> int | None:
    """The import that brought the thread's newest message, or None if that came live."""
    return session.scalar(
        select(MessageRow.import_id)
        .where(MessageRow.thread_id == thread_id)
        .order_by(MessageRow.arrived_at.desc(), MessageRow.id.desc())
        .limit(1)
    )


def exchanges(session: Session, places: Collection[tuple[int, int]]) -> list[Turn]:
    """What each (thread, person) wrote and was answered, in thread order."""
    query = _in_context(
        select(
            MessageRow.id,
            MessageRow.thread_id,
            MessageRow.position,
            MessageRow.person_id,
            PersonRow.name,
            MessageRow.author_role,
            _ANSWERS,
            _REPLY,
            WRITTEN_AT,
            MessageRow.has_text,
        )
    )
    people = {person for _, person in places}
    query = (
        query.join(PersonRow, PersonRow.id == MessageRow.person_id)
        .where(
            MessageRow.thread_id.in_({thread for thread, _ in places}),
            # Adding 0 keeps SQLite on the thread's index: a person may have written a great deal.
            or_((MessageRow.person_id + 0).in_(people), _ANSWERS.in_(people)),
        )
        .order_by(MessageRow.thread_id, MessageRow.position)
    )
    return [Turn(*row) for row in session.execute(query)]


def forecast_changes(session: Session, thread_ids: Collection[int]) -> dict[tuple[int, int], float]:
    """By (thread, its author): the latest forecast less the tone of their last message."""

    def latest(column: Any, *conditions: Any) -> Any:
        return (
            select(column)
            .join_from(_Other, ScoreRow, ScoreRow.message_id == _Other.id)
            .where(_Other.thread_id == ThreadRow.id, column.is_not(None), *conditions)
            .order_by(_Other.position.desc())
            .limit(1)
            .scalar_subquery()
        )

    change = latest(ScoreRow.forecast) - latest(
        ScoreRow.tone, _Other.person_id + 0 == ThreadRow.author_id
    )
    rows = session.execute(
        select(ThreadRow.id, ThreadRow.author_id, change).where(ThreadRow.id.in_(thread_ids))
    )
    return {(thread, author): value for thread, author, value in rows if value is not None}
