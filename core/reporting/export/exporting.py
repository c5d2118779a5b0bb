"""Exporting a table."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from core.accounts.access import Actor, Permission, require
from core.accounts.audit import record
from core.errors import ConflictError
from core.reporting.export.columns import TABLES
from core.reporting.export.download_process import Download
from core.reporting.export.request import Order, check_order
from core.store import Store
from core.threads.coding import list_samples
from core.threads.filters import describe_filters, selection_for
from db.reporting import export
from db.reporting.export import study_names
from db.tables.reporting import StudyRow
from db.threads.filters import Selection

MOST_COUNTED = 20_000  # keeps the page quick

# Called with the rows written so far, and the share of the table that they are.
OnProgress = Callable[[int, float], None]


def export_table(
    store: Store, actor: Actor, order: Order, on_progress: OnProgress = lambda *_: None
) -> Iterator[bytes]:
    """The file, piece by piece. It is checked and audited before the first is asked for."""
    from core.reporting.export.writing import (
        write_table,  # Arrow is slow to load, and no page needs it
    )

    order, selection = _checked(store, actor, order)
    _audit(store, actor, order)
    return write_table(store, order, selection, on_progress)


def start_download(store: Store, actor: Actor, order: Order) -> Download:
    """The same file, made by another process. Close it after use."""
    order, selection = _checked(store, actor, order)
    download = Download()
    try:
        _audit(store, actor, order)
        download.start(store, order, selection)
    except BaseException:
        download.close()
        raise
    return download


def count_rows(store: Store, actor: Actor, order: Order) -> int | None:
    """How many the file would have, up to MOST_COUNTED. None where they are sums."""
    order, selection = _checked(store, actor, order)
    with store.read() as session:
        plan = TABLES[order.table].plan(session, selection, False)
        return export.count_rows(session, plan, MOST_COUNTED)


def list_studies(store: Store, actor: Actor) -> list[str]:
    require(store, actor, Permission.EXPORT)
    with store.read() as session:
        return study_names(session)


def _checked(store: Store, actor: Actor, order: Order) -> tuple[Order, Selection]:
    require(store, actor, Permission.EXPORT)
    order, selection = check_order(actor, order), selection_for(actor, order.filters)
    if order.table != "codings":
        return order, selection
    coded = [sample for sample in list_samples(store, actor) if sample.coders]
    shown = tuple(sample.id for sample in coded if sample.shows_labels)
    if coded and not shown:
        raise ConflictError("A sample's labels can be exported once you have labelled all of it.")
    return order, replace(selection, samples=shown)


def _audit(store: Store, actor: Actor, order: Order) -> None:
    with store.write() as session:
        if not order.identified:
            session.merge(StudyRow(name=order.study))
        record(
            session,
            actor,
            "export.identified" if order.identified else f"export.{order.table}",
            table=order.table if order.identified else None,
            format=order.format,
            study=None if order.identified else order.study,
            text=order.with_words,
            filters=describe_filters(order.filters),
        )
