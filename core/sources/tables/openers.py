"""Tell opening posts from replies in a table whose rows name a thread but no parent."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from core.sources import values
from core.sources.outcomes import BadRow
from core.sources.tables.fields import REPLY_SUBJECT, subject_of
from core.sources.times import TimeReader

_PAST_THE_FIRST = re.compile("[2-9]|[1-9][0-9]+")  # whether positions count from 0 or from 1
_UNDATED = datetime(9000, 1, 1, tzinfo=UTC)
_A_REPLY = (datetime.max.replace(tzinfo=UTC), 0, "")


def find_openers(
    rows: Iterable[Sequence[Any]],
    places: Mapping[str, int],
    position: int | None,
    times: TimeReader,
) -> tuple[dict[str, str], bool]:
    """The id of each thread's first row ("" if all are replies); whether replies repeat titles."""
    if "parent_id" in places or not places.keys() >= {"id", "thread_id"}:
        return {}, False
    first: dict[str, tuple[datetime, int, str]] = {}
    titles: dict[str, int] = {}
    repeats = 0
    for order, cells in enumerate(rows):
        if not (thread := lenient_id(cells[places["thread_id"]])):
            continue
        title = str(cells[places["title"]] or "") if "title" in places else ""
        if title and thread in titles:
            repeats += 1 if titles[thread] == hash(title) else -1
        elif title:
            titles[thread] = hash(title)
        own = lenient_id(cells[places["id"]])
        time = cells[places["created_at"]] if "created_at" in places else None
        rank = (_lenient_time(time, times), -1 if own == thread else order, own)
        further_down = position is not None and _PAST_THE_FIRST.fullmatch(
            lenient_id(cells[position])
        )
        if further_down or REPLY_SUBJECT.match(title):
            rank = _A_REPLY
        first[thread] = min(rank, first.get(thread, rank))
    return {thread: rank[2] for thread, rank in first.items()}, repeats > 0


def first_titles(
    rows: Iterable[Sequence[Any]], places: Mapping[str, int], times: TimeReader
) -> dict[str, int]:
    """The `subject_of` each thread's earliest row that has one."""
    first: dict[str, tuple[bool, datetime, int, int]] = {}
    for order, cells in enumerate(rows if "thread_id" in places else ()):
        title = str(cells[places["title"]] or "").strip()
        if title and (thread := lenient_id(cells[places["thread_id"]])):
            time = cells[places["created_at"]] if "created_at" in places else None
            is_reply = bool(REPLY_SUBJECT.match(title))
            rank = (is_reply, _lenient_time(time, times), order, subject_of(title))
            first[thread] = min(rank, first.get(thread, rank))
    return {thread: rank[-1] for thread, rank in first.items()}


def lenient_id(value: Any) -> str:
    """For looking ahead: a bad value is reported when its row's turn comes."""
    try:
        return values.read_id(value, "id") or ""
    except BadRow:
        return ""


def _lenient_time(value: Any, times: TimeReader) -> datetime:
    try:
        return times.read(value, "created_at") or _UNDATED
    except BadRow:
        return _UNDATED
