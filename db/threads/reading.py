"""Queries behind the lists of threads, and behind one thread."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple, Protocol, cast

from sqlalchemy import bindparam, exists, func, or_, select, tuple_
from sqlalchemy.orm import Session, aliased

from db.tables.cases import DecisionRow
from db.tables.forum import (
    ARCHIVED,
    HIDDEN_NAME,
    WAS_ERASED,
    WRITTEN_AT,
    ErasedNameRow,
    FormerNameRow,
    HiddenName,
    MessageRow,
    Name,
    PersonRow,
    SourceRow,
    TextRow,
    ThreadRow,
)
from db.tables.scoring import TONE, ScoreRow
from db.threads.filters import Selection
from db.threads.found_names import found_in

# Built once: making these statements takes longer than running them.
_Parent = aliased(MessageRow)
_IN_THREAD = MessageRow.thread_id == bindparam("thread")
_WINDOW = (
    select(
        MessageRow,
        *(column for column in ScoreRow.__table__.c if column.key not in MessageRow.__table__.c),
        TONE.label("legible_tone"),
        TextRow.title,
        TextRow.body,
        PersonRow.name.label("author"),
        _Parent.position.label("parent_position"),
        DecisionRow.label.label("reply_human"),
    )
    .select_from(MessageRow)
    .join(PersonRow)
    .outerjoin(TextRow)
    .outerjoin(ScoreRow)
    .outerjoin(_Parent, _Parent.id == MessageRow.parent_id)
    .outerjoin(
        DecisionRow,
        (DecisionRow.message_id == MessageRow.id)
        & (DecisionRow.task == "reply")
        & (DecisionRow.revision == MessageRow.revision),
    )
    .where(
        or_(
            _IN_THREAD & (MessageRow.position == 0),
            _IN_THREAD & MessageRow.position.between(bindparam("first"), bindparam("last")),
        )
    )
    .order_by(MessageRow.position)
)
_THREADS = (
    select(
        ThreadRow,
        SourceRow.name.label("source"),
        PersonRow.name.label("author"),
        WAS_ERASED,
        MessageRow.url,
        TextRow.title,
        TextRow.body,
    )
    .select_from(ThreadRow)
    .join(SourceRow)
    .join(MessageRow, MessageRow.id == ThreadRow.first_message_id)
    .outerjoin(PersonRow, PersonRow.id == ThreadRow.author_id)
    .outerjoin(TextRow, TextRow.message_id == MessageRow.id)
)


class ThreadListing(Protocol):
    """A thread, with its first message's link and words."""

    id: int
    source: str
    community: str | None
    author_id: int | None
    author: str | None
    erased: bool | None
    url: str | None
    title: str | None
    body: str | None
    started_at: datetime
    last_at: datetime
    message_count: int
    triage: str | None
    tone_shift: float | None
    helpfulness: float | None
    harmful_replies: int | None


class MessageDetail(Protocol):
    """A message, with its words and its scores."""

    id: int
    revision: int
    position: int
    parent_position: int | None
    person_id: int
    author: str | None
    author_role: str | None
    opens: bool
    created_at: datetime | None
    edited_at: datetime | None
    url: str | None
    title: str | None
    body: str | None
    has_text: bool
    deleted: bool
    held: bool
    forgotten_at: datetime | None
    forgotten_as: str | None
    triage: str | None
    triage_model: str | None
    triage_human: str | None
    unread_reason: str | None
    language: str | None
    reasons: list[str] | None
    concerns: list[str] | None
    marks: list[str] | None
    highlights: list[tuple[str, int, int]] | None
    quotations: list[tuple[str, int, int]] | None
    reply: str | None
    reply_human: str | None
    helpfulness: float | None
    harms: list[str] | None
    reply_reasons: list[str] | None
    legible_tone: float | None
    forecast: float | None
    forecast_low: float  # these three are set whenever `forecast` is
    forecast_high: float
    forecast_weighted: float


class RecentMessage(NamedTuple):
    id: int
    thread_id: int
    written_at: datetime
    community: str | None
    triage: str | None
    tone: float | None
    title: str
    body: str


def thread_page(
    session: Session, selection: Selection, after: int | None, limit: int
) -> Sequence[ThreadListing]:
    """The newest threads first, going on from the thread `after`."""
    wanted = selection.of_threads(session)
    if last := after and session.get(ThreadRow, after):
        wanted.append(tuple_(ThreadRow.started_at, ThreadRow.id) < (last.started_at, last.id))
    newest_first = (ThreadRow.started_at.desc(), ThreadRow.id.desc())
    ids = session.scalars(select(ThreadRow.id).where(*wanted).order_by(*newest_first).limit(limit))
    query = _THREADS.where(ThreadRow.id.in_(ids.all())).order_by(*newest_first)
    return cast(Sequence[ThreadListing], session.connection().execute(query).all())


def count_threads(session: Session, selection: Selection, most: int) -> int:
    some = select(ThreadRow.id).where(*selection.of_threads(session)).limit(most).subquery()
    return session.scalar(select(func.count()).select_from(some)) or 0


def one_thread(session: Session, thread_id: int) -> ThreadListing | None:
    query = _THREADS.where(ThreadRow.id == thread_id)
    return cast(ThreadListing | None, session.connection().execute(query).first())


def position_in(session: Session, thread_id: int, message_id: int) -> int | None:
    return session.scalar(
        select(MessageRow.position).where(
            MessageRow.id == message_id, MessageRow.thread_id == thread_id
        )
    )


def length_of(session: Session, thread_id: int) -> int | None:
    return session.scalar(select(ThreadRow.message_count).where(ThreadRow.id == thread_id))


def thread_window(session: Session, thread_id: int, positions: range) -> Sequence[MessageDetail]:
    """The first message, and those at `positions`, with their words and scores."""
    values = {"thread": thread_id, "first": positions.start, "last": positions.stop - 1}
    return cast(Sequence[MessageDetail], session.connection().execute(_WINDOW, values).all())


def latest_by(session: Session, person_id: int, limit: int) -> list[RecentMessage]:
    newest_first = (WRITTEN_AT.desc(), MessageRow.id.desc())
    own = (MessageRow.person_id == person_id, MessageRow.has_text)
    ids = select(MessageRow.id).where(*own).order_by(*newest_first)
    query = (
        select(MessageRow.id, MessageRow.thread_id, WRITTEN_AT, MessageRow.community)
        .add_columns(MessageRow.triage, TONE, TextRow.title, TextRow.body)
        .select_from(MessageRow)
        .join(TextRow)
        .outerjoin(ScoreRow)
        .where(MessageRow.id.in_(session.scalars(ids.limit(limit)).all()))
        .order_by(*newest_first)
    )
    return [RecentMessage(*row) for row in session.connection().execute(query)]


def names_in(session: Session, thread_ids: Collection[int]) -> defaultdict[int, list[Name]]:
    """What to mask in each thread."""
    writers = select(MessageRow.thread_id).where(MessageRow.thread_id.in_(thread_ids))
    present = writers.add_columns(PersonRow.name).join(PersonRow)
    former = writers.add_columns(FormerNameRow.name).join(
        FormerNameRow, FormerNameRow.person_id == MessageRow.person_id
    )
    query = present.union(former)
    names: defaultdict[int, list[Name]] = defaultdict(list)
    for thread_id, name in session.execute(query):
        if name:
            names[thread_id].append(name)
    erased = writers.add_columns(*HIDDEN_NAME).join(ErasedNameRow).distinct()
    for thread_id, *hidden in session.execute(erased):
        names[thread_id].append(HiddenName(*hidden))
    for thread_id, name in found_in(session, thread_ids):
        names[thread_id].append(name)
    return names


def communities(session: Session) -> list[str]:
    """Hops through the index from one name to the next, where DISTINCT would read all of it."""
    names = select(func.min(ThreadRow.community).label("name")).cte(recursive=True)
    following = select(func.min(ThreadRow.community)).where(ThreadRow.community > names.c.name)
    names = names.union_all(select(following.scalar_subquery()).where(names.c.name.is_not(None)))
    return list(session.scalars(select(names.c.name).where(names.c.name.is_not(None))))


def has_messages(session: Session) -> bool:
    return bool(session.scalar(select(exists(MessageRow.id))))


def has_archive(session: Session) -> bool:
    return bool(session.scalar(select(exists(MessageRow.id).where(ARCHIVED))))
