"""Exporting a table."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from core.accounts.access import Actor, Permission, require
from core.accounts.audit import note_exported, record
from core.errors import ConflictError
from core.reporting.export.columns import TABLES
from core.reporting.export.download_process import Download
from core.reporting.export.request import ExportRequest, check_request
from core.store import Store
from core.threads.coding import list_samples
from core.threads.filters import selection_for
from db.reporting import export
from db.tables.reporting import StudyRow
from db.threads.filters import Selection

# Called with the rows written so far, and the share of the table that they are.
OnProgress = Callable[[int, float], None]


def export_table(
    store: Store, actor: Actor, request: ExportRequest, on_progress: OnProgress = lambda *_: None
) -> Iterator[bytes]:
    """The file, piece by piece. It is checked and audited before the first is asked for."""
    # Arrow is slow to load, and no page needs it.
    from core.reporting.export.writing import write_table

    request, selection = _checked(store, actor, request)
    _audit(store, actor, request, selection)
    return write_table(store, request, selection, on_progress)


def start_download(store: Store, actor: Actor, request: ExportRequest) -> Download:
    """The same file, made by another process. Close it after use."""
    request, selection = _checked(store, actor, request)
    download = Download()
    try:
        _audit(store, actor, request, selection)
        download.start(store, request, selection)
    except BaseException:
        download.close()
        raise
    return download


def count_rows(store: Store, actor: Actor, request: ExportRequest) -> int:
    """How many the file would have."""
    request, selection = _checked(store, actor, request)
    with store.read() as session:
        return export.count_rows(session, TABLES[request.table].query(session, selection, False))


def list_studies(store: Store, actor: Actor) -> list[str]:
    require(store, actor, Permission.EXPORT)
    with store.read() as session:
        return export.study_names(session)


def _checked(store: Store, actor: Actor, request: ExportRequest) -> tuple[ExportRequest, Selection]:
    require(store, actor, Permission.EXPORT)
    request, selection = check_request(actor, request), selection_for(actor, request.filters)
    if request.table != "codings":
        return request, replace(selection, message_ids=request.message_ids)
    coded = [
        sample
        for sample in list_samples(store, actor)
        if sample.coders and request.sample_id in (None, sample.id)
    ]
    shown = tuple(sample.id for sample in coded if sample.shows_labels)
    if coded and not shown:
        raise ConflictError("A sample's labels can be exported once you have labelled all of it.")
    return request, replace(selection, samples=shown)


def _audit(store: Store, actor: Actor, request: ExportRequest, selection: Selection) -> None:
    writers: Sequence[int] = ()
    if request.with_words:
        with store.read() as session:
            writers = export.writers(session, TABLES[request.table].query(session, selection, True))
    with store.write() as session:
        if not request.identified:
            session.merge(StudyRow(name=request.study))
        entry = record(
            session,
            actor,
            "export.identified" if request.identified else f"export.{request.table}",
            table=request.table if request.identified else None,
            format=request.format,
            study=None if request.identified else request.study,
            text=request.with_words,
            filters=request.described,
            writers=len(writers) or None,
        )
        if writers:
            note_exported(session, entry, writers)
