"""What people wrote in a thread and how they were answered, by which their cases are ranked."""

from collections.abc import Collection, Iterator
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

from sqlalchemy import and_, case, func, or_, select
from sqlalchemy.orm import Session

from db.cases.facts import ANSWERS, in_context, written_or_answered
from db.ingest.labels import HELPFUL_KINDS, RATING
from db.ingest.thread_order import last_scored, latest_of, long_among
from db.tables.cases import CaseRow, DecisionRow, FlagRow
from db.tables.forum import WRITTEN_AT, MessageRow, PersonRow
from db.tables.scoring import ScoreRow

# More than the one that counts: SQLite folds the case of ASCII alone, and may let a bot through.
_LAST_HELPFUL = 3


class Help(StrEnum):
    """Who says that a reply helps."""

    PERSON = "person"
    MODEL = "model"  # and nothing about the reply is in doubt


_SURE = and_(
    ScoreRow.reply.in_(HELPFUL_KINDS),
    ScoreRow.in_doubt.is_not(True),
    MessageRow.triage.in_(["green", "amber"]),
)
_HELP = case(
    (MessageRow.held, None),  # nobody on the forum can see it yet
    (RATING.in_(HELPFUL_KINDS), Help.PERSON.value),
    (_SURE & RATING.is_(None), Help.MODEL.value),
)


class RankedMessage(NamedTuple):
    id: int
    thread_id: int
    position: int
    person_id: int
    name: str | None
    role: str | None
    answers: int | None
    help: str | None  # one of `Help`
    written_at: datetime
    has_text: bool


class Notable(NamedTuple):
    """Which replies can bear on a rank. A long thread has too many to its author to load all."""

    bot_names: Collection[str]
    staff_roles: Collection[str]
    staff_names: Collection[str]
    going: Collection[int]  # messages that are about to be deleted


_TURNS = (
    in_context(
        select(
            MessageRow.id,
            MessageRow.thread_id,
            MessageRow.position,
            MessageRow.person_id,
            PersonRow.name,
            MessageRow.author_role,
            ANSWERS,
            _HELP,
            WRITTEN_AT,
            MessageRow.has_text,
        )
    )
    .join(PersonRow, PersonRow.id == MessageRow.person_id)
    .order_by(MessageRow.thread_id, MessageRow.position)
)


def exchanges(
    session: Session, places: Collection[tuple[int, int]], notable: Notable
) -> list[RankedMessage]:
    """What each (thread, person) wrote and was answered, in thread order."""
    people = {person for _, person in places}
    threads = {thread for thread, _ in places}
    long = long_among(session, threads)
    parts = [MessageRow.thread_id.in_(threads - long.keys())]
    for thread_id, author_id in long.items():
        ids = set(written_or_answered(session, thread_id, people - {author_id}))
        if author_id and (thread_id, author_id) in places:
            ids.update(_of_author(session, thread_id, author_id, notable))
        parts.append(MessageRow.id.in_(ids))
    # Adding 0 keeps SQLite on the thread's index: a person may have written a great deal.
    query = _TURNS.where(or_((MessageRow.person_id + 0).in_(people), ANSWERS.in_(people)))
    return [RankedMessage(*row) for part in parts for row in session.execute(query.where(part))]


def _of_author(session: Session, thread_id: int, author_id: int, notable: Notable) -> Iterator[int]:
    yield from session.scalars(
        select(FlagRow.message_id)
        .join(CaseRow)
        .where(CaseRow.thread_id == thread_id, CaseRow.person_id == author_id)
    )
    # Adding 0 starts the query from the ratings, which are few.
    rated = MessageRow.id.in_(select(DecisionRow.message_id).where(DecisionRow.task == "reply"))
    yield from session.scalars(
        select(MessageRow.id).where(rated, MessageRow.thread_id + 0 == thread_id)
    )
    here = MessageRow.thread_id == thread_id
    bots = [name.lower() for name in notable.bot_names]
    helpful = (
        in_context(select(MessageRow.id))
        .join(PersonRow, PersonRow.id == MessageRow.person_id)
        .where(here, ANSWERS.in_([author_id]), MessageRow.person_id != author_id)
        .where(_HELP.is_not(None), MessageRow.id.not_in(notable.going))
        .where(func.lower(func.coalesce(PersonRow.name, "")).not_in(bots))
    )
    yield from latest_of(session, helpful, last_scored(session, thread_id), _LAST_HELPFUL)
    in_thread = select(MessageRow.id).where(here)
    yield from session.scalars(
        in_thread.where(_may_be(MessageRow.author_role, notable.staff_roles))
    )
    if notable.staff_names:
        named = in_thread.join(PersonRow).where(_may_be(PersonRow.name, notable.staff_names))
        yield from session.scalars(named)


def _may_be(column: Any, names: Collection[str]) -> Any:
    if all(name.isascii() for name in names):
        return column.is_not(None) & func.lower(column).in_([name.lower() for name in names])
    return column.is_not(None)
