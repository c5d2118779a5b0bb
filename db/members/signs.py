"""What the rules for members who need a look read, and the signs that they leave."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from itertools import groupby, starmap
from operator import attrgetter
from typing import NamedTuple

from sqlalchemy import case, delete, func, select, tuple_, update
from sqlalchemy.orm import Session, aliased

from db.cases.recent_risk import LEVEL_AS_WRITTEN
from db.scoring.helpfulness import REPLY
from db.statements import Values, upsert
from db.tables.accounts import AccountRow
from db.tables.cases import Level, WatchRow, at_least
from db.tables.forum import WRITTEN_AT, MessageRow, PersonRow, ThreadRow
from db.tables.members import SignRow
from db.tables.scoring import TONE, ScoreRow

SignKey = tuple[int, str]  # a message and a kind

_PEOPLE_AT_ONCE = 500
_Parent = aliased(MessageRow)


class Written(NamedTuple):
    """A message, without its words."""

    id: int
    person_id: int
    name: str
    thread_id: int
    at: datetime
    level: int | None  # None: not scored, or deleted without having been flagged
    tone: float | None
    reply: str | None
    reasons: list[str] | None  # of urgent messages only
    answers: int | None  # the person whom it answers


class StoredSign(NamedTuple):
    message_id: int
    kind: str
    entry: int
    person_id: int
    name: str | None
    thread_id: int
    triage: str | None
    written_at: datetime
    why: str
    looked_by: str | None
    looked_at: datetime | None


class Watch(NamedTuple):
    person_id: int
    name: str | None
    by: str
    since: datetime


def histories(
    session: Session, troubled_since: datetime, since: datetime
) -> Iterator[list[Written]]:
    """For each named member who has lately been amber or graver: their messages, oldest first."""
    troubled = select(MessageRow.person_id).where(
        troubled_since <= WRITTEN_AT,
        at_least(LEVEL_AS_WRITTEN, Level.AMBER),
    )
    people = sorted(set(session.scalars(troubled)))
    query = (
        select(MessageRow.id, MessageRow.person_id, PersonRow.name, MessageRow.thread_id)
        .add_columns(WRITTEN_AT, LEVEL_AS_WRITTEN, TONE, REPLY)
        .add_columns(case((MessageRow.triage.in_(["crisis", "red"]), ScoreRow.reasons)))
        .add_columns(func.coalesce(_Parent.person_id, ThreadRow.author_id))
        .join_from(MessageRow, PersonRow)
        .join(ThreadRow, ThreadRow.id == MessageRow.thread_id)
        .outerjoin(ScoreRow, ScoreRow.message_id == MessageRow.id)
        .outerjoin(_Parent, _Parent.id == MessageRow.parent_id)
        .where(since <= WRITTEN_AT, PersonRow.name.is_not(None))
        .order_by(MessageRow.person_id, WRITTEN_AT, MessageRow.id)
    )
    for start in range(0, len(people), _PEOPLE_AT_ONCE):
        some = MessageRow.person_id.in_(people[start : start + _PEOPLE_AT_ONCE])
        rows = starmap(Written, session.connection().execute(query.where(some)))
        yield from (list(theirs) for _, theirs in groupby(rows, attrgetter("person_id")))


def stored_values(session: Session) -> dict[SignKey, Values]:
    """What the rules wrote, without who has looked."""
    columns = [column for column in SignRow.__table__.c if not column.key.startswith("looked")]
    return {(row.message_id, row.kind): row._asdict() for row in session.execute(select(*columns))}


def write_signs(session: Session, signs: Sequence[Values]) -> None:
    """Leaves out those whose message was erased or taken back since the rules read it."""
    standing = (
        select(MessageRow.id, MessageRow.person_id)
        .join(PersonRow)
        .where(
            MessageRow.id.in_([sign["message_id"] for sign in signs]), PersonRow.name.is_not(None)
        )
    )
    writers = dict(session.execute(standing).all())
    if rows := [sign for sign in signs if writers.get(sign["message_id"]) == sign["person_id"]]:
        insert = upsert(session, SignRow)
        latest = {name: insert.excluded[name] for name in rows[0]}
        session.connection().execute(
            insert.on_conflict_do_update(index_elements=["message_id", "kind"], set_=latest), rows
        )


def drop_signs(session: Session, keys: Collection[SignKey]) -> None:
    session.execute(delete(SignRow).where(tuple_(SignRow.message_id, SignRow.kind).in_(keys)))


def mark_looked_at(
    session: Session, person_id: int, keys: Collection[SignKey], account_id: int, now: datetime
) -> bool:
    """Returns whether any of them was still waiting for a look."""
    marked = session.connection().execute(
        update(SignRow)
        .where(SignRow.person_id == person_id, SignRow.looked_at.is_(None))
        .where(tuple_(SignRow.message_id, SignRow.kind).in_(keys))
        .values(looked_by=account_id, looked_at=now)
    )
    return marked.rowcount > 0


_SIGNS = (
    select(SignRow.message_id, SignRow.kind, SignRow.entry, SignRow.person_id, PersonRow.name)
    .add_columns(MessageRow.thread_id, MessageRow.triage, SignRow.written_at, SignRow.why)
    .add_columns(AccountRow.name, SignRow.looked_at)
    .join_from(SignRow, PersonRow)
    .join(MessageRow, MessageRow.id == SignRow.message_id)
    .outerjoin(AccountRow, AccountRow.id == SignRow.looked_by)
    .order_by(SignRow.written_at)
)
_WAITS = SignRow.looked_at.is_(None)
_WAITING_PEOPLE = select(func.count(SignRow.person_id.distinct())).where(_WAITS)


def signs_of(session: Session, person_id: int) -> list[StoredSign]:
    rows = session.connection().execute(_SIGNS.where(SignRow.person_id == person_id))
    return list(starmap(StoredSign, rows))


def entries(session: Session, kind: str, skipped: int, limit: int) -> list[list[StoredSign]]:
    """Those that wait for a look come first, and then the newest."""
    order = (func.max(case((_WAITS, 1), else_=0)), func.max(SignRow.written_at), SignRow.entry)
    page = select(SignRow.entry).where(SignRow.kind == kind).group_by(SignRow.entry)
    page = page.order_by(*(column.desc() for column in order)).offset(skipped).limit(limit)
    found: dict[int, list[StoredSign]] = {entry: [] for entry in session.scalars(page)}
    for row in session.execute(_SIGNS.where(SignRow.kind == kind, SignRow.entry.in_(found))):
        found[row.entry].append(StoredSign(*row))
    return list(found.values())


def count_entries(session: Session) -> dict[str, tuple[int, int]]:
    """By kind: all of them, and those that wait for a look."""
    counts = (
        func.count(SignRow.entry.distinct()),
        func.count(case((_WAITS, SignRow.entry)).distinct()),
    )
    rows = session.execute(select(SignRow.kind, *counts).group_by(SignRow.kind))
    return {kind: (total, waiting) for kind, total, waiting in rows}


def count_waiting_people(session: Session) -> int:
    return session.connection().execute(_WAITING_PEOPLE).scalar_one()


def watches(session: Session) -> list[Watch]:
    """Newest first."""
    query = select(WatchRow.person_id, PersonRow.name, AccountRow.name, WatchRow.since)
    query = query.join_from(WatchRow, PersonRow).join(AccountRow).order_by(WatchRow.since.desc())
    return list(starmap(Watch, session.execute(query)))
