"""A Discourse post, from the API, a webhook, Data Explorer or the forum's database."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from itertools import chain, count
from pathlib import Path
from typing import Any, NamedTuple

from core.errors import InvalidInputError
from core.message import Message
from core.sources import values
from core.sources.formats.base import Format, ReadContext, RecordFormat, TableFormat
from core.sources.json_values import ResultRow, Wrapper, parse_json, without
from core.sources.options import Markup, ReadOptions
from core.sources.outcomes import MAYBE_PRIVATE, PRIVATE, RESTRICTED, BadRow, ReadProblem, Skipped
from core.sources.streams import InputFile
from core.sources.tables.columns import TableColumns, renamed
from core.sources.text.html import with_emoji
from core.sources.text.markup import to_text
from core.sources.times import TimeReader

_WHISPER = Skipped("a staff whisper or an automatic notice")
_HIDDEN = Skipped("hidden by flags, and sent without its text")
_UNKNOWN_PRIVACY = (
    "nothing says which rows are private messages. Add the topic's archetype to the query, or "
    "take every row with --private"
)
_MAY_BE_RESTRICTED = (
    "Nothing shows which categories are restricted, so posts of staff or members-only ones may be "
    "among these. To leave them out,"
)
_TAKE_BACK = "If they are stored already, take that import back."
_UNLISTED_CATEGORY = f"{_MAY_BE_RESTRICTED} add the forum's categories.json. {_TAKE_BACK}"
_UNMARKED_CATEGORY = (
    f"{_MAY_BE_RESTRICTED} have the query select the category's read_restricted. {_TAKE_BACK}"
)
# The forum's notes on a post or a topic, and copies of its own text or of other posts'.
_METADATA = re.compile(
    "^(raw|cooked|name|display_username|edit_reason|notice|polls|details|draft|bookmarks?)$|excerpt"
    "|title|flair|^link_counts$|_users?$|^user_(status|signature|custom)|group|badges|accepted_ans"
    "|^(suggested|related)_|^tags|^action_code|^actions_summary$"
)

_WORD = re.compile(r"[^\W\d_]+|[\u2600-\U0001faff]")  # or an emoji
_WORDS_IN_BRACKETS = re.compile(r"<[^\s<>]++\s++[^\s<>=]++(?!=)")
_UPLOAD = re.compile(r"\|\d+x\d+|\(upload://[^\s)]*")  # a picture's size and address
_TAG = re.compile(r"<[^<>]*+>")
_NOT_LETTERS = bytes(code for code in range(128) if not chr(code).isalpha())
_EXPLORER_LIMITS = (1_000, 10_000)  # of a result on screen or as JSON, and of a download
_PUBLIC_POST_TYPES = (None, 1, 2)  # regular, and a moderator's
_OWN_COLUMNS = (
    *("post_number", "reply_to_post_number", "raw", "cooked", "post_type", "archetype"),
    *("topic_archetype", "deleted_at", "user_deleted", "admin", "moderator", "staff"),
)
_DATABASE_COLUMNS = {"userid", "posttype", "hidden", "deletedat"}
_PRIVACY_FIELDS = {"archetype", "topic_archetype", "private", "community"}
_KEY_OF_FIELD = {
    "thread_id": "topic_id",
    "author": "username",
    "edited_at": "updated_at",
    "title": "topic_title",
    "thread_title": "topic_title",
    "private": "is_pm",
    "restricted": "read_restricted",
}


class Category(NamedTuple):
    slug: str
    restricted: bool = False


class Discourse(Format):
    def __init__(self) -> None:
        self._categories_in = cache(_listed_categories)

    def unwrap(self, value: dict[str, Any]) -> Iterable[Any] | None:
        if isinstance(value.get("post_stream"), dict):
            topic = Wrapper(without(value, ["post_stream"]), _METADATA)
            stream = Wrapper(without(value["post_stream"], ["posts"]))
            return chain(posts_of_topic(value), [topic, stream])
        if "category_list" in value:
            return (Skipped("a list of categories, which holds no messages"),)
        if isinstance(value.get("columns"), list) and isinstance(value.get("rows"), list):
            return _rows_of_result(value)
        return None

    def for_record(
        self, record: dict[str, Any], context: ReadContext, times: TimeReader
    ) -> RecordFormat | None:
        is_from_api = "username" in record and type(record) is not ResultRow
        if not (_is_post(record) and is_from_api) or "body" in record:
            return None
        file = context.file
        categories = self._categories_in(file.path.with_name("categories.json")) if file else {}
        reader = DiscourseReader(context.options, times, categories)

        def warning_for(post: dict[str, Any]) -> str | None:
            is_told = (
                "read_restricted" in post
                or values.lenient_id(post.get("category_id")) in categories
            )
            return None if is_told or context.options.private else _UNLISTED_CATEGORY

        return RecordFormat("Discourse", reader.read, ("raw",), _METADATA, warning_for=warning_for)

    def for_table(self, table: TableColumns) -> TableFormat | None:
        if not all(map(table.has_any, ({"topicid"}, {"postnumber"}, {"raw", "cooked"}))):
            return None
        indexes = table.indexes
        del indexes["body"]
        indexes |= {name: at for name in _OWN_COLUMNS if (at := table.index_of(name)) is not None}
        indexes["body"] = indexes.get("raw", indexes.get("cooked", 0))
        community = "category_id" if table.name_of("community") == "categoryid" else "category_slug"
        keys = {**_KEY_OF_FIELD, "community": community}
        reader = DiscourseReader(table.options, table.times)
        from_database = table.from_query or table.has_any(_DATABASE_COLUMNS)
        may_be_private = from_database and _PRIVACY_FIELDS.isdisjoint(indexes)
        withheld = may_be_private and not table.options.private
        may_be_restricted = not ("restricted" in indexes or table.options.private or withheld)
        return TableFormat(
            "Discourse",
            lambda fields, line: reader.read(renamed(fields, keys), line),
            _METADATA,
            has_spare_bodies=False,
            withheld_because=_UNKNOWN_PRIVACY if withheld else None,
            warning=_UNMARKED_CATEGORY if may_be_restricted else None,
            check_row_count=_cut_short,
        )


def posts_of_topic(topic: Mapping[str, Any]) -> Iterator[Any]:
    """A topic's posts, each with the fields that only the topic has."""
    shared = {
        "topic_title": topic.get("title"),
        "topic_archetype": topic.get("archetype"),
        "category_id": topic.get("category_id"),
    }
    shared = {key: value for key, value in shared.items() if value is not None}
    posts = topic["post_stream"].get("posts")
    for post in posts if isinstance(posts, list) else ():
        yield {**shared, **post} if isinstance(post, dict) else post


def walk_categories(categories: Any) -> dict[str, Category]:
    """By id, with their subcategories, which are restricted if their parent is."""
    found = {}
    waiting = [(categories, False)]
    for siblings, in_restricted in waiting:
        for category in siblings if isinstance(siblings, list) else ():
            if isinstance(category, dict):
                id_ = str(category.get("id"))
                restricted = in_restricted or bool(category.get("read_restricted"))
                found[id_] = Category(str(category.get("slug") or f"category {id_}"), restricted)
                waiting.append((category.get("subcategory_list"), restricted))
    return found


@dataclass(frozen=True)
class DiscourseReader:
    options: ReadOptions
    times: TimeReader
    categories: Mapping[str, Category] = field(default_factory=dict)
    site: str | None = None

    def read(self, post: Mapping[str, Any], line: int | None = None) -> Message | Skipped:
        topic_id = values.read_id(post.get("topic_id"), "topic_id")
        number = values.read_number(post.get("post_number"), "post_number")
        if topic_id is None or number is None:
            raise BadRow("topic_id or post_number is missing")
        category = values.read_id(post.get("category_id"), "category_id")
        listed = self.categories.get(category or "")
        if not self.options.private and (closed := _closed_to_the_public(post, listed)):
            return closed
        if values.read_number(post.get("post_type"), "post_type") not in _PUBLIC_POST_TYPES:
            return _WHISPER
        deleted_at = self.times.read(post.get("deleted_at"), "deleted_at")
        withdrawn = values.read_flag(post.get("user_deleted"), "user_deleted")  # a notice is left
        deleted = bool(deleted_at) or withdrawn or values.read_flag(post.get("deleted"), "deleted")
        wordless = withdrawn or (deleted and not self.options.last_words)
        if post.get("cooked_hidden") and not deleted and not post.get("raw"):
            return _HIDDEN

        created_at = self.times.read(post.get("created_at"), "created_at")
        updated_at = self.times.read(post.get("updated_at"), "updated_at")
        slug = post.get("category_slug") or (listed and listed.slug)
        title = values.read_text(post.get("topic_title"), "title") if number == 1 else ""
        return Message(
            id=values.read_id(post.get("id"), "id") or f"{topic_id}/{number}",
            thread_id=topic_id,
            number=number,
            parent_number=values.read_number(
                post.get("reply_to_post_number"), "reply_to_post_number"
            )
            or (None if number == 1 else 1),
            opens=number == 1,
            community=values.read_name(slug, "category") or (category and f"category {category}"),
            author=values.read_author(post.get("username")),
            author_role=_role(post),
            created_at=created_at,
            edited_at=deleted_at or (None if updated_at == created_at else updated_at),
            title="" if wordless else with_emoji(title),
            body="" if wordless else self._body(post),
            url=values.read_url(
                f"{self.site}/t/{topic_id}/{number}" if self.site else post.get("url")
            ),
            deleted=deleted,
            label=values.read_label(post.get("label")) if self.options.labels else None,
            line=line,
        )

    def _body(self, post: Mapping[str, Any]) -> str:
        # Every reply of the API has `cooked`, so while that holds all that was typed, a post
        # reads the same whichever way it came.
        raw, cooked = post.get("raw"), post.get("cooked")
        if cooked and not _has_lost_words(str(cooked), raw):
            return to_text(values.read_text(cooked, "cooked"), Markup.HTML)
        markup = self.options.markup or Markup.MARKDOWN
        return with_emoji(to_text(values.read_text(raw, "raw"), markup, raw_html=True))


def _is_post(record: Mapping[str, Any]) -> bool:
    return "topic_id" in record and "post_number" in record


def _cut_short(rows: int, limit: Any = None) -> Iterator[ReadProblem]:
    """Data Explorer gives no sign when a result has reached its limit."""
    if rows in (*_EXPLORER_LIMITS, limit):
        yield ReadProblem(
            None,
            f"Data Explorer stops at {rows:,} rows, so later posts may be missing. Run the query "
            "again for the rest, such as with WHERE id > the last id",
        )


def _listed_categories(path: Path) -> dict[str, Category]:
    """By id, from a saved /categories.json or /site.json."""
    try:
        document = parse_json(InputFile(path).whole())
    except (OSError, InvalidInputError):
        return {}  # categories then go by their numbers
    listing = document.get("category_list", document) if isinstance(document, dict) else None
    return walk_categories(listing.get("categories") if isinstance(listing, dict) else None)


def _rows_of_result(result: dict[str, Any]) -> Iterator[Any]:
    """A query's result, as Data Explorer gives it."""
    names = list(map(str, result["columns"]))
    for row in result["rows"]:
        more = (f"column {number + 1}" for number in count(len(names)))
        yield ResultRow(zip(chain(names, more), row, strict=False)) if type(row) is list else row
    yield Wrapper(without(result, ["rows", "relations", "explain"]))
    if _is_post(dict.fromkeys(names)):
        yield from _cut_short(len(result["rows"]), result.get("default_limit"))


def _has_lost_words(cooked: str, raw: Any) -> bool:
    """The forum censors or replaces watched words, and drops what it takes for a tag."""
    if not raw or not isinstance(raw, str):
        return False
    if "■" in cooked or _WORDS_IN_BRACKETS.search(raw):
        return True
    if _letters(raw) == _letters(_TAG.sub("", cooked)):  # most posts, at a fraction of the cost
        return False
    typed, shown = set(_UPLOAD.sub(" ", raw).split()), set(cooked.split())
    lost = set(_WORD.findall(" ".join(typed - shown)))
    # The pieces that differ nearly always settle it, and are few.
    lost.difference_update(_WORD.findall(" ".join(shown - typed)))
    return bool(lost) and not lost.issubset(_WORD.findall(cooked))


def _letters(text: str) -> bytes:
    """Without ASCII's other characters, and the punctuation that the forum makes of them."""
    for mark in "‘’“”…–—":
        text = text.replace(mark, "")
    return text.encode(errors="replace").translate(None, _NOT_LETTERS)


def _closed_to_the_public(post: Mapping[str, Any], category: Category | None) -> Skipped | None:
    archetype = post.get("topic_archetype") or post.get("archetype")
    if archetype == "private_message" or values.read_flag(post.get("is_pm"), "is_pm"):
        return PRIVATE
    is_marked = values.read_flag(post.get("read_restricted"), "read_restricted")
    if is_marked or (category and category.restricted):
        return RESTRICTED
    if archetype or post.get("is_pm") not in (None, ""):
        return None
    # Every topic but a private message has a category.
    asked = post.keys() & {"archetype", "topic_archetype", "category_id", "category_slug"}
    categorised = post.get("category_id") or post.get("category_slug")
    return MAYBE_PRIVATE if asked and not categorised else None


def _role(post: Mapping[str, Any]) -> str | None:
    for role in ("admin", "moderator", "staff"):
        if values.read_flag(post.get(role), role):
            return role
    return values.read_name(post.get("author_role"), "author_role")
