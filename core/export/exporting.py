"""Exporting a table."""

import pickle
import tempfile
from collections.abc import Callable, Iterator, Mapping

from core.accounts.access import require
from core.accounts.actors import Actor
from core.accounts.permissions import Permission
from core.accounts.pseudonyms import load_pseudonyms
from core.audit.trail import record
from core.export.columns import TABLES
from core.export.formats import as_csv, as_parquet
from core.export.orders import Order, check_order
from core.export.values import Values, disclosed
from core.store import Store
from core.threads.filters import describe_filters, selection_for
from db.export import plans
from db.export.studies import study_names
from db.export.tables import StudyRow
from db.forum.browsing import names_in
from db.forum.filters import Selection

CHUNK_SIZE = 1000
CHUNK_SIZE_WITH_WORDS = 500

# Called with the rows written so far, and the share of the table that they are.
OnProgress = Callable[[int, float], None]


def export_table(
    store: Store, actor: Actor, order: Order, on_progress: OnProgress = lambda *_: None
) -> Iterator[bytes]:
    """The file, piece by piece. It is checked and audited before the first is asked for."""
    require(store, actor, Permission.EXPORT)
    order, selection = check_order(actor, order), selection_for(actor, order.filters)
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
    write = as_parquet if order.format == "parquet" else as_csv
    return write(order, _chunks(store, order, selection, on_progress))


def list_studies(store: Store, actor: Actor) -> list[str]:
    require(store, actor, Permission.EXPORT)
    with store.read() as session:
        return study_names(session)


def _chunks(
    store: Store, order: Order, selection: Selection, on_progress: OnProgress
) -> Iterator[list[Values]]:
    pseudonyms = None if order.identified else load_pseudonyms(store, order.study)
    written = 0
    with store.read() as session:
        plan = TABLES[order.table].plan(session, selection, order.with_words)
    if plan.key is None or plan.keys is None:
        for chunk in _summed(store, order, plan):
            yield chunk
            on_progress(written := written + len(chunk[0]), 1)
        return
    with store.read() as session:
        keys = plans.read_keys(session, plan.keys)
    size = CHUNK_SIZE_WITH_WORDS if order.with_words else CHUNK_SIZE
    for start in range(0, len(keys), size):
        names: Mapping[int, list[str]] = {}
        with store.read() as session:
            rows = plans.read_chunk(session, plan.rows, plan.key, keys[start : start + size])
            if order.with_words and pseudonyms:
                names = names_in(session, {row.thread_key for row in rows})
        if rows:
            yield disclosed(order.columns, rows, pseudonyms, names)
        on_progress(written := written + len(rows), min(1, (start + size) / len(keys)))


def _summed(store: Store, order: Order, plan: plans.Plan) -> Iterator[list[Values]]:
    """By way of a file, so that a slow download keeps no query open."""
    with tempfile.TemporaryFile() as spool:
        with store.read() as session:
            for rows in plans.stream(session, plan.rows):
                pickle.dump(disclosed(order.columns, rows, None, {}), spool)
        end, _ = spool.tell(), spool.seek(0)
        while spool.tell() < end:
            yield pickle.load(spool)
