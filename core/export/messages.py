"""The export of messages: one row each, scored or not."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator

from core.accounts.access import require
from core.accounts.actors import Actor
from core.accounts.permissions import Permission
from core.accounts.pseudonyms import load_pseudonyms
from core.audit.trail import record
from core.export.rows import COLUMNS, IDENTIFIED_COLUMNS, cells
from core.store import Store
from core.threads.filters import Filters, check_filters
from db.forum.exporting import plan_chunks, read_chunk

# Called with the rows written so far, and the share of the store that has been gone through.
OnProgress = Callable[[int, float], None]


def export_messages(
    store: Store,
    actor: Actor,
    filters: Filters,
    identified: bool = False,
    on_progress: OnProgress = lambda *_: None,
) -> Iterator[bytes]:
    """CSV in UTF-8, piece by piece. The filters meet each message's own label and day."""
    require(store, actor, Permission.EXPORT)
    if identified:
        require(store, actor, Permission.EXPORT_IDENTIFIED)
    check_filters(filters)
    with store.write() as session:
        record(
            session,
            actor,
            "export.identified" if identified else "export.messages",
            labels=" ".join(filters.labels),
            communities=len(filters.communities),
            since=filters.since.isoformat() if filters.since else None,
            until=filters.until.isoformat() if filters.until else None,
        )
    return _pieces(store, filters, identified, on_progress)


def _pieces(
    store: Store, filters: Filters, identified: bool, on_progress: OnProgress
) -> Iterator[bytes]:
    yield _csv([IDENTIFIED_COLUMNS if identified else COLUMNS])
    pseudonyms = None if identified else load_pseudonyms(store)
    with store.read() as session:
        chunks = list(plan_chunks(session))
    written = 0
    for number, chunk in enumerate(chunks, 1):
        with store.read() as session:
            rows = read_chunk(session, chunk, filters, with_text=identified)
        yield _csv(cells(rows, pseudonyms))
        written += len(rows)
        on_progress(written, number / len(chunks))


def _csv(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()
