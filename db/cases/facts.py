"""What the rules for cases need to know about messages, a batch at a time."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Select, and_, exists, func, or_, select, update
from sqlalchemy.orm import Session, aliased

from db.ingest.labels import REPLY
from db.ingest.thread_order import LAST_SCORED, long_among
from db.tables.cases import CaseRow, DecisionRow, FlagRow, Level, State, WatchRow
from db.tables.forum import MessageRow, ThreadRow
from db.tables.scoring import ScoreRow

_Parent = aliased(MessageRow)
_Other = aliased(MessageRow)
_Theirs = aliased(FlagRow)
_TriageDecision = aliased(DecisionRow)

_CALM = {"green", None}
# A reply without a parent answers the thread's author.
ANSWERS = func.coalesce(_Parent.person_id, ThreadRow.author_id)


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


def in_context(query: Select[*tuple[Any, ...]]) -> Select[*tuple[Any, ...]]:
    return (
        query.select_from(MessageRow)
        .join(ThreadRow, ThreadRow.id == MessageRow.thread_id)
        .outerjoin(ScoreRow, ScoreRow.message_id == MessageRow.id)
        .outerjoin(_Parent, _Parent.id == MessageRow.parent_id)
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
    """Those among the messages, and those that answer their writers in the same threads.

    Most of a long thread answers its author: of those, the ones that can change no case are spared.
    """
    ids = [message.id for message in messages]
    people = {message.person_id for message in messages}
    threads = {message.thread_id for message in messages}
    long = long_among(session, threads)
    parts: list[Any] = [MessageRow.thread_id.in_(threads - long.keys())]
    for thread_id, author_id in long.items():
        near = {*ids, *written_or_answered(session, thread_id, people - {author_id})}
        if author_id in people:
            near.update(_unsettled(session, thread_id, author_id, messages))
        parts.append(MessageRow.id.in_(near) & (MessageRow.thread_id + 0 == thread_id))
    query = _FACTS.where(
        MessageRow.has_text,
        REPLY.in_(["harmful"]),
        or_(MessageRow.id.in_(ids), ANSWERS.in_(people)),
    )
    return [MessageFacts(*row) for part in parts for row in session.execute(query.where(part))]


def _unsettled(
    session: Session, thread_id: int, author_id: int | None, messages: Collection[MessageFacts]
) -> Sequence[int]:
    """Flagged replies that may yet rise to crisis, or be put on the case of the thread's author."""
    here = CaseRow.thread_id == thread_id
    case = session.execute(
        select(CaseRow.id, CaseRow.state).where(here, CaseRow.person_id == author_id)
    ).first()
    own = [message for message in messages if message.person_id == author_id]
    may_open = any(each.watched_since or {each.triage, each.triage_model} - _CALM for each in own)
    # A harmful reply of their own may be about to take their case there.
    in_crisis = any(each.reply == "harmful" for each in own) or (
        gravest_level(session, author_id, thread_id) == Level.CRISIS
    )
    if not (in_crisis or may_open or (case and case.state != State.CLOSED)):
        return ()
    on_their_case = exists().where(
        _Theirs.case_id == (case.id if case else None),
        _Theirs.message_id == FlagRow.message_id,
        _Theirs.revision == FlagRow.revision,
        _Theirs.peak <= (Level.CRISIS if in_crisis else Level.AMBER),
    )
    unsettled = ~FlagRow.handled & ~on_their_case
    flagged = (
        select(FlagRow.message_id)
        .join(CaseRow)
        .where(here, CaseRow.person_id != author_id, FlagRow.peak <= Level.RED)
        .where(unsettled | (FlagRow.peak > Level.CRISIS) if in_crisis else unsettled)
    )
    harmful = in_context(select(MessageRow.id)).where(REPLY == "harmful", ANSWERS.in_([author_id]))
    return session.scalars(harmful.where(MessageRow.id.in_(flagged))).all()


def written_or_answered(
    session: Session, thread_id: int, people: Collection[int | None]
) -> Sequence[int]:
    """The ids of these people's messages in the thread, and of the replies that name those."""
    own = select(_Parent.id).where(_Parent.thread_id == thread_id, _Parent.person_id.in_(people))
    replies = own.with_only_columns(_Other.id).where(_Other.parent_id == _Parent.id)
    return session.scalars(own.union_all(replies)).all()


def gravest_level(session: Session, person_id: int | None, thread_id: int) -> int:
    """Among a person's labels in this thread and their open cases in any."""
    labels = select(MessageRow.triage).where(
        MessageRow.thread_id == thread_id, MessageRow.person_id == person_id
    )
    cases = select(CaseRow.level).where(CaseRow.person_id == person_id, CaseRow.state == State.OPEN)
    labelled = (Level[label.upper()] for label in session.scalars(labels.distinct()) if label)
    return min([Level.GREEN, *labelled, *session.scalars(cases.distinct())])


def flagging_as_theirs(session: Session, writers: Mapping[int, int]) -> dict[CaseRow, int]:
    """Former `writers`' cases that are about nothing of theirs now, each with the new writer."""
    still_theirs = exists().where(
        _Theirs.case_id == CaseRow.id,
        _Other.id == _Theirs.message_id,
        _Other.person_id == CaseRow.person_id,
    )
    rows = session.execute(
        select(CaseRow, MessageRow.id, MessageRow.person_id)
        .join(FlagRow, FlagRow.case_id == CaseRow.id)
        .join(MessageRow, MessageRow.id == FlagRow.message_id)
        .where(MessageRow.id.in_(writers), ~still_theirs)
    )
    return {case: new for case, message_id, new in rows if case.person_id == writers[message_id]}


def cases_of(session: Session, person_id: int) -> Sequence[CaseRow]:
    return session.scalars(select(CaseRow).where(CaseRow.person_id == person_id)).all()


def follow_communities(session: Session, message_ids: Collection[int]) -> None:
    """Cases go with the messages that lead them."""
    community = select(MessageRow.community).where(MessageRow.id == CaseRow.message_id)
    session.connection().execute(
        update(CaseRow)
        .where(CaseRow.message_id.in_(message_ids))
        .values(community=community.scalar_subquery())
    )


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
