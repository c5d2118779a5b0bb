"""How a forum's files were read, kept with each import and used for the next file that it fits."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from core.message import Message
from core.sources.files import ImportFiles
from core.sources.options import DateOrder, Markup, ReadOptions
from core.sources.outcomes import DetectedFormat, ReadOutcome, ReadProblem
from core.sources.tables.columns import simplify
from core.store import Store
from db.sources.imports import imports_of

_MOST_TRIED = 5  # kinds of file, for one forum


class FileSettings(BaseModel):
    """How one kind of file was read."""

    model_config = ConfigDict(frozen=True)

    shape: str  # a digest of its columns' names
    found: dict[str, str]  # each field's column, whoever chose it
    columns: dict[str, str]
    header: bool
    markup: Markup | None
    ignored: tuple[str, ...]

    @classmethod
    def of(cls, detected: DetectedFormat, options: ReadOptions) -> "FileSettings":
        return cls(
            shape=_shape(detected),
            found=dict(detected.columns),
            columns=dict(options.columns),
            header=options.header,
            markup=options.markup,
            ignored=options.ignored,
        )

    @property
    def is_plain(self) -> bool:
        return self.header and not (self.columns or self.markup or self.ignored)


class ImportSettings(BaseModel):
    """How one import was read."""

    timezone: str | None = None
    date_order: DateOrder | None = None
    time_column: str | None = None  # where a person chose it
    recipes: list[FileSettings] = []  # one for each kind of file; the name is stored
    from_files: bool = False
    without_ids: bool = False  # whether any row had none

    def reads_times_as(self, other: "ImportSettings") -> bool:
        return all(
            getattr(self, name) == getattr(other, name)
            for name in ("timezone", "date_order", "time_column")
        )

    def reads_all_as(self, other: "ImportSettings") -> bool:
        return self.reads_times_as(other) and all(each in other.recipes for each in self.recipes)


class RememberedSettings:
    """Fills in what was not said about a forum's files. Imports taken back do not count."""

    def __init__(self, imports: Iterable[ImportSettings] = ()) -> None:
        newest_first = [each for each in imports if each.from_files]
        self._latest = newest_first[0] if newest_first else ImportSettings()
        by_shape: dict[str, FileSettings] = {}
        for settings in chain.from_iterable(each.recipes for each in newest_first):
            by_shape.setdefault(settings.shape, settings)
        self._plain_shapes = {shape for shape, settings in by_shape.items() if settings.is_plain}
        self._unusual = [each for each in by_shape.values() if not each.is_plain][:_MOST_TRIED]

    @classmethod
    def of(cls, store: Store, source: str) -> "RememberedSettings":
        with store.read() as session:
            kept = [row.reading for row in imports_of(session, source) if not row.taken_back_at]
        return cls(map(ImportSettings.model_validate, filter(None, kept)))

    def with_times(self, given: ReadOptions) -> ReadOptions:
        """These fit any file, since they settle only what it leaves open."""
        return replace(
            given,
            timezone=given.timezone or self._latest.timezone,
            usual_date_order=given.usual_date_order or self._latest.date_order,
        )

    def read(
        self, files: ImportFiles, path: Path, on_progress: Callable[[int], None] | None = None
    ) -> tuple[ReadOptions, Iterator[ReadOutcome]]:
        """The file's contents, and the options with which they are being read."""
        given = files.options
        if not self._unusual:
            return given, files.read(path, on_progress)
        tried: list[tuple[ReadOptions, DetectedFormat | None, Iterator[ReadOutcome]]] = []

        def attempt(options: ReadOptions) -> tuple[DetectedFormat | None, Iterator[ReadOutcome]]:
            if not any(options == each[0] for each in tried):
                tried.append((options, *_opened(files.read_as(options, path, on_progress))))
            return next(each[1:] for each in tried if each[0] == options)

        for settings in self._unusual:  # the usual case first, in which the file is opened once
            options = _merged(given, settings, settings.columns)
            detected, outcomes = attempt(options)
            # Any file of the same width has the shape of one without a header.
            fits = detected and _shape(detected) == settings.shape
            if fits and (settings.header or not given.header or not attempt(given)[0]):
                return options, outcomes
        for settings in (each for each in self._unusual if each.header):
            texts = {
                name: settings.columns[name] for name in ("body",) if settings.columns.get(name)
            }
            detected = attempt(given)[0] or attempt(_merged(given, settings, texts))[0]
            if detected and _shape(detected) not in self._plain_shapes:
                options = _fitted(given, settings, detected)
                if options != given and attempt(options)[0]:
                    return options, attempt(options)[1]
        return given, attempt(given)[1]


def _opened(outcomes: Iterator[ReadOutcome]) -> tuple[DetectedFormat | None, Iterator[ReadOutcome]]:
    """Look at how a file is understood, without using up any of it."""
    start = []
    for outcome in outcomes:
        start.append(outcome)
        if isinstance(outcome, DetectedFormat) and outcome.format:
            return outcome, chain(start, outcomes)
        if isinstance(outcome, Message) or (isinstance(outcome, ReadProblem) and len(start) > 100):
            break
    return None, chain(start, outcomes)


def _merged(given: ReadOptions, settings: FileSettings, columns: dict[str, str]) -> ReadOptions:
    taken = {simplify(column) for column in given.columns.values()} - {""}
    free = {name: column for name, column in columns.items() if simplify(column) not in taken}
    ignored = [name for name in settings.ignored if simplify(name) not in taken]
    return replace(
        given,
        columns={**free, **given.columns},
        header=given.header and settings.header,
        markup=given.markup or settings.markup,
        ignored=tuple(dict.fromkeys([*ignored, *given.ignored])),
    )


def _fitted(given: ReadOptions, settings: FileSettings, detected: DetectedFormat) -> ReadOptions:
    """For a file with other columns: those of the settings that are about columns that it has."""
    names = _names(detected)
    columns = {
        name: column for name, column in settings.columns.items() if simplify(column) in names
    }
    body = columns.get("body") or detected.columns.get("body")
    part = {
        "markup": settings.markup
        if simplify(body) == simplify(settings.found.get("body"))
        else None,
        "ignored": tuple(name for name in settings.ignored if simplify(name) in names),
    }
    return _merged(given, settings.model_copy(update=part), columns)


def _names(detected: DetectedFormat) -> set[str]:
    return {simplify(name) for name in (*detected.columns.values(), *detected.unused)} - {""}


def _shape(detected: DetectedFormat) -> str:
    return hashlib.sha256(" ".join(sorted(_names(detected))).encode()).hexdigest()[:16]
