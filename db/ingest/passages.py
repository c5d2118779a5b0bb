"""The places, outside someone's own messages, where their name or words may stand."""

from collections.abc import Collection, Iterator, Sequence
from itertools import starmap
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Text,
    cast,
    delete,
    func,
    literal,
    null,
    or_,
    select,
    union,
    update,
)
from sqlalchemy.orm import InstrumentedAttribute, Session

from db.cases.wordings import ERASED
from db.reporting.export import AnySelect
from db.tables.accounts import AccountRow
from db.tables.cases import (
    CaseRow,
    EscalationRow,
    HandoverRow,
    HoldExtensionRow,
    KeptWordingRow,
    NoteRow,
    ReportRow,
)
from db.tables.forum import MessageRow, OtherWordingRow, PersonRow, TextRow, ThreadRow
from db.tables.reporting import CohortListRow, StudyRow
from db.tables.scoring import ScoreRow
from db.tables.service import JobRow, SettingRow
from db.tables.threads import SampleRow, SavedFilterRow, TagRow
from db.threads.reading import communities

NOTE, TOLD, RESULT, HANDOVER = "Note", "Escalation", "Escalation's result", "Hand-over note"
SAVED_FILTER, HOLD_REASON = "Saved filter", "Reason for a hold"
REPORT = "Member's report"

# What the team writes, by what each is called. A text is known by its row, and a name by itself.
_FREE_TEXT: dict[str, InstrumentedAttribute[str]] = {
    NOTE: NoteRow.text,
    TOLD: EscalationRow.told,
    RESULT: EscalationRow.result,
    HANDOVER: HandoverRow.note,
    HOLD_REASON: HoldExtensionRow.reason,
    REPORT: ReportRow.note,
}
_NAMES: dict[str, InstrumentedAttribute[str]] = {
    "Tag": TagRow.name,
    "Sample": SampleRow.name,
    "List of people": CohortListRow.name,
}


class Passage(NamedTuple):
    kind: str
    text: str
    key: Any = None  # of its row
    case_id: int | None = None
    about: int | None = None  # the member
    source_id: int | None = None  # that member's

    def __repr__(self) -> str:
        return f"Passage({self.kind})"  # members' words stay out of logs


class OwnWords(NamedTuple):
    title: str
    body: str
    quotations: list[list[str | int]] | None

    def __repr__(self) -> str:
        return "OwnWords()"


class SimilarName(NamedTuple):
    name: str
    source_id: int


class NearbyLink(NamedTuple):
    id: int  # of its message
    url: str
    community: str | None
    title: str | None  # of the thread, where they opened it
    opened: bool


def rewritable(session: Session) -> Iterator[Passage]:
    """All that erasure can rewrite or remove."""
    member = (PersonRow.id, PersonRow.source_id)
    queries: list[AnySelect] = [
        select(literal(NOTE), NoteRow.text, NoteRow.id, NoteRow.case_id, *member).join_from(
            NoteRow, PersonRow
        ),
        *(
            select(literal(kind), _FREE_TEXT[kind], EscalationRow.id, CaseRow.id, *member)
            .join_from(EscalationRow, CaseRow)
            .join(PersonRow, PersonRow.id == CaseRow.person_id)
            for kind in (TOLD, RESULT)
        ),
        select(
            literal(HOLD_REASON), HoldExtensionRow.reason, HoldExtensionRow.id, null(), *member
        ).join_from(HoldExtensionRow, PersonRow),
        select(literal(HANDOVER), HandoverRow.note, HandoverRow.id),
        select(literal(REPORT), ReportRow.note, ReportRow.id),
        *(select(literal(kind), column).distinct() for kind, column in _NAMES.items()),
    ]
    for query in queries:
        yield from (Passage(*row) for row in session.execute(query) if row[1])
    for saved in session.scalars(select(SavedFilterRow)):
        typed = (*saved.parameters.get("q", ()), *saved.parameters.get("tag", ()))
        text = " ".join([f"{saved.name}:", *(f"“{each}”" for each in typed)])
        yield Passage(SAVED_FILTER, text, (saved.account_id, saved.name))


def fixed(session: Session) -> Iterator[Passage]:
    """What erasure must leave as it is, since other things depend on it."""
    yield from (Passage("Community", name) for name in communities(session))
    yield from (Passage("Study", name) for name in session.scalars(select(StudyRow.name)))
    for kind, column in (("Setting", SettingRow.value), ("Analysis", JobRow.parameters)):
        for value in session.scalars(select(column)):
            yield from (Passage(kind, text) for text in _strings(value))


def rewrite(session: Session, passage: Passage, text: str) -> None:
    """Unless someone has changed it since it was read."""
    if passage.kind == SAVED_FILTER:
        account_id, name = passage.key
        session.execute(delete(SavedFilterRow).filter_by(account_id=account_id, name=name))
        return
    column = (_FREE_TEXT | _NAMES)[passage.kind]
    text = text or ("" if passage.kind == RESULT else ERASED)
    same = update(column.class_).where(column == passage.text)
    if passage.kind in _FREE_TEXT:
        same = same.filter_by(id=passage.key)
    else:
        taken, stem, number = set(session.scalars(select(column).distinct())), text, 1
        while text in taken:
            text = f"{stem} {(number := number + 1)}"
    session.execute(same.values({column: text}))


def pass_note_on(session: Session, note_id: int, person_id: int) -> None:
    session.execute(
        update(NoteRow)
        .where(NoteRow.id == note_id)
        .values(person_id=person_id, case_id=None, is_plan=False)
    )


def words_of(session: Session, person_id: int) -> Iterator[OwnWords]:
    """Every wording of theirs that is held."""
    theirs, none = MessageRow.person_id == person_id, cast(null(), Text).label("quotations")
    writer = func.coalesce(OtherWordingRow.person_id, MessageRow.person_id)
    for query in (
        select(TextRow.title, TextRow.body, ScoreRow.quotations)
        .join_from(MessageRow, TextRow)
        .outerjoin(ScoreRow)
        .where(theirs),
        select(KeptWordingRow.title, KeptWordingRow.body, none).join(MessageRow).where(theirs),
        select(OtherWordingRow.title, OtherWordingRow.body, none)
        .join(MessageRow)
        .where(writer == person_id),
    ):
        yield from starmap(OwnWords, session.execute(query.execution_options(yield_per=1000)))


def known_to_moderators(session: Session, person_id: int) -> dict[str, int]:
    """The ids, by name, of the others whom a note is likely to speak of."""
    threads = select(MessageRow.thread_id).where(MessageRow.person_id == person_id)
    ids = union(
        select(CaseRow.person_id),
        select(NoteRow.person_id),
        select(MessageRow.person_id).where(MessageRow.thread_id.in_(threads)),
    )
    query = select(PersonRow.name, PersonRow.id).where(
        PersonRow.id.in_(ids), PersonRow.id != person_id
    )
    return {name: id_ for name, id_ in session.execute(query) if name}


def alike_in_name(session: Session, person_id: int, names: Collection[str]) -> list[SimilarName]:
    """Other members whose names may hold one of these."""
    query = select(PersonRow.name, PersonRow.source_id).where(PersonRow.id != person_id)
    return list(
        starmap(SimilarName, session.execute(query.where(_may_hold(PersonRow.name, names))))
    )


def team_names(session: Session) -> Sequence[str]:
    return session.scalars(select(AccountRow.name)).all()


def may_name(
    session: Session, person: PersonRow, names: Collection[str]
) -> Iterator[tuple[int, str]]:
    """The id and text of other people's messages on their forum. It reads every text."""
    query = (
        select(MessageRow.id, TextRow.title + "\n" + TextRow.body)
        .join_from(TextRow, MessageRow)
        .where(_may_hold(TextRow.title, names) | _may_hold(TextRow.body, names), *_others(person))
    )
    return iter(session.execute(query.execution_options(yield_per=1000)))


def links_near(session: Session, person: PersonRow, names: Collection[str]) -> list[NearbyLink]:
    """Other people's links that are in a thread of theirs, or may hold their name."""
    opened = ThreadRow.author_id.is_not_distinct_from(person.id)
    encoded = MessageRow.url.contains("%", autoescape=True)
    rows = session.execute(
        select(MessageRow.id, MessageRow.url, MessageRow.community, TextRow.title)
        .add_columns(opened.label("opened"))
        .join_from(MessageRow, ThreadRow)
        .outerjoin(TextRow, opened & (TextRow.message_id == ThreadRow.first_message_id))
        .where(MessageRow.url.is_not(None), *_others(person))
        .where(opened | encoded | _may_hold(MessageRow.url, names))
    )
    return list(starmap(NearbyLink, rows))


def _others(person: PersonRow) -> tuple[ColumnElement[bool], ...]:
    return MessageRow.source_id == person.source_id, MessageRow.person_id != person.id


def _may_hold(column: InstrumentedAttribute[Any], names: Collection[str]) -> ColumnElement[bool]:
    """A rough sieve. SQLite ignores the case of ASCII alone, so any other character matches all."""
    patterns = ("".join(c if c.isascii() and c.isalnum() else "_" for c in name) for name in names)
    return or_(*(column.ilike(f"%{pattern}%") for pattern in patterns))


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings(each)
