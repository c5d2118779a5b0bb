"""The values in a JSON file, whether it has one a line or is one document.

Take JSON records out of whatever an API or an export wrapped them in.
"""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, count, islice
from typing import Any

from core.sources.formats import discourse
from core.sources.outcomes import PRIVATE, BadFile, BadRow, ReadProblem, Skipped
from core.sources.streams import ENCODING_ADVICE, InputFile, is_fence, undecoded
from core.sources.tables import columns, unread
from core.sources.text.prose import is_personal


def _keeping_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON lets a key's last value replace its others, whose words would go unseen."""
    record = dict(pairs)
    if len(record) < len(pairs):
        record["a repeated key"] = [value for key, value in pairs if value is not record[key]]
    return record


# Not strict, as a tab may stand in a text unescaped.
_DECODER = json.JSONDecoder(strict=False, object_pairs_hook=_keeping_repeats)
_NEXT_VALUE = re.compile(r"[^\s,]")
_FENCE = re.compile(r"\A(\s*)```\w*|```\s*\Z")  # of a code block, copied along with the data
_SNIFFED_LINES = 20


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


def _explain(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "is nested deeper than the limit of about 900 levels"
    if isinstance(error, json.JSONDecodeError):
        return f"is not valid JSON at character {error.colno}"
    return "holds a number with too many digits"


REPLY_KEYS = re.compile("(?i).*(replies|comments).*|children|answers|responses|posts|messages")

_REDDIT_KINDS = re.compile("Listing|more|t[1-6]|modaction|Live.*")
_LISTS = ("latest_posts", "messages", "posts", "comments", "data")
_OBJECTS = ("data", "post", "message", "comment", "payload")


@dataclass(frozen=True)
class Wrapper:
    """The rest of an object whose records have been taken out. It may still hold sentences."""

    rest: dict[str, Any]
    metadata: re.Pattern[str] = unread.METADATA


class ResultRow(dict[str, Any]):
    """A row of a query's result, which may be a private message without saying so."""


def unwrap(value: Any) -> Iterable[Any]:
    """The records, among which may be a Wrapper, a ReadProblem or a Skipped."""
    if isinstance(value, list):
        return (record for item in value for record in _unwrap_object(item))
    return _unwrap_object(value)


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


def _unwrap_object(value: Any) -> Iterable[Any]:
    if not isinstance(value, dict) or "body" in value:
        return (value,)
    if _is_reddit_thing(value):
        return _in_reddit_things([value])
    if isinstance(things := inside(value, "json", "data", "things"), list):
        return _in_reddit_things(things)
    if isinstance(value.get("post_stream"), dict):
        topic = Wrapper(_without(value, ["post_stream"]), discourse.METADATA)
        stream = Wrapper(_without(value["post_stream"], ["posts"]))
        return chain(discourse.posts_of_topic(value), [topic, stream])
    if "category_list" in value:
        return (Skipped("a list of categories, which holds no messages"),)
    if isinstance(value.get("columns"), list) and isinstance(value.get("rows"), list):
        return _rows_of_result(value)
    lists, objects = _keys_of(value, _LISTS, list), _keys_of(value, _OBJECTS, dict)
    if (lists or objects) and _is_message(value):
        has_body = any(columns.simplify(key) in columns.BODY_NAMES for key in value)
        if "data" in lists and not has_body and "timestamp" in value:  # Facebook's own download
            return ({"text" if key == "data" else key: each for key, each in value.items()},)
    elif lists:
        return _unwrap_lists(value, lists)
    elif len(objects) == 1:
        outer, inner = _without(value, objects), value[objects[0]]
        if not _is_message(inner) and (lists := _keys_of(inner, _LISTS, list)):
            return chain(_unwrap_lists(inner, lists), [Wrapper(outer)])
        # An event's own fields fill in for those that its message lacks.
        replaced = {key: each for key, each in outer.items() if key in inner}
        return {**outer, **inner}, Wrapper(replaced)
    return (value,)


def _is_reddit_thing(value: Any) -> bool:
    has_data = isinstance(inside(value, "data"), dict)
    return has_data and bool(_REDDIT_KINDS.fullmatch(str(value.get("kind"))))


def _in_reddit_things(things: list[Any]) -> Iterator[Any]:
    """The posts and comments in listings of Reddit's API, parents first."""
    waiting = things[::-1]
    while waiting:
        if not _is_reddit_thing(thing := waiting.pop()):
            yield thing
            continue
        kind, data = thing["kind"], thing["data"]
        if len(thing) > 2:
            yield Wrapper(_without(thing, ["kind", "data"]))
        if kind == "Listing" and isinstance(data.get("children"), list):
            waiting += Wrapper(_without(data, ["children"])), *reversed(data["children"])
        elif kind in ("t1", "t3") and _is_reddit_thing(data.get("replies")):
            waiting.append(data["replies"])
            yield {**data, "replies": ""}
        elif kind in ("t1", "t3", "Listing"):
            yield data
        elif kind == "more":
            yield Skipped('a "load more" stub, whose comments are not in the file')
        else:
            yield PRIVATE if kind == "t4" else Skipped("not a post or a comment")


def _unwrap_lists(wrapper: dict[str, Any], lists: list[str]) -> Iterator[Any]:
    return chain(*(wrapper[key] for key in lists), [Wrapper(_without(wrapper, lists))])


def _rows_of_result(result: dict[str, Any]) -> Iterator[Any]:
    """A query's result, as Discourse's Data Explorer gives it."""
    names = list(map(str, result["columns"]))
    for row in result["rows"]:
        more = (f"column {number + 1}" for number in count(len(names)))
        yield ResultRow(zip(chain(names, more), row, strict=False)) if type(row) is list else row
    yield Wrapper(_without(result, ["rows", "relations", "explain"]))
    if discourse.is_post(dict.fromkeys(names)):
        yield from discourse.cut_short(len(result["rows"]), result.get("default_limit"))


def _is_message(record: dict[str, Any]) -> bool:
    """A wrapper may have a "message" or a "description" too, such as "success"."""
    return any(
        key not in ("message", "description") or "id" in record or is_personal(value)
        for key, value in record.items()
        if isinstance(value, str) and columns.simplify(key) in columns.TEXT_NAMES
    )


def _keys_of(record: dict[str, Any], keys: Iterable[str], kind: type) -> list[str]:
    return [key for key in keys if isinstance(record.get(key), kind)]


def _without(record: dict[str, Any], keys: Collection[str]) -> dict[str, Any]:
    return {key: value for key, value in record.items() if key not in keys}
