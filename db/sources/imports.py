"""Past imports, the messages that each brought, and removing those when it is taken back."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Column, ColumnElement, delete, exists, func, or_, select, union, update
from sqlalchemy.orm import Session

from db.reporting.counts import untally
from db.statements import insert_rows, upsert
from db.tables import metadata
from db.tables.accounts import AuditRow
from db.tables.cases import CaseRow, DecisionRow, FlagRow, HoldExtensionRow, KeptWordingRow, Origin
from db.tables.forum import (
    EarlierTextRow,
    ImportRow,
    MessageRow,
    PersonRow,
    SourceRow,
    TextRow,
    ThreadRow,
)
from db.tables.reporting import SpotCheckRow
from db.tables.sources import LONGEST_SPAN, ImportSpanRow, LiveCopyRow, RetiredIdRow
from db.tables.threads import CodingRow, TagRow
from db.threads import search_index

_STANDS = ImportRow.taken_back_at.is_(None)


class ExistingMessage(NamedTuple):
    id: int
    thread_id: int
    position: int
    person_id: int
    unscored: bool
    forgotten_at: datetime | None


def note_brought(session: Session, import_id: int, ids: Iterable[int], *, new: bool) -> None:
    spans: list[dict[str, Any]] = []
    for id_ in sorted(ids):
        last = spans[-1] if spans else None
        if last and id_ - last["last_id"] <= 1 and id_ - last["first_id"] < LONGEST_SPAN:
            last["last_id"] = id_
        else:
            spans.append({"import_id": import_id, "first_id": id_, "last_id": id_, "new": new})
    insert_rows(session, ImportSpanRow, spans)


def note_live_copies(session: Session, ids: Collection[int]) -> None:
    if ids:
        insert = upsert(session, LiveCopyRow).on_conflict_do_nothing()
        session.connection().execute(insert, [{"message_id": id_} for id_ in ids])


def update_import(session: Session, import_id: int, **values: Any) -> bool:
    """False if it has been taken back."""
    change = update(ImportRow).where(ImportRow.id == import_id, _STANDS).values(**values)
    return bool(session.connection().execute(change).rowcount)


def recent_imports(
    session: Session, limit: int, import_id: int | None = None
) -> Sequence[tuple[ImportRow, str]]:
    """Newest first, those that stored or matched anything, each with its source's name."""
    query = select(ImportRow, SourceRow.name).join(SourceRow).where(ImportRow.counts.is_not(None))
    if import_id is not None:
        query = query.where(ImportRow.id == import_id)
    return session.execute(query.order_by(ImportRow.id.desc()).limit(limit)).all()


def imports_of(session: Session, source: str) -> Sequence[ImportRow]:
    """Newest first."""
    query = select(ImportRow).join(SourceRow).where(SourceRow.name == source)
    return session.scalars(query.order_by(ImportRow.id.desc())).all()


def messages_of(session: Session, import_id: int) -> list[int]:
    """In order, the ids of all that it brought, whether or not they are still there."""
    spans = select(ImportSpanRow.first_id, ImportSpanRow.last_id)
    rows = session.execute(spans.where(ImportSpanRow.import_id == import_id))
    return sorted({id_ for first, last in rows for id_ in range(first, last + 1)})


def brought_by_it_alone(session: Session, import_id: int, ids: Collection[int]) -> set[int]:
    """Imports that have been taken back do not count as having brought anything."""
    ordered = sorted(ids)
    its_own = ImportSpanRow.import_id == import_id
    live = select(LiveCopyRow.message_id).where(LiveCopyRow.message_id.in_(ordered))
    # One that no import stored first came live, or before spans were kept.
    imported = _within(session, ordered, ImportSpanRow.new.is_(True))
    others = _within(session, ordered, ~its_own & _STANDS) | set(session.scalars(live))
    return (_within(session, ordered, its_own) & imported) - others


def texts_with_ids_as_long_as(
    session: Session, length: int, import_ids: Collection[int]
) -> Iterator[tuple[int, str, str]]:
    """The id, title and body of each such message that was last changed by these imports."""
    texts = select(MessageRow.id, TextRow.title, TextRow.body).join_from(MessageRow, TextRow)
    wanted = texts.where(
        MessageRow.import_id.in_(import_ids), func.length(MessageRow.external_id) == length
    )
    in_order = wanted.order_by(MessageRow.id).execution_options(yield_per=2000)
    yield from session.execute(in_order)


def carry_decisions_forward(session: Session, message_ids: Collection[int]) -> None:
    """Call after a revision that changed how the words are shown, and not what they say."""
    for table in (DecisionRow, FlagRow):
        now = select(MessageRow.revision).where(MessageRow.id == table.message_id).scalar_subquery()
        session.connection().execute(
            update(table)
            .where(table.message_id.in_(message_ids), table.revision == now - 1)
            .values(revision=now)
        )


def disown_changes(session: Session, import_id: int, ids: Collection[int]) -> None:
    """Of those that it was the last to edit or delete, no later copy passes for an older one."""
    changed = select(MessageRow.id).where(
        MessageRow.id.in_(ids),
        MessageRow.import_id == import_id,
        MessageRow.revision > 0,
        MessageRow.forgotten_at.is_(None),
    )
    connection = session.connection()
    connection.execute(delete(EarlierTextRow).where(EarlierTextRow.message_id.in_(changed)))
    connection.execute(update(MessageRow).where(MessageRow.id.in_(changed)).values(edited_at=None))


def existing_messages(session: Session, ids: Collection[int]) -> list[ExistingMessage]:
    unscored = MessageRow.has_text & MessageRow.triage_model.is_(None)
    query = select(
        MessageRow.id,
        MessageRow.thread_id,
        MessageRow.position,
        MessageRow.person_id,
        unscored.label("unscored"),
        MessageRow.forgotten_at,
    )
    rows = session.connection().execute(query.where(MessageRow.id.in_(ids)))
    return list(map(ExistingMessage._make, rows))


def case_links(
    session: Session, *, message_ids: Collection[int] = (), case_ids: Collection[int] = ()
) -> set[tuple[int, int]]:
    """(case, message) for each message that a case is about, among these messages or cases."""
    pairs = (
        (CaseRow.id, CaseRow.message_id),
        (FlagRow.case_id, FlagRow.message_id),
        (KeptWordingRow.case_id, KeptWordingRow.message_id),
    )
    queries = (
        select(case, message).where(message.in_(message_ids) if message_ids else case.in_(case_ids))
        for case, message in pairs
    )
    return {(case, message) for case, message in session.execute(union(*queries))}


def cases_worked_on(session: Session, case_ids: Collection[int]) -> set[int]:
    by_a_person = exists().where(
        AuditRow.case_id == CaseRow.id,
        AuditRow.actor_id.is_not(None),
        AuditRow.action.startswith("case."),
        AuditRow.action != "case.skip",
    )
    extended = exists().where(HoldExtensionRow.person_id == CaseRow.person_id)
    worked = or_(by_a_person, CaseRow.holder_id.is_not(None), extended)
    return set(session.scalars(select(CaseRow.id).where(CaseRow.id.in_(case_ids), worked)))


def messages_worked_on(session: Session, ids: Collection[int]) -> set[int]:
    """Those that someone here has labelled, rated, checked, tagged or coded."""
    decided, checked, tagged, coded = (
        select(table.message_id).where(table.message_id.in_(ids))
        for table in (DecisionRow, SpotCheckRow, TagRow, CodingRow)
    )
    decided = decided.where(DecisionRow.origin != Origin.IMPORTED)
    checked = checked.where(SpotCheckRow.verdict.is_not(None))
    return set(session.scalars(union(decided, checked, tagged, coded)))


def cases_in(session: Session, thread_ids: Collection[int]) -> Sequence[CaseRow]:
    return session.scalars(select(CaseRow).where(CaseRow.thread_id.in_(thread_ids))).all()


def remove_cases(session: Session, ids: Collection[int]) -> None:
    _remove(session, CaseRow, ids)


def remove_messages(session: Session, ids: Collection[int]) -> None:
    untally(session, ids)
    search_index.remove(session, ids)
    replies = update(MessageRow).where(MessageRow.parent_id.in_(ids))
    session.connection().execute(replies.values(parent_id=None))
    _remove(session, MessageRow, ids)


def remove_unused(
    session: Session, row_class: type[ThreadRow | PersonRow], ids: set[int]
) -> set[int]:
    """Those of the threads or people that nothing refers to any more. Returns the others."""
    used = or_(*(exists().where(column == row_class.id) for column in _references_to(row_class)))
    kept = set(session.scalars(select(row_class.id).where(row_class.id.in_(ids), used)))
    _remove(session, row_class, ids - kept)
    return kept


def _within(session: Session, ordered: Sequence[int], which: ColumnElement[bool]) -> set[int]:
    if not ordered:
        return set()
    spans = session.execute(
        select(ImportSpanRow.first_id, ImportSpanRow.last_id)
        .join(ImportRow)
        .where(ImportSpanRow.first_id.between(ordered[0] - LONGEST_SPAN, ordered[-1]), which)
    )
    return {
        id_
        for first, last in spans
        for id_ in ordered[bisect_left(ordered, first) : bisect_right(ordered, last)]
    }


def _remove(session: Session, row_class: Any, ids: Collection[int]) -> None:
    """What cannot stand without these rows goes with them."""
    if not ids:
        return
    connection = session.connection()
    for column in _references_to(row_class):
        if column.nullable:
            connection.execute(update(column.table).where(column.in_(ids)).values({column: None}))
        else:
            connection.execute(delete(column.table).where(column.in_(ids)))
    connection.execute(delete(row_class).where(row_class.id.in_(ids)))
    retired = session.get(RetiredIdRow, row_class.__tablename__)
    last_id = max(*ids, retired.last_id if retired else 0)
    session.merge(RetiredIdRow(table_name=row_class.__tablename__, last_id=last_id))


def _references_to(row_class: Any) -> Iterator[Column[Any]]:
    for table in reversed(metadata.sorted_tables):
        yield from (key.parent for key in table.foreign_keys if key.references(row_class.__table__))
