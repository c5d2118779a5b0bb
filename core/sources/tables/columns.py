"""Which column holds which field."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import islice
from typing import Any

from core.sources.options import ReadOptions
from core.sources.outcomes import BadFile
from core.sources.times import TimeReader
from core.sources.values import lenient_id

Cells = Sequence[Any]

SAMPLE_ROWS = 50
CLOCK = re.compile(
    r"\s*\d{1,2}(:\d\d(:\d\d(\.\d+)?)?|(?= ?[ap]))( ?[ap]\.?m\.?)?( ?[A-Z+-]\S*)?\s*", re.I
)
_CODE = re.compile(r"[A-Za-z]{0,12}[-_]?\d+(\.0)?")

# The names of each field's column, best first. They match in any case and without separators.
_NAMES = {
    "id": "id comment_id message_id msg_id reply_id post_id pid",
    "thread_id": """thread_id topic_id link_id comment_link_id conversation_id submission_id
        discussion_id thread_url post_id thread""",
    "parent_id": """parent_id comment_parent_id parent_post_id parent_comment_id reply_to_id
        in_reply_to_id reply_to_message_id comment_parent reply_to in_reply_to parent""",
    "community": """community subreddit subreddit_name forum_name section_title category_name
        category_slug forum board category forum_id board_id node_id category_id""",
    "author": """author username author_name author_login comment_author post_author user
        poster member speaker posted_by commenter_name commenter sender_name sender creator from
        poster_id post_username user_id author_id member_id""",
    "created_at": """created_at created_utc comment_date post_time post_date created
        created_date date_created creation_date created_on posted_at posted_on date_posted
        posted timestamp date_utc datetime dateline date comment_time time_posted time""",
    "title": "title post_subject subject post_title",
    "body": """body comment_body comment_text text_com selftext post_text message raw cooked
        post_content post_body message_text message_body comment_content text text_data
        content pagetext comment post description caption""",
    "url": "permalink post_url link url",
    "author_role": "author_role role distinguished",
    "edited_at": "edited_at post_edit_time last_edit_date updated_at",
    "deleted": "deleted is_deleted",
    "label": "label triage_human triage",
    # What forums' own tables say in place of the fields above.
    "thread_title": "thread_title topic_title title_post topic_name thread_name",
    "opener_id": "topic_first_post_id first_post_id",
    "state": "message_state post_visibility",
    "thread_state": "discussion_state topic_visibility",
    "private": "is_pm is_dm is_private private_message",
    "archetype": "archetype topic_archetype",
    "restricted": "read_restricted",
    "attachments": "attachments attachment photo image image_url file",
    "deleted_at": "deleted_at",
    "guest": "post_username",
}


def simplify(name: Any) -> str:
    text = "" if name is None else unicodedata.normalize("NFKC", str(name))
    return re.sub(r"[\W_]+", "", text.casefold())


_CANDIDATES = {field: [simplify(name) for name in names.split()] for field, names in _NAMES.items()}
_KNOWN = {name for names in _CANDIDATES.values() for name in names}
BODY_NAMES = frozenset(_CANDIDATES["body"])
TIME_NAMES = frozenset(_CANDIDATES["created_at"] + _CANDIDATES["edited_at"])
_CLOCK_NAMES = frozenset(_CANDIDATES["created_at"] + ["createdtime", "postedtime", "timeofday"])
TEXT_NAMES = BODY_NAMES | {*_CANDIDATES["title"], *_CANDIDATES["thread_title"]}


class TableColumns:
    """A table's columns, and the index of the one that holds each field.

    `all_rows` starts again from the first row, for what one row alone cannot tell. Without it the
    rows are taken to be a part of the whole, and each must speak for itself. `from_query` says
    that they come straight from a forum's database, where nothing is hidden.
    """

    def __init__(
        self,
        names: Sequence[Any],
        options: ReadOptions,
        *,
        all_rows: Callable[[], Iterable[Cells]] | None = None,
        sample: Sequence[Cells] = (),
        times: TimeReader | None = None,
        numbered_from_zero: Callable[[], bool] | None = None,
        from_query: bool = False,
    ) -> None:
        self.names = names
        self.options = options
        self.from_query = from_query
        self.all_rows: Callable[[], Iterable[Cells]] = all_rows or tuple
        self._simple = [simplify(name) for name in names]
        self._sample = sample or list(islice(self.all_rows(), SAMPLE_ROWS))
        self._ignored = set(map(simplify, options.ignored))
        self.indexes = self._choose_indexes()
        self.times = times or TimeReader(options, self._every_time)
        self.numbered_from_zero = numbered_from_zero or cache(self._has_id_zero)
        self.notes: list[str] = []
        if not options.labels and self.indexes.pop("label", None) is not None:
            self.notes.append("The labels were left out. --labels imports them as decisions.")
        self._assign_name_column()

    def has_any(self, simple_names: set[str]) -> bool:
        return not simple_names.isdisjoint(self._simple)

    def index_of(self, name: str) -> int | None:
        simple = simplify(name)
        return self._simple.index(simple) if simple in self._simple else None

    def name_of(self, field: str) -> str:
        """The simplified name of its column, or "" if it has none."""
        return self._simple[self.indexes[field]] if field in self.indexes else ""

    def sample_at(self, index: int) -> Iterator[Any]:
        return (cells[index] for cells in self._sample)

    def sample_of(self, field: str) -> Iterable[Any]:
        return self.sample_at(self.indexes[field]) if field in self.indexes else ()

    def holds_only(self, index: int, pattern: re.Pattern[str]) -> bool:
        filled = [str(value) for value in self.sample_at(index) if value not in (None, "")]
        return bool(filled) and all(map(pattern.fullmatch, filled))

    def unused(self) -> list[int]:
        """The columns that hold no field, and that nobody asked to ignore."""
        return [
            index
            for index, name in enumerate(self._simple)
            if name not in self._ignored and index not in self.indexes.values()
        ]

    def spare_bodies(self) -> list[int]:
        """Posts and comments merged in one table keep their texts in two columns."""
        if "body" not in self.indexes or "body" in self.options.columns:
            return []
        return [index for index in self.unused() if self._simple[index] in BODY_NAMES]

    def _choose_indexes(self) -> dict[str, int]:
        ignored = [at for at, name in enumerate(self._simple) if name in self._ignored]
        # In a study the "subject" is who took part, and S01 must not pass for their words.
        subject = self.index_of("subject")
        has_body = self.has_any(set(BODY_NAMES)) or self.options.columns.get("body")
        if subject is not None and has_body and self.holds_only(subject, _CODE):
            ignored.append(subject)
        clocks = [
            at
            for at, name in enumerate(self._simple)
            if name in _CLOCK_NAMES and self.holds_only(at, CLOCK)
        ]
        indexes = _choose_columns(self.names, self.options.columns, {*ignored, *clocks})
        if "created_at" not in indexes:  # a time of day alone is then refused, and not lost unsaid
            return _choose_columns(self.names, self.options.columns, ignored)
        clocks += [at for at, name in enumerate(self._simple) if name == "time"]
        if spare := [at for at in clocks if at not in (*indexes.values(), *ignored)]:
            indexes["clock"] = spare[0]
        return indexes

    def _assign_name_column(self) -> None:
        """A column called "name" is the author's, unless it holds Reddit's ids."""
        if (index := self.index_of("name")) is None:
            return
        reddit_ids = any(re.match("t[13]_", str(value)) for value in self.sample_at(index))
        field = "id" if reddit_ids else "author"
        if field not in self.options.columns and index not in self.indexes.values():
            self.indexes.setdefault(field, index)

    def _has_id_zero(self) -> bool:
        index = self.indexes.get("id")
        return index is not None and any(lenient_id(row[index]) == "0" for row in self.all_rows())

    def _every_time(self) -> Iterator[Any]:
        indexes = [self.indexes[at] for at in ("created_at", "edited_at") if at in self.indexes]
        return (cells[index] for cells in self.all_rows() for index in indexes)


def renamed(fields: Mapping[str, Any], keys: Mapping[str, str]) -> dict[str, Any]:
    """A row's fields under the keys that its forum's JSON would have."""
    return {keys.get(field, field): value for field, value in fields.items()}


def header_score(cells: Sequence[Any], mapping: Mapping[str, str]) -> int:
    """How many of these cells name a known column; 0 if none names one of text."""
    names = {simplify(cell) for cell in cells if isinstance(cell, str) and len(cell) < 200} - {""}
    mapped = {simplify(column) for column in mapping.values()}
    text_columns = [mapping[field] for field in ("body", "title") if mapping.get(field)]
    has_text = names & (TEXT_NAMES | set(map(simplify, text_columns)))
    if not has_text and not any(map(str.isdecimal, text_columns)):
        return 0
    return len(names & (_KNOWN | mapped))


def no_header() -> BadFile:
    return BadFile(
        "no row names a column of text, such as body, text, message or title. Name the column "
        "with --map body=COLUMN. If the file has no header, add --no-header and give each "
        "column's number"
    )


def _choose_columns(
    names: Sequence[Any], mapping: Mapping[str, str], passed_over: Collection[int] = ()
) -> dict[str, int]:
    """Each field's index among `names`. Only a mapping can choose one that is `passed_over`."""
    simple = [simplify(name) for name in names]
    indexes = {
        field: _mapped_index(field, column, names, simple)
        for field, column in mapping.items()
        if column
    }
    for field, candidates in _CANDIDATES.items():
        if field in mapping:
            continue
        for candidate in candidates:
            found = [
                index
                for index, name in enumerate(simple)
                if name == candidate and index not in (*indexes.values(), *passed_over)
            ]
            if found:
                indexes[field] = _only_one(found, field, names)
                break
    return indexes


def _mapped_index(field: str, column: str, names: Sequence[Any], simple: Sequence[str]) -> int:
    if column in names:
        return _only_one([at for at, name in enumerate(names) if name == column], field, names)
    if simplify(column) and simplify(column) in simple:
        return simple.index(simplify(column))
    if column.isdecimal() and 1 <= int(column) <= len(names):
        return int(column) - 1
    raise BadFile(f"there is no column {column!r}, which was mapped to {field}")


def _only_one(found: Sequence[int], field: str, names: Sequence[Any]) -> int:
    if len(found) > 1:  # as a join of posts and threads leaves them
        raise BadFile(
            f"columns {found[0] + 1} and {found[1] + 1} are both named "
            f"{names[found[0]]}. Choose one with --map {field}={found[0] + 1}"
        )
    return found[0]
