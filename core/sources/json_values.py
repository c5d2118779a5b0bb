"""The values in a JSON file, whether it has one a line or is one document."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from core.sources.outcomes import BadFile, BadRow, Problem
from core.sources.streams import ENCODING_ADVICE, InputFile, is_fence, undecoded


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
    """A line that cannot be read has a Problem for its value."""
    for number, line in enumerate(file.lines(reporting=reporting), 1):
        if not (text := line.strip(" \t\r\n,\ufeff")) or is_fence(text):
            continue
        try:
            if undecoded(text):
                raise BadRow(ENCODING_ADVICE)
            yield number, parse_json(text)
        except BadRow as error:
            yield number, Problem(number, str(error))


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
