"""The records in JSON text, out of whatever an API or an export wrapped them in."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from core.sources.formats.base import Format
from core.sources.outcomes import BadFile, BadRow, ReadProblem
from core.sources.streams import ENCODING_ADVICE, InputFile, is_fence, undecoded
from core.sources.tables import columns, unread
from core.sources.text.prose import is_personal

_NEXT_VALUE = re.compile(r"[^\s,]")
_FENCE = re.compile(r"\A(\s*)```\w*|```\s*\Z")  # of a code block, copied along with the data
_SNIFFED_LINES = 20
REPLY_KEYS = re.compile("(?i).*(replies|comments).*|children|answers|responses|posts|messages")

_LISTS = ("latest_posts", "messages", "posts", "comments", "data")
_OBJECTS = ("data", "post", "message", "comment", "payload")


@dataclass(frozen=True)
class Wrapper:
    """The rest of an object whose records have been taken out. It may still hold sentences."""

    rest: dict[str, Any]
    metadata: re.Pattern[str] = unread.METADATA


class ResultRow(dict[str, Any]):
    """A row of a query's result, which may be a private message without saying so."""


def _keeping_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON lets a key's last value replace its others, whose words would go unseen."""
    record = dict(pairs)
    if len(record) < len(pairs):
        record["a repeated key"] = [value for key, value in pairs if value is not record[key]]
    return record


# Not strict, as a tab may stand in a text unescaped.
_DECODER = json.JSONDecoder(strict=False, object_pairs_hook=_keeping_repeats)


def parse_json(text: str) -> Any:
    try:
        return _DECODER.decode(text)
    except (ValueError, RecursionError) as error:
        raise BadRow(_explain(error)) from None


def is_document(file: InputFile) -> bool:
    """Whether lines are no guide to its records. A bad first line does not make it so."""
    lines = (line for line in file.lines() if line.strip() and not is_fence(line))
    first = next(lines, "")
    try:
        value = parse_json(first.strip().removesuffix(","))
    except BadRow:
        return first.lstrip().startswith("[") or not any(
            re.match(r"\{.*\}\s*$", line) for line in islice(lines, _SNIFFED_LINES)
        )
    # An API's reply is one line that holds many records.
    return next(lines, None) is None and not (isinstance(value, dict) and "id" in value)


def line_values(file: InputFile, *, reporting: bool = False) -> Iterator[tuple[int, Any]]:
    """A line that cannot be read has a ReadProblem for its value."""
    for number, line in enumerate(file.lines(reporting=reporting), 1):
        if not (text := line.strip(" \t\r\n,\ufeff")) or is_fence(text):
            continue
        try:
            if undecoded(text):
                raise BadRow(ENCODING_ADVICE)
            yield number, parse_json(text)
        except BadRow as error:
            yield number, ReadProblem(number, str(error))


def document_values(text: str) -> Iterator[Any]:
    """One value, or several in a row, as jq prints them."""
    position = 0
    text = _FENCE.sub(r"\1", text) if text.lstrip().startswith("```") else text
    while start := _NEXT_VALUE.search(text, position):
        try:
            value, position = _DECODER.raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            place = f"line {error.lineno}" if isinstance(error, json.JSONDecodeError) else "it"
            raise BadFile(f"{place} {_explain(error)}") from None
        yield value


def unwrap(value: Any, formats: Iterable[Format]) -> Iterable[Any]:
    """The records, among which may be a Wrapper, a ReadProblem or a Skipped."""
    if isinstance(value, list):
        return (record for item in value for record in _unwrap_object(item, formats))
    return _unwrap_object(value, formats)


def replies_in(value: Any) -> list[Any]:
    """The records under one of the `REPLY_KEYS`. Ids and counts are none."""
    if isinstance(value, dict) and (lists := _keys_of(value, _LISTS, list)):
        value = list(_unwrap_lists(value, lists))
    if not isinstance(value, list):
        return []
    names = (key for each in value if isinstance(each, dict) for key in each)
    return value if any(columns.simplify(key) in columns.TEXT_NAMES for key in names) else []


def inside(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def without(record: dict[str, Any], keys: Collection[str]) -> dict[str, Any]:
    return {key: value for key, value in record.items() if key not in keys}


def _explain(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "is nested deeper than the limit of about 900 levels"
    if isinstance(error, json.JSONDecodeError):
        return f"is not valid JSON at character {error.colno}"
    return "holds a number with too many digits"


def _unwrap_object(value: Any, formats: Iterable[Format]) -> Iterable[Any]:
    if not isinstance(value, dict) or "body" in value:
        return (value,)
    for format_ in formats:
        if (records := format_.unwrap(value)) is not None:
            return records
    lists, objects = _keys_of(value, _LISTS, list), _keys_of(value, _OBJECTS, dict)
    if (lists or objects) and _is_message(value):
        has_body = any(columns.simplify(key) in columns.BODY_NAMES for key in value)
        if "data" in lists and not has_body and "timestamp" in value:  # Facebook's own download
            return ({"text" if key == "data" else key: each for key, each in value.items()},)
    elif lists:
        return _unwrap_lists(value, lists)
    elif len(objects) == 1:
        outer, inner = without(value, objects), value[objects[0]]
        if not _is_message(inner) and (lists := _keys_of(inner, _LISTS, list)):
            return chain(_unwrap_lists(inner, lists), [Wrapper(outer)])
        # An event's own fields fill in for those that its message lacks.
        replaced = {key: each for key, each in outer.items() if key in inner}
        return {**outer, **inner}, Wrapper(replaced)
    return (value,)


def _unwrap_lists(wrapper: dict[str, Any], lists: list[str]) -> Iterator[Any]:
    return chain(*(wrapper[key] for key in lists), [Wrapper(without(wrapper, lists))])


def _is_message(record: dict[str, Any]) -> bool:
    """A wrapper may have a "message" or a "description" too, such as "success"."""
    return any(
        key not in ("message", "description") or "id" in record or is_personal(value)
        for key, value in record.items()
        if isinstance(value, str) and columns.simplify(key) in columns.TEXT_NAMES
    )


def _keys_of(record: dict[str, Any], keys: Iterable[str], kind: type) -> list[str]:
    return [key for key in keys if isinstance(record.get(key), kind)]
