"""A Reddit post or comment, from a dump, the API or a spreadsheet made of either."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from core.message import Message
from core.sources import values
from core.sources.formats.base import Format, ReadContext, ReadFields, RecordFormat, TableFormat
from core.sources.json_values import Wrapper, inside, without
from core.sources.options import Markup, ReadOptions
from core.sources.outcomes import FILTERED, PRIVATE, BadRow, Skipped
from core.sources.tables.columns import TableColumns, renamed, simplify
from core.sources.tables.fields import FieldReader
from core.sources.text.markup import to_text
from core.sources.times import TimeReader

_PERMALINK = re.compile(r"/(?:r|u|user)/([^/]+)/comments/([0-9a-z]+)(?:/[^/]*/([0-9a-z]+))?")
POST, COMMENT = "post", "comment"

# Reddit's own notes on a post, other people's words about it, and copies of other posts.
_METADATA = re.compile(
    "flair|_html$|^link_|media|^preview$|award|gild|report|^(mod|ban)_|_reason|^crosspost_"
    "|^sr_detail$|^subreddit|^_meta$|^call_to_action$|^(embed|promoted|location|outbound)_"
    "|^(url|thumbnail|domain|collections)"
)

_KINDS = {"t3_": POST, "t1_": COMMENT}
_DECIMAL_ID = re.compile("[0-9]{9,}")  # longer than any id in base 36
_WITHDRAWN = ("deleted", "author")
_THING_KINDS = re.compile("Listing|more|t[1-6]|modaction|Live.*")
_TEXT_KEYS = ("title", "selftext", "body")
_NATIVE_KEYS = frozenset({"thread_id", "community", "created_at"})
_COLUMNS = {"selftext", "subreddit", "subredditname", "linkid", "commentlinkid", "commsnum"}
_KEY_OF_FIELD = {
    "thread_id": "link_id",
    "community": "subreddit",
    "created_at": "created_utc",
    "url": "permalink",
    "author_role": "distinguished",
    "edited_at": "edited",
}


class Reddit(Format):
    def unwrap(self, value: dict[str, Any]) -> Iterable[Any] | None:
        things = [value] if _is_thing(value) else inside(value, "json", "data", "things")
        return _in_things(things) if isinstance(things, list) else None

    def for_record(
        self, record: dict[str, Any], context: ReadContext, times: TimeReader
    ) -> RecordFormat | None:
        keys = record.keys()
        marked = keys & {"link_id", "selftext", "subreddit"} and not keys & _NATIVE_KEYS
        if not (marked and keys & {*_TEXT_KEYS}):
            return None
        reader = _RedditReader(context.options, times)
        return RecordFormat("Reddit", reader.read, _TEXT_KEYS, _METADATA)

    def for_table(self, table: TableColumns) -> TableFormat | None:
        if table.has_any(set(map(simplify, _NATIVE_KEYS))):
            return None
        has_permalinks = any(_PERMALINK.search(str(link)) for link in table.sample_of("url"))
        if not (table.has_any(_COLUMNS) or has_permalinks):
            return None
        if table.has_any({"selftext", "commsnum"}) or table.indexes.keys() & {"thread_id", "url"}:
            return TableFormat("Reddit", _rows_as_records(table), _METADATA)
        # Nothing tells its posts from its comments, so only its text is read in Reddit's way.
        reader = FieldReader.of(table, Markup.MARKDOWN, convert=_convert)
        return TableFormat("Reddit", reader.read, _METADATA)


def unescape(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def readable(text: str, markup: Markup | None, *, escaped: bool = True) -> str:
    return to_text(unescape(text) if escaped else text, markup or Markup.MARKDOWN)


def what_remains(title: str, body: str, author: str | None) -> tuple[str, str, bool]:
    """The title, the body, and whether the post is gone. A removed post's title stays on show."""
    if values.GONE_TEXT.fullmatch(body or title):
        withdrawn = author is None and "deleted" in body
        if withdrawn or not title or values.GONE_TEXT.fullmatch(title):
            return "", "", True
        return title, "", False
    return title, body, False


def address(community: str | None, post: str | None, comment: str | None) -> str | None:
    if post is None:
        return None
    place = f"/r/{community}" if community else ""
    ending = f"_/{comment}/" if comment else ""
    return values.read_url(f"https://www.reddit.com{place}/comments/{post}/{ending}")


@dataclass(frozen=True)
class _RedditReader:
    options: ReadOptions
    times: TimeReader

    def read(self, record: Mapping[str, Any], line: int) -> Message | Skipped:
        permalink = _PERMALINK.search(str(record.get("permalink")))
        linked_community, linked_post, linked_comment = (
            permalink.groups() if permalink else (None, None, None)
        )
        community = values.read_name(record.get("subreddit"), "subreddit") or linked_community
        community = community and community.removeprefix("r/")
        created_at = self.times.read(record.get("created_utc"), "created_utc")
        if not self.options.wants(community, created_at):  # before the costly conversion
            return FILTERED

        prefixed_kind, own_id = _split_id(record.get("id") or record.get("name"), "id")
        own_id = own_id or linked_comment or linked_post
        kind = prefixed_kind or _kind(record, own_id, linked_comment)
        if kind == POST:
            thread_id, parent_kind, parent_id = own_id, "", None
        else:
            thread_id = _split_id(record.get("link_id"), "link_id")[1] or linked_post
            parent_kind, parent_id = _parent(record, thread_id)
            if parent_kind == POST:
                thread_id = thread_id or parent_id

        title = values.read_text(record.get("title"), "title") if kind == POST else ""
        body = values.read_text(record.get("selftext"), "body")
        if (other := values.read_text(record.get("body"), "body")) not in body:
            body = f"{body}\n\n{other}".lstrip()
        if not (own_id or title or body):
            raise BadRow("has no title, no body and no id")
        author = values.read_author(record.get("author"))
        author = author and author.removeprefix("u/")
        title, body, deleted = what_remains(title, body, author)
        deleted = deleted or _is_withdrawn(record)
        if record.get("gallery_data") or record.get("poll_data"):
            body = "\n\n".join(filter(None, [body, *_captions(record)]))
        # The API sends its HTML, like its text, unescaped only when asked for raw JSON.
        escaped = not str(record.get("body_html") or record.get("selftext_html")).startswith("<")
        role = record.get("distinguished")
        return Message(
            id=own_id,
            kind=kind,
            thread_id=thread_id,
            parent_id=parent_id,
            parent_kind=parent_kind,
            opens=kind == POST,
            community=community,
            author=author,
            author_role=role if role in ("moderator", "admin") else None,
            created_at=created_at,
            edited_at=None if deleted else self._edited_at(record.get("edited"), created_at),
            title="" if deleted else unescape(title) if escaped else title,
            body="" if deleted else readable(body, self.options.markup, escaped=escaped),
            url=address(community, thread_id, own_id if kind == COMMENT else None),
            deleted=deleted,
            label=values.read_label(record.get("label")) if self.options.labels else None,
            line=line,
        )

    def _edited_at(self, edited: Any, created_at: datetime | None) -> datetime | None:
        word = str(edited).lower()
        if word == "true":  # time unknown, but later than a copy that was never edited
            return created_at
        return None if word == "false" else self.times.read(edited, "edited")


def _split_id(value: Any, field: str) -> tuple[str | None, str | None]:
    name = values.read_id(value, field)
    if name and name[:3] in _KINDS:
        return _KINDS[name[:3]], name[3:]
    return None, name


def _kind(record: Mapping[str, Any], own_id: str | None, linked_comment: str | None) -> str:
    if "body" not in record:
        return POST
    # A spreadsheet may repeat the post's title beside each comment.
    in_other_thread = _split_id(record.get("link_id"), "link_id")[1] not in (None, own_id)
    return COMMENT if not record.get("title") or linked_comment or in_other_thread else POST


def _parent(record: Mapping[str, Any], thread_id: str | None) -> tuple[str, str | None]:
    value = record.get("parent_id")
    kind, parent_id = _split_id(value, "parent_id")
    if parent_id is None:
        return (POST, thread_id) if thread_id and "parent_id" in record else ("", None)
    if kind is None and (isinstance(value, int | float) or _DECIMAL_ID.fullmatch(parent_id)):
        return COMMENT, _base36(parent_id)
    return kind or (POST if parent_id == thread_id else COMMENT), parent_id


def _base36(decimal: str) -> str:
    if not decimal.isdecimal():
        raise BadRow("parent_id is not an id")
    number, digits = int(decimal), ""
    while number:
        number, digit = divmod(number, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return digits or "0"


def _captions(post: Mapping[str, Any]) -> Iterator[str]:
    """What its writer typed under a gallery's pictures, or as a poll's answers."""
    for key, listed, said in ("gallery_data", "items", "caption"), ("poll_data", "options", "text"):
        items = post[key].get(listed) if isinstance(post.get(key), dict) else None
        for item in items if isinstance(items, list) else ():
            if isinstance(item, dict):
                yield values.read_text(item.get(said), said)


def _is_withdrawn(record: Mapping[str, Any]) -> bool:
    second_look = record.get("_meta")
    return bool(
        record.get("removed_by_category") in _WITHDRAWN
        or (isinstance(second_look, dict) and second_look.get("was_deleted_later"))
        or values.read_flag(record.get("deleted"), "deleted")
    )


def _is_thing(value: Any) -> bool:
    has_data = isinstance(inside(value, "data"), dict)
    return has_data and bool(_THING_KINDS.fullmatch(str(value.get("kind"))))


def _in_things(things: list[Any]) -> Iterator[Any]:
    """The posts and comments in listings of Reddit's API, parents first."""
    waiting = things[::-1]
    while waiting:
        if not _is_thing(thing := waiting.pop()):
            yield thing
            continue
        kind, data = thing["kind"], thing["data"]
        if len(thing) > 2:
            yield Wrapper(without(thing, ["kind", "data"]))
        if kind == "Listing" and isinstance(data.get("children"), list):
            waiting += Wrapper(without(data, ["children"])), *reversed(data["children"])
        elif kind in ("t1", "t3") and _is_thing(data.get("replies")):
            waiting.append(data["replies"])
            yield {**data, "replies": ""}
        elif kind in ("t1", "t3", "Listing"):
            yield data
        elif kind == "more":
            yield Skipped('a "load more" stub, whose comments are not in the file')
        else:
            yield PRIVATE if kind == "t4" else Skipped("not a post or a comment")


def _rows_as_records(table: TableColumns) -> ReadFields:
    reader = _RedditReader(table.options, table.times)
    scraped = table.has_any({"commsnum"})
    in_tree = table.has_any({"golds"}) and table.name_of("id") == "commentid"
    if (edited := table.index_of("edited")) is not None:
        table.indexes.setdefault("edited_at", edited)

    def read(fields: dict[str, Any], line: int) -> Message | Skipped:
        record = renamed(fields, _KEY_OF_FIELD)
        if scraped and record.get("title") == "Comment":
            record["title"] = None
        if in_tree and (link := _PERMALINK.search(str(record.get("permalink")))):
            # RedditExtractoR numbers comments by their path within each thread: 1_1_2.
            above = str(record["id"]).rpartition("_")[0]
            record["id"] = f"t1_{link[2]}_{record['id']}"
            record["parent_id"] = f"t1_{link[2]}_{above}" if above else None
        return reader.read(record, line)

    return read


def _convert(title: str, body: str, markup: Markup) -> tuple[str, str]:
    return unescape(title), readable(body, markup)
