"""Find the messages in JSON, and hand each to the reader for its forum."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from itertools import count
from typing import Any

from core.sources import json_values
from core.sources.formats import convokit, discourse, reddit
from core.sources.options import ReadOptions
from core.sources.outcomes import BadFile, BadRow, Layout, Outcome, Problem, Skipped, attempt
from core.sources.streams import InputFile
from core.sources.tables import columns
from core.sources.tables.openers import lenient_id
from core.sources.tables.table import Table
from core.sources.times import TimeReader

_LISTS = ("latest_posts", "messages", "posts", "comments", "data")
_TEXT_FIELDS = frozenset({"body", "title", "thread_title", "deleted"})
_NATIVE_KEYS = frozenset({"thread_id", "community", "created_at"})

Reader = Callable[[Any, int], Outcome]


def read_json(
    file: InputFile, options: ReadOptions, categories: Mapping[str, str]
) -> Iterator[Outcome]:
    document = json_values.is_document(file)

    def numbered(*, reporting: bool = False) -> Iterator[tuple[int, Any]]:
        if document:
            found = (
                record
                for value in json_values.document_values(file.whole())
                for record in unwrap(value)
            )
            return zip(count(1), found)
        lines = json_values.line_values(file, reporting=reporting)
        return ((line, record) for line, value in lines for record in unwrap(value))

    def every_time() -> Iterator[Any]:
        mapped = {columns.simplify(options.columns.get(at)) for at in ("created_at", "edited_at")}
        for _, record in numbered():
            for key in record if isinstance(record, dict) else ():
                if columns.simplify(key) in columns.TIME_NAMES | mapped:
                    yield record[key]

    @cache
    def numbered_from_zero() -> bool:
        key = options.columns.get("id", "id")
        return any(lenient_id(_inside(record, key)) == "0" for _, record in numbered())

    times = TimeReader(options, every_time)
    reader = RecordReader(options, times, file, categories, numbered_from_zero)
    return reader.read_all(numbered(reporting=True), "record" if document else "line")


def unwrap(value: Any) -> Iterable[Any]:
    """The records inside whatever an API wrapped them in."""
    if isinstance(value, list):
        return (record for item in value for record in _unwrap_object(item))
    return _unwrap_object(value)


def _unwrap_object(value: Any) -> Iterable[Any]:
    if not isinstance(value, dict) or "body" in value:
        return (value,)
    if "kind" in value and isinstance(value.get("data"), dict):
        return reddit.unwrap(value)
    if isinstance(things := _inside(value, "json", "data", "things"), list):
        return (record for thing in things for record in reddit.unwrap(thing))
    if isinstance(value.get("post_stream"), dict):
        return discourse.posts_of_topic(value)
    if isinstance(value.get("post"), dict) and discourse.is_post(value["post"]):
        return (value["post"],)
    if "category_list" in value:
        return (Skipped("a list of categories, which holds no messages"),)
    if isinstance(value.get("columns"), list) and isinstance(value.get("rows"), list):
        names = list(map(str, value["columns"]))
        return (
            dict(zip(names, row, strict=False)) if isinstance(row, list) else row
            for row in value["rows"]
        )
    if "title" not in value:
        for key in _LISTS:
            if isinstance(value.get(key), list):
                return list(value[key])
    return (value,)


def _inside(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


class RecordReader:
    def __init__(
        self,
        options: ReadOptions,
        times: TimeReader,
        file: InputFile | None = None,
        categories: Mapping[str, str] | None = None,
        numbered_from_zero: Callable[[], bool] | None = None,
    ) -> None:
        self._options = options
        self._times = times
        self._file = file
        self._numbered_from_zero = numbered_from_zero
        self._discourse = discourse.DiscourseReader(options, times, categories or {})
        self._reddit = reddit.RedditReader(options, times)
        self._convokit: convokit.ConvoKitReader | None = None
        self._unseen_keys = set(filter(None, options.columns.values()))
        self._readers: dict[tuple[str, ...], tuple[Layout, Reader]] = {}

    def read_all(self, records: Iterable[tuple[int, Any]], unit: str) -> Iterator[Outcome]:
        announced = False
        yield Layout("", unit)  # for the problems that come before the first record
        for line, record in records:
            if isinstance(record, Problem | Skipped):
                yield record
                continue
            try:
                layout, read = self._reader_for(record, unit)
            except BadRow as error:
                yield Problem(line, str(error))
                continue
            if not announced:
                announced = True
                yield layout
            yield attempt(read, record, line)
        for key in sorted(self._unseen_keys):
            yield Problem(None, f"no record has the key {key!r}, which was mapped to a field")

    def _reader_for(self, record: Any, unit: str) -> tuple[Layout, Reader]:
        if not isinstance(record, dict):
            raise BadRow("is not a JSON object")
        keys = tuple(record)
        if (known := self._readers.get(keys)) is None:
            if len(self._readers) > 1_000:
                self._readers.clear()
            known = self._readers[keys] = self._choose(record, unit)
        return known

    def _choose(self, record: dict[str, Any], unit: str) -> tuple[Layout, Reader]:
        container = "JSON Lines" if unit == "line" else "JSON"
        if not self._options.columns:
            if discourse.is_post(record) and "username" in record and "body" not in record:
                return Layout(f"Discourse {container}", unit), self._discourse.read
            if self._file and convokit.is_utterance(record):
                self._convokit = self._convokit or convokit.ConvoKitReader(
                    self._file, self._options, self._times
                )
                return Layout("ConvoKit corpus", unit), self._convokit.read
            if reddit.is_record(record) and not _NATIVE_KEYS & record.keys():
                return Layout(f"Reddit {container}", unit), self._reddit.read
        if record.keys() & {"error", "errors"} and "id" not in record:
            raise BadRow("is a saved error from the forum, and holds no messages")
        # A record may leave out a key that others have.
        names = set(map(columns.simplify, record))
        mapping = {
            field: key if columns.simplify(key) in names else ""
            for field, key in self._options.columns.items()
        }
        self._unseen_keys -= set(mapping.values())
        try:
            sample = [list(record.values())]
            table = Table(
                list(record),
                replace(self._options, columns=mapping),
                sample=sample,
                times=self._times,
                numbered_from_zero=self._numbered_from_zero,
            )
        except BadFile as error:
            raise BadRow(str(error)) from None
        if not table.places.keys() & _TEXT_FIELDS:
            raise BadRow("has no title and no body. Name their keys with --map body=KEY")
        return table.layout(container, unit), lambda row, line: table.read([*row.values()], line)
