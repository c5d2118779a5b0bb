"""Read one field, as files and databases spell it. Errors name the field, never its value."""

import math
import re
from decimal import Decimal
from typing import Any
from uuid import UUID

from classifiers.labels import TRIAGE_LABELS
from core.sources import limits
from core.sources.outcomes import BadRow
from core.sources.text.plain import clean

# What stands in for a removed text, and for its writer's name.
GONE_TEXT = re.compile(
    r"\[ ?(deleted|removed|deleted by user|removed by (reddit|moderator)[^\]]{0,200}) ?\]", re.I
)
_NOBODY = frozenset({"[deleted]", "[removed]", "[unknown]", "deleted", "anonymous", "guest"})

_WHOLE_NUMBER = re.compile(r"(\d+)\.0+")
_ROUNDED_NUMBER = re.compile(r"\d[.,]\d+[eE]\+\d+")
_EXACT_DIGITS = 10**15  # what a spreadsheet keeps of a number
_YES = frozenset({"true", "t", "yes", "y", "1", "1.0", "x", "deleted", "removed"})
_NO = frozenset({"false", "f", "no", "n", "0", "0.0", ""})


def read_name(value: Any, field: str) -> str | None:
    """An id or a name, spelled the same wherever it came from."""
    if value is None:
        return None
    if type(value) is not str:
        value = _spell(value, field)
    if not (value.isascii() and value.isalnum()):
        value = " ".join(clean(value).split())
    if len(value) > limits.NAME_CHARACTERS:
        raise BadRow(f"{field} is longer than the limit of {limits.NAME_CHARACTERS} characters")
    return value or None


def read_id(value: Any, field: str) -> str | None:
    name = read_name(value, field)
    if name is None or name.isalnum():
        return name
    if _ROUNDED_NUMBER.fullmatch(name):
        raise _rounded(field)
    whole = _WHOLE_NUMBER.fullmatch(name)
    return whole[1] if whole else name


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
        if isinstance(value, dict | list | bytes | memoryview):
            raise BadRow(f"{field} is not text")
        value = str(value)
    if len(value) > limits.MESSAGE_CHARACTERS:
        raise BadRow(
            f"{field} is longer than the limit of {limits.MESSAGE_CHARACTERS:,} characters"
        )
    return clean(value)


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
