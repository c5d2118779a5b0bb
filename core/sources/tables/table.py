"""Work out whose table this is, and read its rows accordingly."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from functools import cache
from itertools import islice
from typing import Any

from core.message import Message
from core.sources.formats import reddit
from core.sources.formats.discourse import DiscourseReader
from core.sources.options import Markup, ReadOptions
from core.sources.outcomes import BadFile, Layout, Skipped
from core.sources.tables import columns
from core.sources.tables.fields import FieldReader
from core.sources.tables.openers import find_openers, lenient_id
from core.sources.times import TimeReader

Cells = Sequence[Any]
Fields = dict[str, Any]

_SAMPLE_ROWS = 50
_PROSE_WORDS = 8
_NATIVE_MARKS = {"threadid", "community", "createdat"}
_REDDIT_MARKS = {"selftext", "subreddit", "subredditname", "linkid", "commentlinkid", "commsnum"}
_PHPBB_MARKS = {"posterid", "bbcodeuid", "postvisibility", "topicfirstpostid"}
_XENFORO_MARKS = {"messagestate", "nodeid", "discussionstate", "postdate"}
_GUEST_IDS = {"phpBB": "1", "XenForo": "0"}
_MARKUPS = {
    "cooked": Markup.HTML,
    "raw": Markup.MARKDOWN,
    **dict.fromkeys(("message", "posttext", "pagetext"), Markup.BBCODE),
}
_DISCOURSE_COLUMNS = """post_number reply_to_post_number raw cooked post_type archetype
    topic_archetype deleted_at user_deleted admin moderator staff"""
_DISCOURSE_NAMES = {
    "thread_id": "topic_id",
    "author": "username",
    "edited_at": "updated_at",
    "title": "topic_title",
    "thread_title": "topic_title",
}
_REDDIT_NAMES = {
    "thread_id": "link_id",
    "community": "subreddit",
    "created_at": "created_utc",
    "url": "permalink",
    "author_role": "distinguished",
    "edited_at": "edited",
}


class Table:
    """`all_rows` starts again from the first row, for what one row alone cannot tell.

    Without it the rows are taken to be a part of the whole, and each must speak for itself.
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
    ) -> None:
        self._names = names
        self._simple = [columns.simplify(name) for name in names]
        self._options = options
        self._all_rows = all_rows or tuple
        self._sample = sample or list(islice(self._all_rows(), _SAMPLE_ROWS))
        self.places = columns.choose_columns(names, options.columns)
        self._times = times or TimeReader(options, self._every_time)
        self._numbered_from_zero = numbered_from_zero or cache(self._has_id_zero)
        self._spare_bodies: list[int] = []
        self._notes: list[str] = []
        if not options.labels and self.places.pop("label", None) is not None:
            self._notes.append("The labels were left out. --labels imports them as decisions.")
        if "name" in self._simple:
            self._place_name_column()
        self.kind, self._read_fields = self._choose_reader()
        self._items = tuple(self.places.items())
        self._has_clock = "clock" in self.places

    def read(self, cells: Cells, line: int) -> Message | Skipped:
        fields = {field: cells[place] for field, place in self._items}
        if self._spare_bodies and not fields["body"]:
            fields["body"] = next(filter(None, (cells[at] for at in self._spare_bodies)), None)
        if self._has_clock:
            fields["created_at"] = _join_clock(fields["created_at"], fields["clock"])
        return self._read_fields(fields, line)

    def layout(self, container: str, unit: str = "line") -> Layout:
        used = {*self.places.values(), *self._spare_bodies}
        return Layout(
            f"{self.kind} {container}".strip(),
            unit,
            {field: str(self._names[place]) for field, place in self.places.items()},
            tuple(str(name) for at, name in enumerate(self._names) if name and at not in used),
            tuple(self._notes),
        )

    def check_for_unnamed_body(self) -> None:
        """Titles alone would be scored while the messages themselves went unread."""
        if "body" in self.places or "body" in self._options.columns:
            return
        for place, name in enumerate(self._names):
            if place not in self.places.values() and any(
                len(str(value).split()) >= _PROSE_WORDS for value in self._column(place)
            ):
                raise BadFile(
                    f"no column is named as the body, but column {place + 1} holds sentences. "
                    f"Read it with --map 'body={name or place + 1}', or do without: --map body="
                )

    def _choose_reader(self) -> tuple[str, Callable[[Fields, int], Message | Skipped]]:
        names = set(self._simple)
        if {"topicid", "postnumber"} <= names and names & {"raw", "cooked"}:
            return "Discourse", self._discourse_reader()
        if "body" in self.places and "body" not in self._options.columns:
            # Posts and comments merged in one table keep their texts in two columns.
            pair = {"selftext", "body", "commentbody"}
            if self._name_of("body") in pair:
                others = pair - {self._name_of("body")}
                self._spare_bodies = [at for at, name in enumerate(self._simple) if name in others]
        from_reddit = not names & _NATIVE_MARKS and (
            names & _REDDIT_MARKS or self._has_permalinks()
        )
        if from_reddit and (
            names & {"selftext", "commsnum"} or self.places.keys() & {"thread_id", "url"}
        ):
            return "Reddit", self._reddit_reader()
        kind, markup = "", _MARKUPS.get(self._name_of("body"), Markup.PLAIN)
        if from_reddit:
            kind, markup = "Reddit", Markup.MARKDOWN
        elif self._name_of("body") == "posttext" and names & _PHPBB_MARKS:
            kind, markup = "phpBB", Markup.PHPBB
        elif self._name_of("body") == "message" and names & _XENFORO_MARKS:
            kind = "XenForo"
        by_id = self._name_of("author").endswith("id")
        position = self._simple.index("position") if "position" in self._simple else None
        openers, title_is_threads = find_openers(
            self._all_rows(), self.places, position, self._times
        )
        reader = FieldReader(
            self._options,
            self._times,
            self._options.markup or markup,
            reddit_text=bool(from_reddit),
            guest_id=_GUEST_IDS.get(kind) if by_id else None,
            # Native text stays as it was typed.
            may_be_html=self._name_of("body") != "body" and not self._options.markup,
            numbered_from_zero=self._numbered_from_zero,
            openers=openers,
            title_is_threads=title_is_threads or kind == "XenForo",
            title_is_subject=self._name_of("title").endswith("subject"),
        )
        return kind, reader.read

    def _discourse_reader(self) -> Callable[[Fields, int], Message | Skipped]:
        del self.places["body"]
        for name in _DISCOURSE_COLUMNS.split():
            if columns.simplify(name) in self._simple:
                self.places[name] = self._simple.index(columns.simplify(name))
        if not self.places.keys() & {"archetype", "topic_archetype"}:
            self._notes.append("With no archetype column, private messages cannot be told apart.")
        community = "category_id" if self._name_of("community") == "categoryid" else "category_slug"
        names = {**_DISCOURSE_NAMES, "community": community}
        reader = DiscourseReader(self._options, self._times)
        self.places["body"] = self.places.get("cooked", self.places.get("raw", 0))
        return lambda fields, line: reader.read(_renamed(fields, names), line)

    def _reddit_reader(self) -> Callable[[Fields, int], Message | Skipped]:
        reader = reddit.RedditReader(self._options, self._times)
        scraped = "commsnum" in self._simple
        in_tree = "golds" in self._simple and self._name_of("id") == "commentid"
        if "edited" in self._simple:
            self.places.setdefault("edited_at", self._simple.index("edited"))

        def read(fields: Fields, line: int) -> Message | Skipped:
            record = _renamed(fields, _REDDIT_NAMES)
            if scraped and record.get("title") == "Comment":
                record["title"] = None
            if in_tree and (link := reddit.PERMALINK.search(str(record.get("permalink")))):
                # RedditExtractoR numbers comments by their path within each thread: 1_1_2.
                above = str(record["id"]).rpartition("_")[0]
                record["id"] = f"t1_{link[2]}_{record['id']}"
                record["parent_id"] = f"t1_{link[2]}_{above}" if above else None
            return reader.read(record, line)

        return read

    def _place_name_column(self) -> None:
        place = self._simple.index("name")
        reddit_ids = any(re.match("t[13]_", str(value)) for value in self._column(place))
        field = "id" if reddit_ids else "author"
        if field not in self._options.columns and place not in self.places.values():
            self.places.setdefault(field, place)

    def _has_id_zero(self) -> bool:
        place = self.places.get("id")
        return place is not None and any(lenient_id(row[place]) == "0" for row in self._all_rows())

    def _every_time(self) -> Iterator[Any]:
        places = [self.places[at] for at in ("created_at", "edited_at") if at in self.places]
        return (cells[place] for cells in self._all_rows() for place in places)

    def _has_permalinks(self) -> bool:
        links = map(str, self._column(self.places["url"])) if "url" in self.places else ()
        return any(reddit.PERMALINK.search(link) for link in links)

    def _name_of(self, field: str) -> str:
        return self._simple[self.places[field]] if field in self.places else ""

    def _column(self, place: int) -> Iterator[Any]:
        return (cells[place] for cells in self._sample)


def _renamed(fields: Fields, names: dict[str, str]) -> Fields:
    return {names.get(field, field): value for field, value in fields.items()}


def _join_clock(day: Any, clock: Any) -> Any:
    """A date and a time of day that stand in two columns."""
    if not day or not re.match(r"\s*\d{1,2}:\d\d", str(clock)):
        return day
    return f"{day.date() if isinstance(day, datetime) else day} {clock}"
