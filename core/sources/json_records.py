"""Find the messages in JSON, and hand each record to the format that recognises it."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import count
from typing import Any

from core.message import Message
from core.sources import json_values
from core.sources.formats.base import Format, ReadContext, RecordFormat, RowOutcome, TableRow
from core.sources.json_values import REPLY_KEYS, ResultRow, Wrapper, inside, replies_in, unwrap
from core.sources.outcomes import (
    MAYBE_PRIVATE,
    PRIVATE,
    RESTRICTED,
    BadFile,
    BadRow,
    DetectedFormat,
    ReadOutcome,
    ReadProblem,
    Skipped,
    attempt,
)
from core.sources.streams import DELIMITED_SUFFIXES, InputFile
from core.sources.tables import columns
from core.sources.tables.rows import RowReader
from core.sources.tables.unread import UnreadProse
from core.sources.text.prose import is_personal, is_prose
from core.sources.times import TimeReader
from core.sources.values import lenient_id

_TEXT_FIELDS = frozenset({"body", "title", "thread_title", "deleted"})
_NESTED = "comment"
_ANNOUNCED_NAMES = 200


@dataclass(frozen=True)
class _Shape:
    """How to read the records that have one set of keys."""

    detected: DetectedFormat
    read: Callable[[Any, int], ReadOutcome]
    unread: Callable[[Sequence[Any], Message], list[str]]
    nests: list[int]  # the indexes of the keys that may hold replies
    always_unread: list[str]
    withheld_because: str | None = None
    warning_for: Callable[[Any], str | None] = lambda _: None


class Json(Format):
    suffixes = (".json", ".jsonl", ".ndjson")

    def read_file(self, file: InputFile, context: ReadContext) -> Iterator[ReadOutcome] | None:
        looks_like_json = re.match(r"\{|\[\s*(\{|\]|$)", file.first_line)
        named_json = file.has_suffix(self.suffixes) and not file.has_suffix(DELIMITED_SUFFIXES)
        return _read_json(file, context) if looks_like_json or named_json else None

    def read_rows(self, file: InputFile, context: ReadContext) -> Iterator[RowOutcome] | None:
        return as_rows(partial(self.read_file, file), context)


class RecordReader:
    def __init__(
        self,
        context: ReadContext,
        times: TimeReader,
        numbered_from_zero: Callable[[], bool] | None = None,
    ) -> None:
        self._context = context
        self._options = options = context.options
        self._times = times
        self._numbered_from_zero = numbered_from_zero
        self._unseen_keys = set(filter(None, options.columns.values()))
        self._shapes: dict[tuple[object, ...], _Shape] = {}
        self._announced: set[str] = set()
        self._withheld_because: str | None = None

    def read_all(self, records: Iterable[tuple[int, Any]], unit: str) -> Iterator[ReadOutcome]:
        """A record may yield several messages, and problems beside them."""
        yield DetectedFormat("", unit)  # for the problems that come before the first record
        for line, record in records:
            waiting: list[tuple[Any, ReadOutcome | None]] = [(record, None)]
            while waiting:
                record, above = waiting.pop()
                if not isinstance(record, dict):
                    yield from self._no_record(record, line, unit)
                    continue
                if (shape := self._shapes.get((type(record), *record))) is None:
                    shape = self._learn(record, unit)
                    yield from self._announce(shape.detected)
                outcome = self._read(shape, record, above, line)
                cells = [*record.values()]
                for index in reversed(shape.nests):
                    if replies := replies_in(cells[index]):
                        waiting += [(reply, outcome) for reply in reversed(replies)]
                        cells[index] = None
                if isinstance(outcome, Message):
                    for cause in shape.unread(cells, outcome) + shape.always_unread:
                        yield ReadProblem(line, cause)
                    if warning := shape.warning_for(record):
                        yield from self._announce(replace(shape.detected, warning=warning))
                if on_record := self._context.on_record:
                    on_record(dict(zip(record, cells, strict=True)), outcome)
                yield outcome
        if self._withheld_because:
            yield ReadProblem(None, self._withheld_because)
        for key in sorted(self._unseen_keys):
            yield ReadProblem(None, f"no record has the key {key!r}, which was mapped to a field")

    def _read(
        self, shape: _Shape, record: Any, above: ReadOutcome | None, line: int
    ) -> ReadOutcome:
        """`above` is what came of the record that holds this one."""
        if above is PRIVATE or above is RESTRICTED:
            return above
        if shape.withheld_because:
            self._withheld_because = shape.withheld_because
            return MAYBE_PRIVATE
        outcome = attempt(shape.read, record, line)
        if isinstance(above, Message) and isinstance(outcome, Message):
            return _as_reply(outcome, above)
        return outcome

    def _no_record(self, value: Any, line: int, unit: str) -> Iterator[ReadOutcome]:
        if isinstance(value, Skipped):
            yield value
        elif not isinstance(value, Wrapper):
            is_problem = isinstance(value, ReadProblem)
            problem = value if is_problem else ReadProblem(line, "is not a JSON object")
            if on_record := self._context.on_record:
                on_record({}, problem)
            yield problem
        elif value.rest:
            rest = UnreadProse(list(value.rest), self._options, value.metadata)
            causes = rest.causes([*value.rest.values()], Message())
            for cause in causes + self._sentences_for_keys(value.rest):
                yield ReadProblem(line if unit == "line" else None, cause)

    def _learn(self, record: dict[str, Any], unit: str) -> _Shape:
        if len(self._shapes) > 1_000:
            self._shapes.clear()
        shape = self._shapes[type(record), *record] = self._choose(record, unit)
        return shape

    def _announce(self, detected: DetectedFormat) -> Iterator[DetectedFormat]:
        """Each way of reading once, and again for each new unused key or warning."""
        said = {detected.format, *detected.unused, *map(str, detected.columns.items())}
        news = {*said, detected.warning or detected.format} - self._announced
        if detected.format and news and len(self._announced) < _ANNOUNCED_NAMES:
            self._announced |= news
            yield detected

    def _choose(self, record: dict[str, Any], unit: str) -> _Shape:
        container = "JSON Lines" if unit == "line" else "JSON"
        nests = [index for index, key in enumerate(record) if REPLY_KEYS.fullmatch(key)]
        in_keys = self._sentences_for_keys(record)

        if known := self._format_of(record):
            texts = [at for at, key in enumerate(record) if key in known.text_keys]
            rest = UnreadProse(list(record), self._options, known.metadata, texts=texts)
            detected = DetectedFormat(f"{known.name} {known.container or container}", unit)
            return _Shape(
                detected, known.read, rest.causes, nests, in_keys, warning_for=known.warning_for
            )
        try:
            table = self._table_for(record)
        except (BadFile, BadRow) as error:
            cause = str(error)
            return _Shape(
                DetectedFormat("", unit),
                lambda _, line: ReadProblem(line, cause),
                lambda *_: [],
                nests,
                [],
            )
        detected = table.detected(container, unit)
        unused = tuple(
            key
            for key in detected.unused
            if not (is_prose(key) or (REPLY_KEYS.fullmatch(key) and replies_in(record[key])))
        )
        return _Shape(
            replace(detected, unused=unused),
            lambda row, line: table.read([*row.values()], line),
            table.unread,
            nests,
            in_keys,
            table.format.withheld_because,
        )

    def _format_of(self, record: dict[str, Any]) -> RecordFormat | None:
        if self._options.columns:  # a person's own mapping overrules every format's
            return None
        context = self._context
        offers = (each.for_record(record, context, self._times) for each in context.formats)
        return next(filter(None, offers), None)

    def _sentences_for_keys(self, record: dict[str, Any]) -> list[str]:
        named = {*self._options.ignored, *self._options.columns.values()}
        found = any(is_personal(key) and key not in named for key in record)
        return ["has a sentence in place of a key, which was not read"] if found else []

    def _table_for(self, record: dict[str, Any]) -> RowReader:
        if record.keys() & {"error", "errors"} and "id" not in record:
            raise BadRow("is a saved error from the forum, and holds no messages")
        # A record may leave out a key that others have.
        names = set(map(columns.simplify, record))
        mapping = {
            field: key if columns.simplify(key) in names else ""
            for field, key in self._options.columns.items()
        }
        if self._options.columns.get("body") and not mapping["body"]:
            del mapping["body"]  # its words may be under a usual name
        self._unseen_keys -= set(mapping.values())
        table = columns.TableColumns(
            list(record),
            replace(self._options, columns=mapping),
            sample=[list(record.values())],
            times=self._times,
            numbered_from_zero=self._numbered_from_zero,
            from_query=type(record) is ResultRow,
        )
        reader = RowReader(table, self._context.formats)
        if not table.indexes.keys() & _TEXT_FIELDS:
            raise BadRow("has no title and no body. Name their keys with --map body=KEY")
        return reader


def as_rows(
    read: Callable[[ReadContext], Iterator[ReadOutcome] | None], context: ReadContext
) -> Iterator[RowOutcome] | None:
    """What `read` yields, with each record's outcome in a row that has its keys and values."""
    heard: list[TableRow] = []

    def hear(record: dict[str, Any], outcome: ReadOutcome) -> None:
        heard.append(TableRow([*record], [*record.values()], outcome))

    outcomes = read(replace(context, on_record=hear))
    return outcomes and (heard.pop() if heard else outcome for outcome in outcomes)


def _read_json(file: InputFile, context: ReadContext) -> Iterator[ReadOutcome]:
    options, formats = context.options, context.formats
    document = json_values.is_document(file)

    def numbered(*, reporting: bool = False) -> Iterator[tuple[int, Any]]:
        if document:
            found = (
                record
                for value in json_values.document_values(file.whole())
                for record in unwrap(value, formats)
            )
            return zip(count(1), found)
        lines = json_values.line_values(file, reporting=reporting)
        return ((line, record) for line, value in lines for record in unwrap(value, formats))

    def every_time() -> Iterator[Any]:
        mapped = {columns.simplify(options.columns.get(at)) for at in ("created_at", "edited_at")}
        for _, record in numbered():
            for key in record if isinstance(record, dict) else ():
                if columns.simplify(key) in columns.TIME_NAMES | mapped:
                    yield record[key]

    @cache
    def numbered_from_zero() -> bool:
        key = options.columns.get("id", "id")
        return any(lenient_id(inside(record, key)) == "0" for _, record in numbered())

    times = TimeReader(options, every_time)
    reader = RecordReader(context, times, numbered_from_zero)
    return reader.read_all(numbered(reporting=True), "record" if document else "line")


def _as_reply(message: Message, above: Message) -> Message:
    if message.parent_id or message.parent_number or above.id is None:
        return message
    # Comments may be numbered apart from posts.
    apart = message.id == above.id or above.kind == _NESTED
    return replace(
        message,
        kind=message.kind or (_NESTED if apart else ""),
        parent_id=above.id,
        parent_kind=above.kind,
        thread_id=message.thread_id or above.thread_id,
        community=message.community or above.community,
        opens=False,
    )
