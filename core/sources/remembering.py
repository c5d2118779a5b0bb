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
    def of(cls, layout: DetectedFormat, options: ReadOptions) -> "FileSettings":
        return cls(
            shape=_shape(layout),
            found=dict(layout.columns),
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
    recipes: list[FileSettings] = []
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

    def __init__(self, readings: Iterable[ImportSettings] = ()) -> None:
        newest_first = [each for each in readings if each.from_files]
        self._latest = newest_first[0] if newest_first else ImportSettings()
        by_shape: dict[str, FileSettings] = {}
        for recipe in chain.from_iterable(each.recipes for each in newest_first):
            by_shape.setdefault(recipe.shape, recipe)
        self._plain_shapes = {shape for shape, recipe in by_shape.items() if recipe.is_plain}
        self._recipes = [each for each in by_shape.values() if not each.is_plain][:_MOST_TRIED]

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
        if not self._recipes:
            return given, files.read(path, on_progress)
        tried: list[tuple[ReadOptions, DetectedFormat | None, Iterator[ReadOutcome]]] = []

        def attempt(options: ReadOptions) -> tuple[DetectedFormat | None, Iterator[ReadOutcome]]:
            if not any(options == each[0] for each in tried):
                tried.append((options, *_opened(files.read_as(options, path, on_progress))))
            return next(each[1:] for each in tried if each[0] == options)

        for recipe in self._recipes:  # the usual case first, in which the file is opened once
            options = _merged(given, recipe, recipe.columns)
            layout, outcomes = attempt(options)
            # Any file of the same width has the shape of one without a header.
            fits = layout and _shape(layout) == recipe.shape
            if fits and (recipe.header or not given.header or not attempt(given)[0]):
                return options, outcomes
        for recipe in (each for each in self._recipes if each.header):
            texts = {name: recipe.columns[name] for name in ("body",) if recipe.columns.get(name)}
            layout = attempt(given)[0] or attempt(_merged(given, recipe, texts))[0]
            if layout and _shape(layout) not in self._plain_shapes:
                options = _fitted(given, recipe, layout)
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


def _merged(given: ReadOptions, recipe: FileSettings, columns: dict[str, str]) -> ReadOptions:
    taken = {simplify(column) for column in given.columns.values()} - {""}
    free = {name: column for name, column in columns.items() if simplify(column) not in taken}
    ignored = [name for name in recipe.ignored if simplify(name) not in taken]
    return replace(
        given,
        columns={**free, **given.columns},
        header=given.header and recipe.header,
        markup=given.markup or recipe.markup,
        ignored=tuple(dict.fromkeys([*ignored, *given.ignored])),
    )


def _fitted(given: ReadOptions, recipe: FileSettings, layout: DetectedFormat) -> ReadOptions:
    """For a file with other columns: as much of the recipe as is about columns that it has."""
    names = _names(layout)
    columns = {name: column for name, column in recipe.columns.items() if simplify(column) in names}
    body = columns.get("body") or layout.columns.get("body")
    part = {
        "markup": recipe.markup if simplify(body) == simplify(recipe.found.get("body")) else None,
        "ignored": tuple(name for name in recipe.ignored if simplify(name) in names),
    }
    return _merged(given, recipe.model_copy(update=part), columns)


def _names(layout: DetectedFormat) -> set[str]:
    return {simplify(name) for name in (*layout.columns.values(), *layout.unused)} - {""}


def _shape(layout: DetectedFormat) -> str:
    return hashlib.sha256(" ".join(sorted(_names(layout))).encode()).hexdigest()[:16]
