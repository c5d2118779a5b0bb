"""Checks on what people type: notes, times, and the names of tags, samples and saved filters."""

import unicodedata
from datetime import datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from core.errors import CaseError, InvalidInputError

LARGEST_ID = 2**31 - 1  # of a row; PostgreSQL refuses even to look for a larger one
LONGEST_TEXT = 5000
LONGEST_NAME = 60


def typed_text(text: str, what: str, *, required: bool = True) -> str:
    # PostgreSQL takes neither NUL nor half a surrogate pair, and both can be pasted.
    text = text.replace("\0", "").encode(errors="replace").decode().strip()
    if required and not text:
        raise CaseError(f"{what} cannot be empty.")
    if len(text) > LONGEST_TEXT:
        raise CaseError(f"{what} has {len(text):,} characters. The most is {LONGEST_TEXT:,}.")
    return text


def tidy_name(typed: str, thing: str) -> str:
    name = unicodedata.normalize("NFC", " ".join(typed.split()))
    if not 0 < len(name) <= LONGEST_NAME or not name.isprintable():
        raise InvalidInputError(f"Give the {thing} a name of 1 to {LONGEST_NAME} characters.")
    return name


def check_future(time: datetime, now: datetime, most: timedelta, what: str) -> None:
    if time <= now:
        raise CaseError(f"{what} must be for a time in the future.")
    if time > now + most:
        raise CaseError(f"{what} can be for {spoken(most)} at most.")


@cache
def zone_names() -> list[str]:
    return sorted(available_timezones() - {"localtime", "Factory"})


def zone_named(typed: str) -> ZoneInfo:
    known = {name.lower(): name for name in zone_names()}.get(typed.strip().lower())
    if known is None:
        raise InvalidInputError(f"There is no time zone {typed!r}. Use one like Europe/London.")
    return ZoneInfo(known)


def spoken(duration: timedelta) -> str:
    """A duration as in "15 minutes" or "1 hour"."""
    for unit, seconds in (("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1)):
        count, rest = divmod(round(duration.total_seconds()), seconds)
        if count and not rest:
            return f"{count} {unit}" + ("" if count == 1 else "s")
    return "no time"
