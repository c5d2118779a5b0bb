"""The query behind each exported table: the keys of its rows in order, and their columns."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Date,
    Integer,
    Select,
    SQLColumnExpression,
    Text,
    case,
    cast,
    func,
    literal_column,
    null,
    select,
    type_coerce,
    union_all,
)
from sqlalchemy.orm import Session, aliased

from db.cases.labels import TEACHES
from db.cases.listing import ranks
from db.engine import is_sqlite
from db.reporting.definitions import IS_PERSON, LAST_LABEL, counted_cases
from db.scoring.helpfulness import RATING, REPLY
from db.tables.accounts import AccountRow
from db.tables.base import utcnow
from db.tables.cases import CaseRow, DecisionRow
from db.tables.forum import (
    FORGOTTEN,
    NOT_GREEN,
    WRITTEN_AT,
    MessageRow,
    PersonRow,
    SourceRow,
    TextRow,
    ThreadRow,
)
from db.tables.reporting import FirstEpisodeRow, FirstLabelRow, StudyRow, TallyRow
from db.tables.scoring import TONE, ScoreRow, SecondOpinionRow
from db.tables.threads import CodingRow, SampledRow, SampleRow, TagRow
from db.threads.filters import COMMUNITY, PENDING, Selection, level_word

AnySelect = Select[*tuple[Any, ...]]

LABELS = ("crisis", "red", "amber", "green", "unread")
_LABEL = func.coalesce(MessageRow.triage, "unread")
_CODE_LISTS = (ScoreRow.reasons, ScoreRow.concerns, ScoreRow.harms, ScoreRow.marks)
_Second = SecondOpinionRow
_SECOND_LABELS = (_Second.model, _Second.triage, _Second.reply)
_SECOND_CODE_LISTS = (_Second.concerns, _Second.harms, _Second.marks)

_THREAD = (SourceRow.name.label("source"), ThreadRow.external_id.label("thread_id"))

_PLACE = ("day", "source", "community")  # what a row of daily counts is about
# By position, since a table's own `community` would be taken for the name.
_BY_PLACE: list[ColumnElement[Any]] = [literal_column(place) for place in "123"]


class ExportQuery(NamedTuple):
    rows: AnySelect  # with the key as its first column
    key: SQLColumnExpression[int] | None = None  # None: `rows` is one sum, and is read in one go
    keys: Select[int] | None = None
    repeats_keys: bool = False  # a key may have several rows


def read_keys(session: Session, query: ExportQuery) -> Iterator[Sequence[int]]:
    assert query.keys is not None
    return session.connection().scalars(query.keys.execution_options(yield_per=500)).partitions()


def count_rows(session: Session, query: ExportQuery) -> int:
    if query.key is None or query.keys is None:
        rows = query.rows
    elif query.repeats_keys:
        rows = query.rows.where(query.key.in_(query.keys.order_by(None).correlate(None)))
    else:
        rows = query.keys
    return session.scalar(select(func.count()).select_from(rows.order_by(None).subquery())) or 0


def writers(session: Session, query: ExportQuery) -> Sequence[int]:
    """Everyone whose words are in an export of messages, or of threads' first messages."""
    assert query.keys is not None
    keys = query.keys.order_by(None)
    if query.key is ThreadRow.id:
        firsts = keys.with_only_columns(ThreadRow.first_message_id).correlate(None)
        keys = select(MessageRow.id).where(MessageRow.id.in_(firsts))
    people = keys.with_only_columns(MessageRow.person_id, maintain_column_froms=True)
    return session.scalars(people.where(MessageRow.has_text).distinct()).all()


def model_versions(session: Session) -> dict[str, int]:
    """How many of the store's messages each has scored."""
    version = ScoreRow.model_version
    query = select(version, func.count()).group_by(version).order_by(version)
    return dict(iter(session.execute(query)))


def messages(session: Session, selection: Selection, with_text: bool) -> ExportQuery:
    parent = aliased(MessageRow)
    numbered_parent = select(parent.external_id).where(parent.id == MessageRow.parent_id)
    parent_id = func.coalesce(MessageRow.parent_external_id, numbered_parent.scalar_subquery())
    parent_is_named = MessageRow.parent_external_id.is_not(None)
    unread_reason = case(
        (MessageRow.deleted, func.coalesce(FORGOTTEN, "deleted")),
        (~MessageRow.has_text, "empty"),
        (MessageRow.triage_model.is_(None), PENDING),
        else_=ScoreRow.unread_reason,
    )
    rows = _naming_messages(
        case((parent_is_named, MessageRow.parent_kind), else_=MessageRow.kind).label("parent_kind"),
        parent_id.label("parent_id"),
        MessageRow.position,
        PersonRow.name.label("author"),
        MessageRow.created_at,
        case((MessageRow.person_id == ThreadRow.author_id, 1), else_=0).label("by_thread_author"),
        _LABEL.label("triage"),
        MessageRow.triage_model,
        MessageRow.triage_human,
        unread_reason.label("unread_reason"),
        *(cast(codes, Text).label(codes.key) for codes in _CODE_LISTS),
        *(ScoreRow.p_imminent, ScoreRow.language),
        *(ScoreRow.p_green, ScoreRow.p_amber, ScoreRow.p_red, ScoreRow.p_crisis),
        *(REPLY.label("reply"), ScoreRow.reply.label("reply_model"), RATING.label("reply_human")),
        *(ScoreRow.helpfulness, ScoreRow.p_harmful, TONE),
        ScoreRow.forecast.label("tone_forecast"),
        ScoreRow.forecast_low.label("tone_forecast_low"),
        ScoreRow.forecast_high.label("tone_forecast_high"),
        ScoreRow.model_version,
        *(label.label(f"reader_{label.key}") for label in _SECOND_LABELS),
        *(cast(codes, Text).label(f"reader_{codes.key}") for codes in _SECOND_CODE_LISTS),
        _Second.first_triage.label("triage_before_reader"),
        _Second.first_reply.label("reply_before_reader"),
    )
    rows = rows.join(PersonRow, PersonRow.id == MessageRow.person_id).outerjoin(ScoreRow)
    rows = rows.outerjoin(_Second, _Second.message_id == MessageRow.id)
    if with_text:
        rows = rows.add_columns(_Second.sentence.label("reader_sentence"))
        rows = rows.add_columns(_Second.translation.label("reader_translation"))
        rows = rows.add_columns(MessageRow.thread_id.label("thread_key"), MessageRow.url)
        rows = rows.add_columns(TextRow.title, TextRow.body)
        rows = rows.outerjoin(TextRow, TextRow.message_id == MessageRow.id)
    return _by_message(session, selection, rows)


def decisions(session: Session, selection: Selection, with_text: bool) -> ExportQuery:
    rows = _naming_messages(
        *(DecisionRow.task, DecisionRow.label, DecisionRow.origin, DecisionRow.decided_at),
        *(DecisionRow.model_label, DecisionRow.model_version),
        case((TEACHES, 1), else_=0).label("of_present_words"),
    )
    rows = _signed(rows, DecisionRow).order_by(DecisionRow.task.desc())
    return _by_message(session, selection, rows, MessageRow.id.in_(select(DecisionRow.message_id)))


def tags(session: Session, selection: Selection, with_text: bool) -> ExportQuery:
    rows = _naming_messages(TagRow.name.label("tag"), TagRow.at.label("tagged_at"))
    rows = _signed(rows, TagRow).order_by(TagRow.name)
    return _by_message(session, selection, rows, MessageRow.id.in_(select(TagRow.message_id)))


def codings(session: Session, selection: Selection, with_text: bool) -> ExportQuery:
    rows = _naming_messages(
        *(SampleRow.name.label("sample"), SampleRow.task, CodingRow.label),
        *(CodingRow.at.label("coded_at"), SampledRow.model_label, SampledRow.model_version),
    )
    member = (SampledRow.sample_id == SampleRow.id) & (SampledRow.message_id == MessageRow.id)
    rows = _signed(rows, CodingRow).join(SampleRow, SampleRow.id == CodingRow.sample_id)
    rows = rows.join(SampledRow, member).order_by(SampleRow.id, CodingRow.account_id)
    allowed = CodingRow.sample_id.in_(selection.samples)
    coded = MessageRow.id.in_(select(CodingRow.message_id).where(allowed))
    return _by_message(session, selection, rows.where(allowed), coded)


def daily(session: Session, selection: Selection, with_text: bool) -> ExportQuery:
    written = _daily_messages(session, selection)
    counts = written.selected_columns.keys()[len(_PLACE) :]
    opened = counted_cases(
        *_place(session, FirstEpisodeRow.opened_at, CaseRow.community),
        *(func.count() if name == "cases" else literal_column("0") for name in counts),
    )
    opened = opened.join(ThreadRow, ThreadRow.id == CaseRow.thread_id).join(SourceRow)
    opened = opened.where(*selection.of_cases(session)).group_by(*_BY_PLACE)
    both = union_all(written, opened).subquery().c
    place = [both[name] for name in _PLACE]
    rows = select(*place, *(cast(func.sum(both[name]), Integer).label(name) for name in counts))
    return ExportQuery(rows.group_by(*place).order_by(*(part.nulls_first() for part in place)))


def _daily_messages(session: Session, selection: Selection) -> AnySelect:
    counted = {
        "messages": MessageRow.id,
        "people": case((IS_PERSON, PersonRow.id)).distinct(),
        "threads": case((MessageRow.opens, 1)),
        "cases": null(),
        **{label: case({label: 1}, value=LAST_LABEL) for label in LABELS},
        "no_label": case((LAST_LABEL.is_(None), 1)),
        "deleted": case((MessageRow.deleted, 1)),
        **{f"first_{label}": case((FirstLabelRow.triage == label, 1)) for label in LABELS},
    }
    counts = (func.count(each).label(name) for name, each in counted.items())
    return (
        select(*_place(session, WRITTEN_AT, COMMUNITY), *counts)
        .join_from(MessageRow, ThreadRow)
        .join(SourceRow, SourceRow.id == MessageRow.source_id)
        .join(PersonRow, PersonRow.id == MessageRow.person_id)
        .outerjoin(TallyRow, TallyRow.message_id == MessageRow.id)
        .outerjoin(FirstLabelRow, FirstLabelRow.message_id == MessageRow.id)
        .where(*_wanted(session, selection))
        .group_by(*_BY_PLACE)
    )


def _place(
    session: Session, moment: SQLColumnExpression[datetime], community: SQLColumnExpression[Any]
) -> list[ColumnElement[Any]]:
    in_utc = moment if is_sqlite(session) else func.timezone("UTC", moment)
    parts = (type_coerce(func.date(in_utc), Date), SourceRow.name, community)
    return [part.label(name) for name, part in zip(_PLACE, parts, strict=True)]


def threads(session: Session, selection: Selection, with_text: bool) -> ExportQuery:
    held = aliased(MessageRow)
    inside = held.thread_id == ThreadRow.id
    counts = {
        "people": select(func.count(held.person_id.distinct()))
        .join_from(held, PersonRow)
        .where(inside, IS_PERSON)
        .correlate(ThreadRow),
        "author_messages": select(
            func.count(case((held.person_id == ThreadRow.author_id, 1)))
        ).where(inside),
        "cases": counted_cases(func.count()).where(CaseRow.thread_id == ThreadRow.id),
    }
    rows: AnySelect = (
        select(
            ThreadRow.id.label("thread_key"),
            *_THREAD,
            *(ThreadRow.community, PersonRow.name.label("author")),
            *(ThreadRow.started_at, ThreadRow.last_at, ThreadRow.message_count.label("messages")),
            *(count.scalar_subquery().label(name) for name, count in counts.items()),
            func.coalesce(ThreadRow.triage, PENDING).label("triage"),
            MessageRow.triage.label("first_triage"),
            TONE.label("first_tone"),
            *(ThreadRow.tone_shift, ThreadRow.helpfulness, ThreadRow.harmful_replies),
            ScoreRow.model_version,
        )
        .join_from(ThreadRow, SourceRow)
        .join(MessageRow, MessageRow.id == ThreadRow.first_message_id)
        .outerjoin(PersonRow, PersonRow.id == ThreadRow.author_id)
        .outerjoin(ScoreRow, ScoreRow.message_id == MessageRow.id)
    )
    if with_text:
        rows = rows.add_columns(MessageRow.url, TextRow.title, TextRow.body)
        rows = rows.outerjoin(TextRow, TextRow.message_id == MessageRow.id)
    keys = select(ThreadRow.id).where(*selection.of_threads(session))
    return ExportQuery(rows, ThreadRow.id, keys.order_by(*_thread_order(session)))


def cases(session: Session, selection: Selection, with_text: bool) -> ExportQuery:
    ranked = ranks(utcnow())
    rows = (
        select(
            CaseRow.id.label("case_id"),
            *_THREAD,
            *(MessageRow.kind, MessageRow.external_id.label("message_id")),
            *(CaseRow.community, PersonRow.name.label("person")),
            level_word(FirstEpisodeRow.level).label("first_level"),
            level_word(CaseRow.level).label("level"),
            *(CaseRow.state, CaseRow.outcome, FirstEpisodeRow.opened_at, CaseRow.since),
            *(CaseRow.first_claimed_at, CaseRow.deadline, CaseRow.closed_at),
            (CaseRow.staff_reply_seconds / 60).label("minutes_to_staff_reply"),
            CaseRow.episode.label("openings"),
            case((CaseRow.answered, 1), else_=0).label("answered"),
            case((CaseRow.escalated, 1), else_=0).label("escalated"),
            ranked.c.rank,
            cast(CaseRow.concerns, Text).label("concerns"),
            case((CaseRow.imminent, 1), else_=0).label("imminent"),
            case((CaseRow.to_check, 1), else_=0).label("content_to_check"),
        )
        .join_from(CaseRow, ThreadRow)
        .join(SourceRow, SourceRow.id == ThreadRow.source_id)
        .join(MessageRow, MessageRow.id == CaseRow.message_id)
        .join(PersonRow, PersonRow.id == CaseRow.person_id)
        .outerjoin(FirstEpisodeRow, FirstEpisodeRow.case_id == CaseRow.id)
        .outerjoin(ranked, ranked.c.id == CaseRow.id)
    )
    keys = counted_cases(CaseRow.id).join(ThreadRow, ThreadRow.id == CaseRow.thread_id)
    keys = keys.where(*selection.of_cases(session))
    return ExportQuery(rows, CaseRow.id, keys.order_by(CaseRow.id))


def study_names(session: Session) -> list[str]:
    return sorted(session.scalars(select(StudyRow.name)))


def _thread_order(session: Session) -> list[ColumnElement[Any]]:
    """From the oldest on, in an order that does not depend on how they arrived."""
    name = ThreadRow.external_id
    same_everywhere = "BINARY" if is_sqlite(session) else "C"
    by_name = (func.length(name), name.collate(same_everywhere))
    return [ThreadRow.started_at.asc(), *by_name, ThreadRow.source_id.asc()]


def _naming_messages(*columns: Any) -> AnySelect:
    return (
        select(
            MessageRow.id.label("key"),
            SourceRow.name.label("source"),
            MessageRow.kind,
            MessageRow.external_id.label("message_id"),
            ThreadRow.external_id.label("thread_id"),
            COMMUNITY.label("community"),
            *columns,
        )
        .join_from(MessageRow, ThreadRow)
        .join(SourceRow, SourceRow.id == MessageRow.source_id)
    )


def _signed(rows: AnySelect, table: type[DecisionRow | TagRow | CodingRow]) -> AnySelect:
    rows = rows.add_columns(AccountRow.username.label("staff"))
    rows = rows.join(table, table.message_id == MessageRow.id)
    return rows.outerjoin(AccountRow, AccountRow.id == table.account_id)


def _by_message(
    session: Session, selection: Selection, rows: AnySelect, *also: ColumnElement[bool]
) -> ExportQuery:
    keys = select(MessageRow.id).join(ThreadRow).where(*_wanted(session, selection), *also)
    keys = keys.order_by(*_thread_order(session), MessageRow.position)
    return ExportQuery(rows, MessageRow.id, keys, repeats_keys=bool(also))


def _wanted(session: Session, selection: Selection) -> list[ColumnElement[bool]]:
    filters, wanted = selection.filters, selection.of_messages(session)
    # These follow from the rest. They let an index find the few messages of a narrow filter.
    if filters.labels and "green" not in filters.labels:
        wanted.append(NOT_GREEN)
    if filters.communities:
        own = MessageRow.community
        wanted.append(own.in_(filters.communities) | own.is_(None))
    return wanted
