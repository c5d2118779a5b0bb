"""Which messages the second reader should see, the words that it is given, and its opinions."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import bindparam, case, exists, func, or_, select, union, update
from sqlalchemy.orm import Session

from db.cases.labels import TEACHES
from db.statements import Values, upsert
from db.tables.cases import DecisionRow, Level
from db.tables.forum import LIVE, MessageRow, TextRow, ThreadRow
from db.tables.scoring import IS_FOREIGN, ScoreRow, SecondOpinionRow

_Opinion = SecondOpinionRow
IS_GIVEN = _Opinion.triage.is_not(None)
_LEVELS = {level.label: int(level) for level in Level}
_OWN_LEVEL, _THREAD_LEVEL = (
    case(_LEVELS, value=label, else_=int(Level.GREEN))
    for label in (MessageRow.triage, ThreadRow.triage)
)
_BY_THREAD_AUTHOR = MessageRow.person_id.is_not_distinct_from(ThreadRow.author_id)


@dataclass(frozen=True, slots=True)
class SecondOpinion:
    model: str
    triage: str
    reply: str | None  # None for the thread author's own messages
    concerns: list[str]
    harms: list[str]
    marks: list[str]
    span: tuple[str, int, int] | None  # of the deciding sentence: "title" or "body", start, end
    is_partial: bool  # the message was too long, and its middle was left out
    # Both are masked.
    sentence: str | None = field(default=None, repr=False)
    translation: str | None = field(default=None, repr=False)


class SentMessage(NamedTuple):
    title: str
    body: str
    by_thread_author: bool

    def __repr__(self) -> str:
        return "SentMessage()"  # members' words stay out of logs


class Conversation(NamedTuple):
    thread_id: int
    revision: int
    opens: bool
    language: str | None
    message: SentMessage
    opening_post: SentMessage | None
    parent: SentMessage | None  # None where that is the opening post


class NearLines(NamedTuple):
    """For each chance, the range in which it is near a threshold."""

    crisis: tuple[float, float]
    urgent: tuple[float, float]
    flagged: tuple[float, float]
    harmful: tuple[float, float]


class Candidate(NamedTuple):
    id: int
    revision: int
    gravity: int  # the level of its thread's gravest message
    attempts: int
    retry_at: datetime | None


class Labels(NamedTuple):
    triage: str | None
    reply: str | None


class BothReadings(NamedTuple):
    """A message's labels from the first reader alone, with the second, and from the second."""

    first: Labels
    together: Labels
    second: Labels  # both None where it has given no opinion


_BOTH = select(
    case((IS_GIVEN, _Opinion.first_triage), else_=ScoreRow.triage),
    case((IS_GIVEN, _Opinion.first_reply), else_=ScoreRow.reply),
    *(ScoreRow.triage, ScoreRow.reply, _Opinion.triage, _Opinion.reply),
).outerjoin_from(ScoreRow, _Opinion, _Opinion.message_id == ScoreRow.message_id)
# The scorer runs this for every batch, so it is built once.
_OPINIONS = (
    select(_Opinion.message_id, _BY_THREAD_AUTHOR)
    .add_columns(*(getattr(_Opinion, each.name) for each in fields(SecondOpinion)))
    .join_from(_Opinion, MessageRow)
    .join(ThreadRow, ThreadRow.id == MessageRow.thread_id)
    .where(_Opinion.message_id.in_(bindparam("ids", expanding=True)), IS_GIVEN)
)


def candidates(session: Session, near: NearLines, live_since: datetime | None) -> list[Candidate]:
    """Those without an opinion, the gravest and then the latest first.

    With `live_since`, only those that may open a case, and came or were edited since then.
    """
    is_wanted = or_(
        ~MessageRow.opens & (_THREAD_LEVEL != Level.GREEN),
        ScoreRow.triage == Level.UNREAD.label,
        IS_FOREIGN & (ScoreRow.triage != Level.GREEN.label),  # for its translation
        ScoreRow.p_crisis.between(*near.crisis),
        (ScoreRow.p_red + ScoreRow.p_crisis).between(*near.urgent),
        (1 - ScoreRow.p_green).between(*near.flagged),
        ScoreRow.p_harmful.between(*near.harmful),
    )
    attempts = func.coalesce(_Opinion.attempts, 0)
    query = (
        select(MessageRow.id, MessageRow.revision, _THREAD_LEVEL, attempts, _Opinion.retry_at)
        .join_from(MessageRow, ScoreRow)
        .join(ThreadRow, ThreadRow.id == MessageRow.thread_id)
        .outerjoin(_Opinion, _Opinion.message_id == MessageRow.id)
        .where(~IS_GIVEN, is_wanted)
        .order_by(_THREAD_LEVEL, _OWN_LEVEL, MessageRow.id.desc())
    )
    if live_since:
        ids = select(MessageRow.id).correlate(None)
        came = ids.where(LIVE, MessageRow.arrived_at >= live_since)
        edited = ids.where(MessageRow.calm_until >= live_since)
        query = query.where(MessageRow.id.in_(union(came, edited)), MessageRow.may_open_case)
    return list(map(Candidate._make, session.connection().execute(query)))


def conversation_of(session: Session, message_id: int) -> Conversation | None:
    message = session.execute(
        select(MessageRow, ScoreRow.language, ThreadRow.first_message_id)
        .join(ScoreRow)
        .join(ThreadRow, ThreadRow.id == MessageRow.thread_id)
        .where(MessageRow.id == message_id)
    ).first()
    if message is None:
        return None
    own, language, first_id = message
    rows = session.execute(
        select(MessageRow.id, MessageRow.opens, TextRow.title, TextRow.body, _BY_THREAD_AUTHOR)
        .join(TextRow)
        .join(ThreadRow, ThreadRow.id == MessageRow.thread_id)
        .where(MessageRow.id.in_([own.id, own.parent_id, first_id]))
    )
    words: dict[tuple[int | None, bool], SentMessage] = {
        (id_, opens): SentMessage(title, body, bool(by)) for id_, opens, title, body, by in rows
    }
    opening_post = None if own.opens else words.get((first_id, True))
    parts = words[own.id, own.opens], opening_post, words.get((own.parent_id, False))
    return Conversation(own.thread_id, own.revision, own.opens, language, *parts)


def put_off(session: Session, message: Candidate, attempts: int, retry_at: datetime) -> None:
    """Unless its words have changed since it was chosen."""
    if score_awaiting(session, message.id, message.revision):
        _write(session, message.id, {"attempts": attempts, "retry_at": retry_at})


def score_awaiting(session: Session, message_id: int, revision: int) -> Values | None:
    """The score of these very words, if they have no opinion yet."""
    given = exists().where(_Opinion.message_id == message_id, IS_GIVEN)
    query = select(ScoreRow.__table__).filter_by(message_id=message_id, revision=revision)
    row = session.execute(query.where(~given)).mappings().first()
    return dict(row) if row else None


def keep(session: Session, message_id: int, opinion: SecondOpinion) -> None:
    _write(session, message_id, {**asdict(opinion), "retry_at": None})


def opinions_of(session: Session, message_ids: Collection[int]) -> dict[int, SecondOpinion]:
    """By message. One that has turned out to be the thread author's own is no reply."""
    found = {}
    rows = session.connection().execute(_OPINIONS, {"ids": list(message_ids)})
    for message_id, by_thread_author, *values in rows:
        opinion = SecondOpinion(*values)
        found[message_id] = replace(opinion, reply=None, harms=[]) if by_thread_author else opinion
    return found


def note_first_labels(session: Session, scores: Sequence[Values]) -> None:
    session.connection().execute(
        update(_Opinion).where(_Opinion.message_id == bindparam("key")),
        [
            {
                "key": each["message_id"],
                "first_triage": each["triage"],
                "first_reply": each["reply"],
            }
            for each in scores
        ],
    )


def all_readings(session: Session) -> dict[int, BothReadings]:
    """Of every scored message in a small store."""
    return {row[-1]: _both(row) for row in session.execute(_BOTH.add_columns(ScoreRow.message_id))}


def labelled_readings(
    session: Session, task: str, model: str, since: datetime
) -> list[tuple[str, BothReadings]]:
    """People's labels for the live messages since the first that this model read."""
    first = select(func.min(MessageRow.arrived_at)).join_from(_Opinion, MessageRow)
    if (began := session.scalar(first.where(_Opinion.model == model))) is None:
        return []
    rows = session.execute(
        _BOTH.add_columns(DecisionRow.label)
        .join(MessageRow, MessageRow.id == ScoreRow.message_id)
        .join(DecisionRow, DecisionRow.message_id == MessageRow.id)
        .where(DecisionRow.task == task, TEACHES, DecisionRow.decided_at >= since)
        .where(MessageRow.may_open_case, MessageRow.arrived_at >= began)
        .where(func.coalesce(_Opinion.model, model) == model)
    )
    return [(row[-1], _both(row)) for row in rows]


def _both(row: Sequence[Any]) -> BothReadings:
    return BothReadings(Labels(*row[0:2]), Labels(*row[2:4]), Labels(*row[4:6]))


def _write(session: Session, message_id: int, values: Values) -> None:
    insert = upsert(session, _Opinion).values(message_id=message_id, **values)
    session.execute(insert.on_conflict_do_update(index_elements=["message_id"], set_=values))
