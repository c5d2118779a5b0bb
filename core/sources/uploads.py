"""Files that an admin hands over in the browser: a look at them first, then the import."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from core.accounts.access import Actor, Permission, require
from core.errors import InvalidInputError
from core.ingest.forgetting.copies import scratch_folder
from core.message import Message
from core.sources import limits
from core.sources.files import ImportFiles
from core.sources.importing import ImportReport, import_files
from core.sources.options import ReadOptions, source_name
from core.sources.outcomes import DetectedFormat
from core.sources.remembering import RememberedSettings
from core.store import Store

_PREVIEW_ROWS = 2_000
_SHOWN = 8
_SCAN_SECONDS = 2  # for the times in the other rows: the latest usually come last


class Upload(NamedTuple):
    name: str
    content: bytes


@dataclass(repr=False)
class UploadPreview:
    report: ImportReport = field(default_factory=ImportReport)
    shown: list[Message] = field(default_factory=list)
    readable: int = 0
    whole: bool = True  # whether every row was looked at


def recall_options(
    store: Store, actor: Actor, uploads: Sequence[Upload], source: str, encoding: str | None = None
) -> ReadOptions:
    """The settings of the source's earlier imports that fit every one of these files."""
    require(store, actor, Permission.IMPORT)
    remembered = RememberedSettings.of(store, source_name(source))
    times = remembered.with_times(ReadOptions(encoding=encoding))
    with saved_uploads(store, uploads) as paths:
        files = ImportFiles(paths, times)
        fitting = [remembered.read(files, path)[0] for path in files.paths]
    return fitting[0] if fitting and fitting.count(fitting[0]) == len(fitting) else times


def preview_uploads(
    store: Store,
    actor: Actor,
    uploads: Sequence[Upload],
    options: ReadOptions,
    *,
    source: str | None = None,
) -> UploadPreview:
    """How the first rows of each file would be read. Nothing is stored.

    With a `source`, what `options` leave unsaid is as in its earlier imports.
    """
    require(store, actor, Permission.IMPORT)
    preview = UploadPreview()
    share = max(_PREVIEW_ROWS // max(len(uploads), 1), 10)
    remembered = (
        RememberedSettings.of(store, source_name(source)) if source else RememberedSettings()
    )
    with saved_uploads(store, uploads) as paths:
        files = ImportFiles(paths, remembered.with_times(options))
        for path in files.paths:
            unit, (used, outcomes) = "line", remembered.read(files, path)
            preview.report.note_options(options, used)
            for outcome in islice(outcomes, share):
                if isinstance(outcome, Message):
                    preview.readable += 1
                    preview.report.note_times([outcome])
                    if len(preview.shown) < _SHOWN:
                        preview.shown.append(outcome)
                else:
                    unit = outcome.unit if isinstance(outcome, DetectedFormat) else unit
                    preview.report.note(path.name, unit, outcome)
            until = time.monotonic() + _SCAN_SECONDS / len(files.paths)
            for outcome in outcomes:
                preview.whole = False
                preview.report.note_times([outcome] if isinstance(outcome, Message) else [])
                if time.monotonic() > until:
                    break
    return preview


def import_uploads(
    store: Store,
    actor: Actor,
    uploads: Sequence[Upload],
    options: ReadOptions,
    *,
    source: str,
    queue: bool = False,
    afresh: bool = False,
    on_progress: Callable[[int, int], None] | None = None,
) -> ImportReport:
    require(store, actor, Permission.IMPORT)
    with saved_uploads(store, uploads) as paths:
        return import_files(
            store,
            actor,
            paths,
            options,
            source=source,
            queue=queue,
            afresh=afresh,
            on_progress=on_progress,
            name_of=lambda path: path.name,
        )


@contextmanager
def saved_uploads(store: Store, uploads: Sequence[Upload]) -> Iterator[list[Path]]:
    """Side by side under their own names, by which a collection's files find each other."""
    if sum(len(upload.content) for upload in uploads) > limits.UPLOAD_BYTES:
        raise InvalidInputError(
            f"An upload may hold {limits.UPLOAD_BYTES >> 20} MB. Compress the files, upload "
            "them in parts, or import them on the server, which has no such limit."
        )
    names = [PureWindowsPath(upload.name).name.lstrip(".") for upload in uploads]
    if len(set(names)) < len(names):
        raise InvalidInputError("Two files have the same name. Upload them one after the other.")
    if not all(name and name.isprintable() and len(name.encode()) < 250 for name in names):
        raise InvalidInputError("A file's name is too long or cannot be used. Rename it.")
    with scratch_folder(store.environment) as folder:
        paths = [folder / name for name in names]
        for path, upload in zip(paths, uploads, strict=True):
            path.write_bytes(upload.content)
        yield paths
