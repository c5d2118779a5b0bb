"""The messages by which a case is ranked: the flagged ones, and the replies to its person.

Most of a thread answers its author, so of those replies only the ones that can count are read:
staff's, those that a person rated, and the last helpful one.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from datetime import datetime
from enum import StrEnum
from functools import lru_cache
from itertools import starmap
from typing import Any, NamedTuple

from sqlalchemy import Select, and_, bindparam, case, exists, func, select, union_all
from sqlalchemy.orm import Session, aliased

from db.cases.facts import ANSWERS, in_context
from db.cases.rows import CaseKey
from db.ingest.thread_order import LAST_SCORED
from db.scoring.helpfulness import HELPFUL_KINDS, RATING
from db.tables.cases import CaseRow, DecisionRow, FlagRow
from db.tables.children import InvitationRow
from db.tables.forum import WRITTEN_AT, MessageRow, PersonRow, ThreadRow
from db.tables.scoring import ScoreRow

FIRST_STRETCH = 128  # messages, back from the last scored one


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
    (exists().where(InvitationRow.message_id == MessageRow.id, InvitationRow.is_approach), None),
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


class ReplyFilter(NamedTuple):
    is_bot: Callable[[str | None], bool]
    staff_roles: Collection[str]
    staff_names: Collection[str]
    going: Collection[int]  # messages that are about to be deleted, and so answer nobody


_MESSAGES = in_context(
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
).join(PersonRow, PersonRow.id == MessageRow.person_id)
_Own, _Reply, _Writer = aliased(MessageRow), aliased(MessageRow), aliased(PersonRow)
_CASES = CaseRow.id.in_(bindparam("cases", expanding=True))
_IN_AUTHORS_THREADS = select(_Reply.id).where(
    _Reply.thread_id.in_(bindparam("threads", expanding=True))
)
_FLAGGED = select(FlagRow.message_id).join(CaseRow).where(_CASES)
_REPLIES_TO_OTHERS = (
    select(_Reply.id)
    .select_from(CaseRow)
    .join(_Own, and_(_Own.thread_id == CaseRow.thread_id, _Own.person_id == CaseRow.person_id))
    .join(_Reply, _Reply.parent_id == _Own.id)
    .where(CaseRow.id.in_(bindparam("others", expanding=True)))
)
_RATED = _IN_AUTHORS_THREADS.join(DecisionRow, DecisionRow.message_id == _Reply.id).where(
    DecisionRow.task == "reply"
)
_HELPFUL_TO_AUTHORS = _MESSAGES.where(
    MessageRow.thread_id.in_(bindparam("threads", expanding=True)),
    MessageRow.position.between(bindparam("start"), bindparam("end")),
    ThreadRow.author_id == ANSWERS,
    MessageRow.person_id != ThreadRow.author_id,
    _HELP.is_not(None),
).order_by(MessageRow.position)


def exchanges(
    session: Session, cases: Mapping[CaseKey, CaseRow], replies: ReplyFilter
) -> dict[CaseKey, list[RankedMessage]]:
    """For each case, in thread order."""
    threads = session.execute(
        select(ThreadRow.id, ThreadRow.author_id, LAST_SCORED).where(
            ThreadRow.id.in_({thread for thread, _ in cases})
        )
    )
    authors = {
        (thread, author): end for thread, author, end in threads if (thread, author) in cases
    }
    wanted = {
        "cases": [case.id for case in cases.values()],
        "others": [case.id for key, case in cases.items() if key not in authors],
        "threads": [thread for thread, _ in authors],
    }
    query = _query(tuple(replies.staff_roles), tuple(replies.staff_names))
    messages = {RankedMessage(*row) for row in session.execute(query, wanted)}
    ends = {thread: end for (thread, _), end in authors.items() if end is not None}
    messages.update(_last_helpful(session, ends, replies))

    found: dict[CaseKey, list[RankedMessage]] = {key: [] for key in cases}
    for message in sorted(messages, key=lambda message: message.position):
        if message.id in replies.going:
            message = message._replace(help=None, has_text=False)
        for person in {message.person_id, message.answers}:
            if person and (message.thread_id, person) in found:
                found[message.thread_id, person].append(message)
    return found


@lru_cache(maxsize=4)  # building it takes longer than running it
def _query(staff_roles: tuple[str, ...], staff_names: tuple[str, ...]) -> Select[*tuple[Any, ...]]:
    by_role = _IN_AUTHORS_THREADS.where(_may_be(_Reply.author_role, staff_roles))
    parts = [_FLAGGED, _REPLIES_TO_OTHERS, _RATED, by_role]
    if staff_names:
        with_writers = _IN_AUTHORS_THREADS.join(_Writer, _Writer.id == _Reply.person_id)
        parts.append(with_writers.where(_may_be(_Writer.name, staff_names)))
    return _MESSAGES.where(MessageRow.id.in_(union_all(*parts)))


def _last_helpful(
    session: Session, ends: Mapping[int, int], replies: ReplyFilter
) -> Iterator[RankedMessage]:
    """For each thread's author, looking back from a position in ever wider stretches.

    Not with a LIMIT: without statistics, PostgreSQL would sort the whole thread for it.
    """
    size = FIRST_STRETCH
    while ends:
        starts = {thread: max(0, end - size + 1) for thread, end in ends.items()}
        last: dict[int, RankedMessage] = {}
        for start in set(starts.values()):  # all short threads start at 0, and share a query
            threads = [thread for thread in starts if starts[thread] == start]
            stretch = {"threads": threads, "start": start, "end": max(ends[t] for t in threads)}
            for message in starmap(RankedMessage, session.execute(_HELPFUL_TO_AUTHORS, stretch)):
                if message.id not in replies.going and not replies.is_bot(message.name):
                    last[message.thread_id] = message
        yield from last.values()
        ends = {
            thread: start - 1 for thread, start in starts.items() if start and thread not in last
        }
        size *= 4


def _may_be(column: Any, names: Collection[str]) -> Any:
    """SQLite folds the case of ASCII alone, so other names are left for the caller to compare."""
    if all(name.isascii() for name in names):
        return column.is_not(None) & func.lower(column).in_([name.lower() for name in names])
    return column.is_not(None)
