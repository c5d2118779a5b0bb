"""Make a message of a row whose columns are named for its fields.

Where rows name a thread but no parent, the whole table is looked over for each thread's opener.
"""

import html
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from typing import Any, Self

from core.message import Message
from core.sources import values
from core.sources.formats.base import Format, TableFormat
from core.sources.options import Markup, ReadOptions
from core.sources.outcomes import NOTHING_IN_ROW, PRIVATE, RESTRICTED, BadRow, Skipped
from core.sources.tables.columns import TableColumns, simplify
from core.sources.text.markup import is_wrapped_in_html, to_text, with_quotations_marked
from core.sources.times import TimeReader
from core.sources.values import lenient_id

REPLY_SUBJECT = re.compile(r"re ?:", re.I)
_DELETED_STATES = ("deleted", "2")  # XenForo's and phpBB's
_HELD_STATES = ("moderated", "0", "3")
_COMPARED_LETTERS = 30  # of a subject, which forums cut short to fit "Re:" before it
_PAST_THE_FIRST = re.compile("[2-9]|[1-9][0-9]+")  # whether positions count from 0 or from 1
_UNDATED = datetime(9000, 1, 1, tzinfo=UTC)
_A_REPLY = (datetime.max.replace(tzinfo=UTC), 0, "")
_STATE_FIELDS = {"state", "thread_state", "deleted_at", "private", "archetype", "restricted"}
_MARKUP_OF_COLUMN = {
    "cooked": Markup.HTML,
    "raw": Markup.MARKDOWN,
    **dict.fromkeys(("message", "posttext", "pagetext"), Markup.BBCODE),
}

ConvertText = Callable[[str, str, Markup], tuple[str, str]]  # a title and a body, to plain text


class NamedColumns(Format):
    """The native columns, and any others whose names say what they hold."""

    def for_table(self, table: TableColumns) -> TableFormat:
        markup = _MARKUP_OF_COLUMN.get(table.name_of("body"), Markup.PLAIN)
        return TableFormat("", FieldReader.of(table, markup).read)


def in_deleted_thread(fields: Mapping[str, Any]) -> bool:
    return values.read_id(fields.get("thread_state"), "thread_state") in _DELETED_STATES


@dataclass(frozen=True)
class FieldReader:
    options: ReadOptions
    times: TimeReader
    markup: Markup
    convert: ConvertText
    guest_id: str | None  # the author id that all guests share
    may_be_html: bool
    numbered_from_zero: Callable[[], bool]  # else a parent of 0 means none
    openers: Mapping[str, str]  # where rows name no parents: each thread's first message
    title_is_threads: bool
    title_is_subject: bool
    thread_subjects: Callable[[], Mapping[str, int]]
    has_states: bool  # whether any column says that a row is private, held or removed

    @classmethod
    def of(
        cls,
        table: TableColumns,
        markup: Markup,
        *,
        convert: ConvertText | None = None,
        guest_id: str | None = None,
        title_is_threads: bool = False,
    ) -> Self:
        """`markup` is the format's usual one, which the options may overrule."""
        options = table.options
        openers, replies_repeat_titles = _find_openers(table)
        return cls(
            options,
            table.times,
            options.markup or markup,
            convert or _convert,
            guest_id=guest_id if table.name_of("author").endswith("id") else None,
            # Native text stays as it was typed.
            may_be_html=not _is_native(table) and not options.markup,
            numbered_from_zero=table.numbered_from_zero,
            openers=openers,
            title_is_threads=title_is_threads or replies_repeat_titles,
            title_is_subject=table.name_of("title").endswith("subject"),
            thread_subjects=cache(lambda: _first_titles(table)),
            has_states=not _STATE_FIELDS.isdisjoint(table.indexes),
        )

    def read(self, fields: Mapping[str, Any], line: int) -> Message | Skipped:
        get = fields.get
        if self.has_states and not self.options.private:
            if values.read_flag(get("private"), "private") or get("archetype") == "private_message":
                return PRIVATE
            if values.read_flag(get("restricted"), "read_restricted"):
                return RESTRICTED
        own_id = values.read_id(get("id"), "id")
        thread_id = values.read_id(get("thread_id"), "thread_id")
        parent_id = values.read_id(get("parent_id"), "parent_id")
        if parent_id in ("-1", own_id) or (parent_id == "0" and not self.numbered_from_zero()):
            parent_id = None
        title = values.read_text(get("title"), "title")
        body = values.read_text(get("body"), "body")
        if not (body or title):
            body = values.read_picture(get("attachments"))
        deleted = values.read_flag(get("deleted"), "deleted")
        deleted = deleted or (self.has_states and self._is_removed(fields))
        if body[:1] == "[" and values.GONE_TEXT.fullmatch(body):
            body, deleted = "", deleted or not title
        elif own_id is None and not (title or body or get("thread_title")):
            raise BadRow(NOTHING_IN_ROW)

        wordless = deleted and not self.options.last_words
        opens = None
        if self.openers or "opener_id" in fields:
            if opener := values.read_id(get("opener_id"), "first post"):
                opens = opener == own_id
            elif self.openers.get(thread_id or "", own_id) != own_id:
                opens = False  # the earliest stays open to doubt: another file may hold earlier
        elif parent_id is None and thread_id not in (None, own_id) and REPLY_SUBJECT.match(title):
            opens = False
        if opens is False or parent_id is not None:
            # A reply that repeats its thread's title would be scored on another person's words.
            if title and self._repeats_title(title, thread_id):
                title = ""
        elif not title and "thread_title" in fields:
            title = values.read_text(get("thread_title"), "title")
        if self.may_be_html and is_wrapped_in_html(body):
            body = to_text(body, Markup.HTML)
        elif self.markup is not Markup.PLAIN and not wordless:
            title, body = self.convert(title, body, self.markup)
        elif not self.options.markup:
            body = with_quotations_marked(body)

        author = values.read_author(get("author"))
        if author in (None, self.guest_id):
            author = values.read_author(get("guest"))
        return Message(
            id=own_id,
            thread_id=thread_id,
            parent_id=parent_id,
            opens=opens,
            community=values.read_id(get("community"), "community"),
            author=author,
            author_role=values.read_name(get("author_role"), "author_role"),
            created_at=self.times.read(get("created_at"), "created_at"),
            edited_at=self.times.read(get("edited_at"), "edited_at"),
            title="" if wordless else title,
            body="" if wordless else body,
            url=values.read_url(get("url")),
            deleted=deleted,
            held=self.has_states and values.read_id(get("state"), "state") in _HELD_STATES,
            label=values.read_label(get("label")) if self.options.labels else None,
            line=line,
        )

    def _repeats_title(self, title: str, thread_id: str | None) -> bool:
        if not (self.title_is_threads or (self.title_is_subject and REPLY_SUBJECT.match(title))):
            return False
        subject = _subject_of(title)  # which its writer may have changed
        return self.thread_subjects().get(thread_id or "", subject) == subject

    def _is_removed(self, fields: Mapping[str, Any]) -> bool:
        return (
            in_deleted_thread(fields)
            or values.read_id(fields.get("state"), "state") in _DELETED_STATES
            or self.times.read(fields.get("deleted_at"), "deleted_at") is not None
        )


def _convert(title: str, body: str, markup: Markup) -> tuple[str, str]:
    if markup is Markup.PHPBB:
        title = values.read_text(html.unescape(title), "title")
    return title, to_text(body, markup)


def _is_native(table: TableColumns) -> bool:
    named = (table.name_of(field) == simplify(field) for field in table.indexes)
    return table.name_of("body") == "body" and all(named)


def _subject_of(title: str) -> int:
    """The same for a thread's title and for the replies' copies of it."""
    subject = re.sub(r"^(re ?:\s*)+", "", title.casefold())
    return hash(re.sub(r"\W+", "", subject)[:_COMPARED_LETTERS])


def _find_openers(table: TableColumns) -> tuple[dict[str, str], bool]:
    """The id of each thread's first row ("" if all are replies); whether replies repeat titles."""
    indexes, times, position = table.indexes, table.times, table.index_of("position")
    if "parent_id" in indexes or not indexes.keys() >= {"id", "thread_id"}:
        return {}, False
    first: dict[str, tuple[datetime, int, str]] = {}
    titles: dict[str, int] = {}
    repeats = 0
    for order, cells in enumerate(table.all_rows()):
        if not (thread := lenient_id(cells[indexes["thread_id"]])):
            continue
        title = str(cells[indexes["title"]] or "") if "title" in indexes else ""
        if title and thread in titles:
            repeats += 1 if titles[thread] == hash(title) else -1
        elif title:
            titles[thread] = hash(title)
        own = lenient_id(cells[indexes["id"]])
        time = cells[indexes["created_at"]] if "created_at" in indexes else None
        rank = (_lenient_time(time, times), -1 if own == thread else order, own)
        further_down = position is not None and _PAST_THE_FIRST.fullmatch(
            lenient_id(cells[position])
        )
        if further_down or REPLY_SUBJECT.match(title):
            rank = _A_REPLY
        first[thread] = min(rank, first.get(thread, rank))
    return {thread: rank[2] for thread, rank in first.items()}, repeats > 0


def _first_titles(table: TableColumns) -> dict[str, int]:
    """The `_subject_of` each thread's earliest row that has one."""
    indexes, times = table.indexes, table.times
    first: dict[str, tuple[bool, datetime, int, int]] = {}
    for order, cells in enumerate(table.all_rows() if "thread_id" in indexes else ()):
        title = str(cells[indexes["title"]] or "").strip()
        if title and (thread := lenient_id(cells[indexes["thread_id"]])):
            time = cells[indexes["created_at"]] if "created_at" in indexes else None
            is_reply = bool(REPLY_SUBJECT.match(title))
            rank = (is_reply, _lenient_time(time, times), order, _subject_of(title))
            first[thread] = min(rank, first.get(thread, rank))
    return {thread: rank[-1] for thread, rank in first.items()}


def _lenient_time(value: Any, times: TimeReader) -> datetime:
    try:
        return times.read(value, "created_at") or _UNDATED
    except BadRow:
        return _UNDATED
