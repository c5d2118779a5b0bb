"""One member: who they are, and all that they and the team have written, in order of time."""

from collections.abc import Collection, Sequence
from datetime import datetime
from enum import IntEnum
from typing import Any, NamedTuple

from sqlalchemy import (
    BindParameter,
    ColumnElement,
    Select,
    bindparam,
    func,
    literal,
    or_,
    select,
    union_all,
)
from sqlalchemy.orm import InstrumentedAttribute, Session, aliased

from db.cases.recent_risk import LEVEL_AS_WRITTEN
from db.scoring.helpfulness import REPLY
from db.tables.accounts import AccountRow
from db.tables.cases import CaseRow, EscalationRow, NoteRow, PastEpisodeRow, WatchRow
from db.tables.forum import (
    FORGOTTEN,
    WAS_ERASED,
    WRITTEN_AT,
    FormerNameRow,
    MessageRow,
    PersonRow,
    SourceRow,
    TextRow,
    ThreadRow,
)
from db.tables.scoring import TONE, ScoreRow


class EntryKind(IntEnum):
    """At one moment, the greater stands above the lesser."""

    MESSAGE = 0
    PAST_EPISODE = 1
    CASE = 2
    ESCALATION = 3
    NOTE = 4


class Entry(NamedTuple):
    at: datetime
    kind: int
    id: int
    episode: int


class Profile(NamedTuple):
    id: int
    name: str | None
    erased: bool | None
    source: str
    messages: int
    first_at: datetime | None
    last_at: datetime | None
    watched_since: datetime | None


class OwnMessage(NamedTuple):
    id: int
    thread_id: int
    at: datetime
    community: str | None
    opens: bool
    url: str | None
    deleted: bool
    revision: int
    forgotten: str | None
    triage: str | None
    triage_human: str | None
    level_as_written: int | None
    tone: float | None
    reply: str | None
    concerns: list[str] | None
    marks: list[str] | None
    reasons: list[str] | None
    highlights: list[tuple[str, int, int]] | None
    quotations: list[tuple[str, int, int]] | None
    title: str | None
    body: str | None
    thread_title: str | None


def _over_their_messages(aggregate: Any) -> Any:
    return select(aggregate).where(MessageRow.person_id == PersonRow.id).scalar_subquery()


_PROFILES = (
    select(PersonRow.id, PersonRow.name, WAS_ERASED, SourceRow.name)
    .add_columns(
        *map(_over_their_messages, (func.count(), func.min(WRITTEN_AT), func.max(WRITTEN_AT)))
    )
    .add_columns(WatchRow.since)
    .join_from(PersonRow, SourceRow)
    .outerjoin(WatchRow)
    .where(PersonRow.id.in_(bindparam("people", expanding=True)))
)

_PERSON: BindParameter[int] = bindparam("person")
_THEIR_CASE = (CaseRow.person_id == _PERSON, CaseRow.merged_into.is_(None))


def _entries(kind: EntryKind, at: Any, id_: Any, episode: Any = None) -> Select[*tuple[Any, ...]]:
    episode = literal(0) if episode is None else episode
    return select(
        at.label("at"), literal(kind.value).label("kind"), id_.label("id"), episode.label("episode")
    )


_ENTRIES = {
    EntryKind.MESSAGE: _entries(EntryKind.MESSAGE, WRITTEN_AT, MessageRow.id).where(
        MessageRow.person_id == _PERSON
    ),
    EntryKind.PAST_EPISODE: _entries(
        EntryKind.PAST_EPISODE, PastEpisodeRow.since, CaseRow.id, PastEpisodeRow.episode
    )
    .join_from(CaseRow, PastEpisodeRow)
    .where(CaseRow.person_id == _PERSON),
    # Beside the message that it is about, even if that was imported days after it was written.
    EntryKind.CASE: _entries(EntryKind.CASE, WRITTEN_AT, CaseRow.id)
    .join_from(CaseRow, MessageRow, MessageRow.id == CaseRow.message_id)
    .where(*_THEIR_CASE),
    EntryKind.ESCALATION: _entries(EntryKind.ESCALATION, EscalationRow.told_at, EscalationRow.id)
    .join_from(CaseRow, EscalationRow)
    .where(*_THEIR_CASE),
    EntryKind.NOTE: _entries(EntryKind.NOTE, NoteRow.at, NoteRow.id).where(
        NoteRow.person_id == _PERSON
    ),
}

_Opening = aliased(TextRow)
_MESSAGES = (
    select(MessageRow.id, MessageRow.thread_id, WRITTEN_AT, MessageRow.community, MessageRow.opens)
    .add_columns(MessageRow.url, MessageRow.deleted, MessageRow.revision, FORGOTTEN)
    .add_columns(MessageRow.triage, MessageRow.triage_human, LEVEL_AS_WRITTEN, TONE, REPLY)
    .add_columns(ScoreRow.concerns, ScoreRow.marks, ScoreRow.reasons)
    .add_columns(ScoreRow.highlights, ScoreRow.quotations)
    .add_columns(TextRow.title, TextRow.body, _Opening.title)
    .join_from(MessageRow, ThreadRow)
    .outerjoin(TextRow, TextRow.message_id == MessageRow.id)
    .outerjoin(ScoreRow, ScoreRow.message_id == MessageRow.id)
    .outerjoin(_Opening, _Opening.message_id == ThreadRow.first_message_id)
    .where(MessageRow.id.in_(bindparam("messages", expanding=True)))
)


def profiles(session: Session, person_ids: Collection[int]) -> dict[int, Profile]:
    rows = session.connection().execute(_PROFILES, {"people": list(person_ids)})
    return {row.id: Profile(*row) for row in rows}


def people_called(session: Session, typed: str, limit: int) -> list[int]:
    """Those whose name, or a former one, holds what was typed. The closest come first."""

    # SQLite, and PostgreSQL in the C locale, ignore the case of ASCII alone.
    spellings = {typed} if typed.isascii() else {typed, typed.lower(), typed.title()}
    is_sqlite = session.get_bind().dialect.name == "sqlite"

    def holds(name: InstrumentedAttribute[Any]) -> ColumnElement[bool]:
        # SQLite's LIKE is over twice as fast without lower().
        contains = name.contains if is_sqlite else name.icontains
        return or_(*(contains(each, autoescape=True) for each in spellings))

    names = union_all(
        select(PersonRow.id, PersonRow.name).where(holds(PersonRow.name)),
        select(FormerNameRow.person_id, FormerNameRow.name).where(holds(FormerNameRow.name)),
    ).subquery()
    closest = select(names.c.id).order_by(func.length(names.c.name), names.c.name).limit(limit)
    return list(dict.fromkeys(session.scalars(closest)))


def entries(
    session: Session, person_id: int, kinds: Collection[EntryKind], skipped: int, limit: int
) -> list[Entry]:
    """Newest first."""
    query = union_all(*(_ENTRIES[kind] for kind in kinds))
    query = query.order_by(*(column.desc() for column in query.selected_columns))
    rows = session.connection().execute(query.offset(skipped).limit(limit), {"person": person_id})
    return [Entry(*row) for row in rows]


_TOTALS = select(
    *(
        select(func.count()).select_from(_ENTRIES[kind].subquery()).scalar_subquery()
        for kind in (EntryKind.CASE, EntryKind.ESCALATION, EntryKind.NOTE)
    )
)


def count_cases_escalations_and_notes(session: Session, person_id: int) -> tuple[int, int, int]:
    cases, escalations, notes = session.connection().execute(_TOTALS, {"person": person_id}).one()
    return cases, escalations, notes


def own_messages(session: Session, message_ids: Collection[int]) -> list[OwnMessage]:
    rows = session.connection().execute(_MESSAGES, {"messages": list(message_ids)})
    return [OwnMessage(*row) for row in rows]


def past_episodes(session: Session, case_ids: Collection[int]) -> Sequence[PastEpisodeRow]:
    return session.scalars(select(PastEpisodeRow).where(PastEpisodeRow.case_id.in_(case_ids))).all()


def escalations(session: Session, ids: Collection[int]) -> Sequence[tuple[EscalationRow, str]]:
    """Each with its writer's name."""
    query = select(EscalationRow, AccountRow.name).join(AccountRow)
    return session.execute(query.where(EscalationRow.id.in_(ids))).all()


def notes(session: Session, ids: Collection[int]) -> Sequence[tuple[NoteRow, str]]:
    """Each with its writer's name."""
    query = select(NoteRow, AccountRow.name).join(AccountRow)
    return session.execute(query.where(NoteRow.id.in_(ids))).all()
