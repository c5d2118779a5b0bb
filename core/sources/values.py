"""Read one field, as files and databases spell it. Errors name the field, never its value."""

import math
import re
from decimal import Decimal
from typing import Any
from uuid import UUID

from classifiers.labels import TRIAGE_LABELS
from core.sources import limits
from core.sources.outcomes import BadRow
from core.sources.text.html import PICTURE
from core.stored_text import clean, normal_name, normal_number

# What stands in for a removed text, and for its writer's name.
GONE_TEXT = re.compile(
    r"\[ ?(deleted|removed|deleted by user|removed by (reddit|moderator)[^\]]{0,200}) ?\]", re.I
)
_NOBODY = frozenset({"[deleted]", "[removed]", "[unknown]", "deleted", "anonymous", "guest"})

_ROUNDED_NUMBER = re.compile(r"\d([.,]\d+)?[eE]\+\d+")
_EXACT_DIGITS = 10**15  # what a spreadsheet keeps of a number
_YES = frozenset({"true", "t", "yes", "y", "1", "1.0", "x", "deleted", "removed"})
_NO = frozenset({"false", "f", "no", "n", "0", "0.0", ""})

# Where exports keep a name, an id or a text that comes as an object.
_NAME_KEYS = ("username", "login", "slug", "name", "display_name", "nickname", "id")
_TEXT_KEYS = ("text", "post", "rendered", "value", "content", "body", "children")


def read_name(value: Any, field: str) -> str | None:
    """An id or a name, spelled the same wherever it came from."""
    if isinstance(value, dict) and value:
        keys = ("id",) if field.endswith("id") else _NAME_KEYS
        value = next((value[key] for key in keys if value.get(key) is not None), value)
    if value is None:
        return None
    if type(value) is not str:
        value = _spell(value, field)
    value = normal_name(value)
    if len(value) > limits.NAME_CHARACTERS:
        raise BadRow(f"{field} is longer than the limit of {limits.NAME_CHARACTERS} characters")
    return value or None


def read_id(value: Any, field: str) -> str | None:
    name = read_name(value, field)
    if name is None or name.isalnum():
        return name
    name = normal_number(name)
    if _ROUNDED_NUMBER.fullmatch(name):
        raise _rounded(field)
    return name


def lenient_id(value: Any) -> str:
    """For looking ahead: a bad value is reported when its row's turn comes."""
    try:
        return read_id(value, "id") or ""
    except BadRow:
        return ""


def read_author(value: Any) -> str | None:
    """`None` for deleted accounts and guests, who share a name but are not one person."""
    name = read_id(value, "author")
    return None if name is None or name.lower() in _NOBODY else name


def read_number(value: Any, field: str) -> int | None:
    name = read_name(value, field)
    if name is None:
        return None
    try:
        number = float(name)
    except ValueError:
        number = math.nan
    if not number.is_integer() or abs(number) >= 2**31:
        raise BadRow(f"{field} is not a whole number")
    return int(number)


def read_text(value: Any, field: str) -> str:
    if type(value) is not str:
        if value is None or (isinstance(value, float) and math.isnan(value)):
            return ""
        is_rich = isinstance(value, dict | list)
        if isinstance(value, bytes | memoryview) or (isinstance(value, dict) and not _parts(value)):
            raise BadRow(f"{field} is not text")
        value = _joined(value) if is_rich else str(value)
    if len(value) > limits.MESSAGE_CHARACTERS:
        raise BadRow(
            f"{field} is longer than the limit of {limits.MESSAGE_CHARACTERS:,} characters"
        )
    return clean(value)


def _joined(value: Any, depth: int = 0) -> str:
    """A text that comes in pieces, such as ["so ", {"type": "bold", "text": "low"}]."""
    if isinstance(value, str):
        return value
    if depth > limits.TEXT_DEPTH:
        return ""
    if isinstance(value, dict):
        return _joined(_parts(value)[:1], depth + 1)
    if not isinstance(value, list):
        return ""
    inline = {type(piece) for piece in value} >= {str, dict}
    return ("" if inline else "\n").join(filter(None, (_joined(each, depth + 1) for each in value)))


def _parts(text: dict[str, Any]) -> list[Any]:
    return [text[key] for key in _TEXT_KEYS if key in text]


def read_picture(value: Any) -> str:
    """What stands for a message's attachments, so that one with no words still gets a look."""
    if not value or str(value).strip().lower() in _NO | {"[]"}:
        return ""
    address = re.search(r"https?://[^\s,'\"]+", str(value))
    return read_url(address and address[0]) or PICTURE


def read_flag(value: Any, field: str) -> bool:
    if value is None:
        return False
    word = str(value).strip().lower()
    if word not in _YES and word not in _NO:
        raise BadRow(f"{field} is neither true nor false")
    return word in _YES


def read_label(value: Any) -> str | None:
    label = read_name(value, "label")
    if label is not None and label.lower() not in TRIAGE_LABELS:
        raise BadRow(f"label is not one of {', '.join(TRIAGE_LABELS)}")
    return label and label.lower()


def read_url(value: Any) -> str | None:
    """Only a web address may become a link on a moderator's screen."""
    if not isinstance(value, str) or len(value) > limits.URL_CHARACTERS:
        return None
    url = clean(value)
    return url if re.fullmatch(r"(?i)https?://[^\n]+", url) else None


def _spell(value: Any, field: str) -> str:
    if isinstance(value, float):
        if math.isnan(value):
            return ""
        if abs(value) >= _EXACT_DIGITS:
            raise _rounded(field)
    elif not isinstance(value, int | Decimal | UUID):
        raise BadRow(f"{field} is neither text nor a number")
    return str(value)


def _rounded(field: str) -> BadRow:
    return BadRow(f"{field} has been rounded by a spreadsheet. Export that column as text")
