"""Removing messages without a trace, and finding what would be lost with them."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from sqlalchemy import Column, delete, exists, or_, select, union, update
from sqlalchemy.orm import Session

from db.audit.tables import AuditRow
from db.cases.tables import CaseRow, DecisionRow, FlagRow, KeptWordingRow, Origin
from db.coding.tables import CodingRow, TagRow
from db.forum.lookup import AnyRow
from db.forum.tables import MessageRow, PersonRow, ThreadRow
from db.imports.tables import RetiredIdRow
from db.overview.counts import untally
from db.overview.tables import SpotCheckRow
from db.search import index
from db.tables import metadata


def present(session: Session, ids: Collection[int]) -> Sequence[AnyRow]:
    """Each one's id, thread, position and writer, and whether it is unscored or forgotten."""
    unscored = MessageRow.has_text & MessageRow.triage_model.is_(None)
    query = select(
        MessageRow.id,
        MessageRow.thread_id,
        MessageRow.position,
        MessageRow.person_id,
        unscored.label("unscored"),
        MessageRow.forgotten_at,
    )
    return session.connection().execute(query.where(MessageRow.id.in_(ids))).all()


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
    worked = or_(by_a_person, CaseRow.holder_id.is_not(None))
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
    index.remove(session, ids)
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
