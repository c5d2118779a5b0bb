"""Past imports, and the messages that each of them brought."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from sqlalchemy import ColumnElement, func, select, update
from sqlalchemy.orm import Session

from db.bulk import insert_rows
from db.cases.tables import DecisionRow, FlagRow
from db.forum.lookup import AnyRow
from db.forum.tables import ImportRow, MessageRow, SourceRow, TextRow
from db.imports.tables import LONGEST_SPAN, ImportSpanRow, LiveCopyRow
from db.upsert import upsert

_STANDS = ImportRow.taken_back_at.is_(None)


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


def recent_imports(session: Session, limit: int, import_id: int | None = None) -> Sequence[AnyRow]:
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


def texts_with_ids_as_long_as(
    session: Session, length: int, import_ids: Collection[int]
) -> Iterator[AnyRow]:
    """The id, title and body of each such message that was last changed by these imports."""
    texts = select(MessageRow.id, TextRow.title, TextRow.body).join_from(MessageRow, TextRow)
    wanted = texts.where(
        MessageRow.import_id.in_(import_ids), func.length(MessageRow.external_id) == length
    )
    yield from session.execute(wanted.order_by(MessageRow.id).execution_options(yield_per=2000))


def carry_decisions_forward(session: Session, message_ids: Collection[int]) -> None:
    """Call after a revision that changed how the words are shown, and not what they say."""
    for table in (DecisionRow, FlagRow):
        now = select(MessageRow.revision).where(MessageRow.id == table.message_id).scalar_subquery()
        session.connection().execute(
            update(table)
            .where(table.message_id.in_(message_ids), table.revision == now - 1)
            .values(revision=now)
        )
