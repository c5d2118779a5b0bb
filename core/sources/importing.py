"""Bring files into the store, a batch at a time, and account for every row."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from sqlalchemy.orm import Session

from core import clock
from core.accounts.access import Actor, Permission, require
from core.accounts.audit import record
from core.errors import ConflictError
from core.ingest.intake import IngestResult, Intake, begin_import
from core.ingest.storing import BATCH_SIZE, Copies, ingest
from core.message import Message, parents_first
from core.sources.correcting import ImportCorrector
from core.sources.files import ImportFiles
from core.sources.options import DEFAULT_SOURCE, ReadOptions, source_name
from core.sources.outcomes import DetectedFormat, ReadOutcome, ReadProblem, Skipped
from core.sources.remembering import FileSettings, ImportSettings, RememberedSettings
from core.store import Store
from db.ingest.lookup import Key, StoredMessage
from db.sources.imports import update_import

LONG_AFTER = 500  # messages of one thread in this import
_NOTABLE_COUNT = 20  # of one thread in a batch; counting fewer would mean remembering every thread
_MOST_MESSAGES, _MOST_CHARACTERS = 100_000, 50_000_000  # that are held back at once
_KEPT_PROBLEMS = 1_000
_BATCH_CHARACTERS = 4_000_000  # so that very long messages neither hold the store nor fill memory
_MOVED_AT_ONCE = 20  # corrected messages, which change their threads one by one
_CLOCK_ERROR = timedelta(minutes=10)
_MOST_KINDS_OF_FILE = 20


class _Origin(NamedTuple):
    file: str
    unit: str  # what its messages' `line` counts


@dataclass
class ImportReport:
    """What became of an import. It holds no member's words."""

    stored: IngestResult = field(default_factory=IngestResult)
    skipped: Counter[str] = field(default_factory=Counter)
    problem_count: int = 0
    problems: list[str] = field(default_factory=list)  # the first _KEPT_PROBLEMS
    formats: list[DetectedFormat] = field(default_factory=list)
    import_id: int | None = None  # by which it can be taken back
    corrected: int = 0  # of those already there, the ones that an earlier import misread
    future: int = 0  # messages with a time that has not come yet
    remembered: dict[str, str] = field(default_factory=dict)  # settings taken from earlier imports
    waived: set[str] = field(default_factory=set)  # fields that a person chose to do without

    def note_times(self, messages: Iterable[Message]) -> None:
        soon = clock.now() + _CLOCK_ERROR
        self.future += sum(
            (each.edited_at or soon) > soon or (each.created_at or soon) > soon for each in messages
        )

    def note_options(self, given: ReadOptions, used: ReadOptions) -> None:
        self.waived |= {name for name, column in used.columns.items() if not column}
        pairs = [f"{name}={at}" for name, at in used.columns.items() if name not in given.columns]
        found = {
            "columns": ", ".join(pairs),
            "header row": "none" if given.header and not used.header else "",
            "ignored": ", ".join(name for name in used.ignored if name not in given.ignored),
            "markup": None if given.markup else used.markup,
            "time zone": None if given.timezone else used.timezone,
            "order of dates": None if given.date_order else used.usual_date_order,
        }
        self.remembered |= {name: value for name, value in found.items() if value}

    def note(self, name: str, unit: str, outcome: ReadProblem | Skipped | DetectedFormat) -> None:
        if isinstance(outcome, Skipped):
            self.skipped[outcome.reason] += 1
        elif isinstance(outcome, DetectedFormat):
            if outcome.format and outcome not in self.formats:
                self.formats.append(outcome)
        else:
            self.problem_count += 1
            if len(self.problems) < _KEPT_PROBLEMS:
                where = "" if outcome.line is None else f", {unit} {outcome.line}"
                self.problems.append(f"{name}{where}: {outcome.cause.rstrip('.')}.")


def import_files(
    store: Store,
    actor: Actor,
    paths: Iterable[Path],
    options: ReadOptions | None = None,
    *,
    source: str = DEFAULT_SOURCE,
    queue: bool = False,
    afresh: bool = False,
    on_progress: Callable[[int, int], None] | None = None,
    name_of: Callable[[Path], str] = str,
) -> ImportReport:
    """What `options` leave unsaid is as in the source's earlier imports, unless `afresh`.

    `on_progress` hears the bytes read so far, and how many there are in all.
    """
    require(store, actor, Permission.IMPORT)
    given = options or ReadOptions()
    remembered = (
        RememberedSettings() if afresh else RememberedSettings.of(store, source_name(source))
    )
    files = ImportFiles(paths, remembered.with_times(given))
    sizes = [path.stat().st_size for path in files.paths]
    total, done = sum(sizes), 0

    def advance(position: int) -> None:
        if on_progress:
            on_progress(done + position, total)

    run = ImportRun(store, actor, source, queue=queue, options=files.options, from_files=True)
    for path, size in zip(files.paths, sizes, strict=True):
        used, outcomes = remembered.read(files, path, advance)
        run.report.note_options(given, used)
        run.take(name_of(path), outcomes, used)
        done += size
        advance(0)
    return run.finish()


class ImportRun:
    """One import. Each batch is committed by itself, so a stopped import can be run again."""

    def __init__(
        self,
        store: Store,
        actor: Actor,
        source: str,
        *,
        queue: bool,
        options: ReadOptions | None = None,
        from_files: bool = False,
    ) -> None:
        self._store = store
        self._actor = actor
        self._source = source_name(source)
        self._queue = queue
        self._intake: Intake = begin_import(store, self._source, queue=queue)
        self._options = options = options or ReadOptions()
        self._settings = ImportSettings(
            timezone=options.timezone,
            date_order=options.date_order or options.usual_date_order,
            time_column=options.columns.get("created_at"),
            from_files=from_files,
        )
        self._corrector: ImportCorrector | None = None
        self.report = ImportReport()
        self._batch: list[Message] = []
        self._origins: list[_Origin] = []
        self._characters = 0
        self._buffer = _LongThreadBuffer()

    def take(
        self, name: str, outcomes: Iterable[ReadOutcome], options: ReadOptions | None = None
    ) -> None:
        origin = _Origin(name, "line")
        for outcome in outcomes:
            if not isinstance(outcome, Message):
                if isinstance(outcome, DetectedFormat):
                    origin = _Origin(name, outcome.unit)
                    self._learn(outcome, options or self._options)
                self.report.note(*origin, outcome)
                continue
            if not self._buffer.holds(outcome, origin):
                self._add(outcome, origin, BATCH_SIZE)
                # Before any of them is stored.
                if len(self._batch) == BATCH_SIZE - 1 and self._buffer.finds_disorder(self._batch):
                    self._offer_again()
            elif self._buffer.is_full:
                self._release()
        self._release()  # so that where two files use one id, the first keeps it

    def finish(self) -> ImportReport:
        self._flush()
        stored = self.report.stored
        with self._store.write() as session:
            record(
                session,
                self._actor,
                "import.run",
                source=self._source,
                queue=self._queue,
                new=stored.new,
                edited=stored.edited,
                deleted=stored.deleted,
                refused=self.report.problem_count,
            )
        return self.report

    def _learn(self, detected: DetectedFormat, options: ReadOptions) -> None:
        file_settings, known = FileSettings.of(detected, options), self._settings.recipes
        if detected.format and file_settings not in known and len(known) < _MOST_KINDS_OF_FILE:
            known.append(file_settings)
            self._settings.time_column = options.columns.get(
                "created_at", self._settings.time_column
            )
            self._corrector = None

    def _add(self, message: Message, origin: _Origin, most: int) -> None:
        self._batch.append(message)
        self._origins.append(origin)
        self._characters += len(message.body)
        if len(self._batch) >= most or self._characters > _BATCH_CHARACTERS:
            self._flush()

    def _offer_again(self) -> None:
        waiting = zip(self._batch, self._origins, strict=True)
        self._batch, self._origins, self._characters = [], [], 0
        for message, origin in waiting:
            if not self._buffer.holds(message, origin):
                self._add(message, origin, BATCH_SIZE)

    def _release(self) -> None:
        for message, origin in self._buffer.release():
            self._add(message, origin, BATCH_SIZE // 2)  # which leaves time to move stored ones

    def _flush(self) -> None:
        batch, origins = self._batch, self._origins
        self._batch, self._origins, self._characters = [], [], 0
        if not batch:
            return
        self._corrector = self._corrector or ImportCorrector(
            self._store, self._intake, self._settings
        )
        self._settings.without_ids |= any(message.id is None for message in batch)
        self.report.note_times(batch)
        start = 0
        while start < len(batch):
            end = start + _MOVED_AT_ONCE if self._corrector.is_moving else len(batch)
            self._save(batch[start:end], origins[start:end])
            start = end
        self._buffer.note_stored(batch)

    def _save(self, batch: list[Message], origins: list[_Origin]) -> None:
        # A refusal names only a line, which is not enough in a batch from several files.
        mixed = len(set(origins)) > 1
        messages = [replace(each, line=at) for at, each in enumerate(batch)] if mixed else batch
        with self._store.write() as session:
            result = ingest(session, self._intake, messages, self._correct)
            self.report.stored += replace(result, refusals=[])
            self._record_progress(session)
        for refusal in result.refusals:
            at = (refusal.line or 0) if mixed else 0
            line = batch[at].line if mixed else refusal.line
            self.report.note(*origins[at], ReadProblem(line, refusal.cause))

    def _correct(
        self, session: Session, copies: Copies, stored: Mapping[Key, StoredMessage]
    ) -> int:
        corrected = self._corrector.correct(session, copies, stored) if self._corrector else 0
        self.report.corrected += corrected
        return corrected

    def _record_progress(self, session: Session) -> None:
        stored, import_id = self.report.stored, self._intake.import_id
        changed = stored.edited + stored.deleted + self.report.corrected
        unchanged = max(stored.unchanged - self.report.corrected, 0)
        counts = {"new": stored.new, "changed": changed, "unchanged": unchanged}
        if import_id is None or not any(counts.values()):
            return
        reading = self._settings.model_dump(mode="json")
        if not update_import(session, import_id, reading=reading, counts=counts):
            raise ConflictError("This import was taken back while it ran, so it has stopped.")
        self.report.import_id = import_id


class _LongThreadBuffer:
    """Holds back the messages of long threads, to store them in the order of their writing.

    Each that arrived before an earlier one would have to move up in its thread, again and again.
    """

    def __init__(self) -> None:
        self._stored: Counter[str | None] = Counter()
        self._held: list[tuple[Message, _Origin]] = []
        self._characters = 0
        self._holds_undated = False

    @property
    def is_full(self) -> bool:
        return len(self._held) >= _MOST_MESSAGES or self._characters > _MOST_CHARACTERS

    def note_stored(self, batch: Iterable[Message]) -> None:
        threads = Counter(message.thread_id for message in batch if message.thread_id)
        self._stored.update(
            {id_: count for id_, count in threads.items() if count >= _NOTABLE_COUNT}
        )

    def finds_disorder(self, batch: Sequence[Message]) -> bool:
        """Whether replies without a thread or a time come newest first or shuffled, and are held.

        Any of them may be of a long thread, which would be moved whole to each parent that is late.
        """
        times = [m.created_at for m in batch if m.created_at and m.parent_id and not m.thread_id]
        back = sum(later < earlier for earlier, later in pairwise(times))
        if found := back >= _NOTABLE_COUNT and back > 0.4 * len(set(times)):
            self._stored[None] = LONG_AFTER
        if not self._holds_undated and _replies_come_early(batch):
            found = self._holds_undated = True
        return found

    def holds(self, message: Message, origin: _Origin) -> bool:
        """Whether it keeps the message."""
        is_long = self._stored[message.thread_id] >= LONG_AFTER
        if not (is_long if message.created_at else self._holds_undated):
            return False
        self._held.append((message, origin))
        self._characters += len(message.body)
        return True

    def release(self) -> list[tuple[Message, _Origin]]:
        held, self._held, self._characters = self._held, [], 0
        dated = sorted(
            (each for each in held if each[0].created_at), key=lambda each: _sequence(each[0])
        )
        undated = [each for each in held if not each[0].created_at]
        return dated + [undated[at] for at in parents_first([message for message, _ in undated])]


def _replies_come_early(batch: Iterable[Message]) -> bool:
    """Whether most of its undated replies do not follow their parents."""
    seen, replies, early = set(), 0, 0
    for message in batch:
        if message.parent_id and not message.created_at:
            replies += 1
            early += (message.parent_kind, message.parent_id) not in seen
        seen.add((message.kind, message.id))
    return early >= _NOTABLE_COUNT and early > 0.4 * replies


def _sequence(message: Message) -> tuple[object, ...]:
    return message.thread_id or "", message.created_at, len(message.id or ""), message.id or ""
