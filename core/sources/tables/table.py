"""Work out whose table this is, and read its rows accordingly."""

import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from typing import Any

from core.message import Message
from core.sources.formats import discourse, reddit
from core.sources.options import Markup, ReadOptions
from core.sources.outcomes import BadFile, DetectedFormat, Skipped
from core.sources.tables import columns
from core.sources.tables.fields import (
    FieldReader,
    find_openers,
    first_titles,
    in_deleted_thread,
    lenient_id,
)
from core.sources.tables.unread import UnreadProse
from core.sources.text.prose import is_prose
from core.sources.times import TimeReader

Cells = Sequence[Any]
Fields = dict[str, Any]

_SAMPLE_ROWS = 50
_CLOCK = re.compile(
    r"\s*\d{1,2}(:\d\d(:\d\d(\.\d+)?)?|(?= ?[ap]))( ?[ap]\.?m\.?)?( ?[A-Z+-]\S*)?\s*", re.I
)
_STATES = {"state", "thread_state", "deleted_at", "private", "archetype", "restricted"}
_NATIVE_MARKS = {"threadid", "community", "createdat"}
_REDDIT_MARKS = {"selftext", "subreddit", "subredditname", "linkid", "commentlinkid", "commsnum"}
_PHPBB_MARKS = {"posterid", "bbcodeuid", "postvisibility", "topicfirstpostid"}
_XENFORO_MARKS = {"messagestate", "nodeid", "discussionstate"}
_GUEST_IDS = {"phpBB": "1", "XenForo": "0"}
_MARKUPS = {
    "cooked": Markup.HTML,
    "raw": Markup.MARKDOWN,
    **dict.fromkeys(("message", "posttext", "pagetext"), Markup.BBCODE),
}
_DISCOURSE_COLUMNS = """post_number reply_to_post_number raw cooked post_type archetype
    topic_archetype deleted_at user_deleted admin moderator staff"""
_DISCOURSE_TABLE_MARKS = {"userid", "posttype", "hidden", "deletedat"}
_DISCOURSE_NAMES = {
    "thread_id": "topic_id",
    "author": "username",
    "edited_at": "updated_at",
    "title": "topic_title",
    "thread_title": "topic_title",
    "private": "is_pm",
    "restricted": "read_restricted",
}
_REDDIT_NAMES = {
    "thread_id": "link_id",
    "community": "subreddit",
    "created_at": "created_utc",
    "url": "permalink",
    "author_role": "distinguished",
    "edited_at": "edited",
}


class RowReader:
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
        self._ignored = set(map(columns.simplify, options.ignored))
        self.places = self._choose_places()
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
        self._unread = UnreadProse.in_table(names, self.places, self.kind, options)

    def must_be_withheld(self, *, from_explorer: bool) -> bool:
        """Whether it is Discourse's table of posts, with nothing to mark its private messages."""
        told = self.places.keys() & {"archetype", "topic_archetype", "private", "community"}
        from_database = from_explorer or not _DISCOURSE_TABLE_MARKS.isdisjoint(self._simple)
        return self.kind == "Discourse" and from_database and not (told or self._options.private)

    def in_deleted_thread(self, cells: Cells) -> bool:
        return in_deleted_thread({field: cells[place] for field, place in self._items})

    def sample_of(self, field: str) -> Iterable[Any]:
        return self._column(self.places[field]) if field in self.places else ()

    def unread(self, cells: Cells, message: Message) -> list[str]:
        """A cause for each cell with sentences that `message` lacks."""
        return self._unread.causes(cells, message, self._spare_body(cells))

    def read(self, cells: Cells, line: int) -> Message | Skipped:
        fields = {field: cells[place] for field, place in self._items}
        if self._spare_bodies:
            fields["body"] = self._spare_body(cells) or fields["body"]
        if self._has_clock:
            fields["created_at"] = _join_clock(fields["created_at"], fields["clock"])
        return self._read_fields(fields, line)

    def layout(self, container: str, unit: str = "line") -> DetectedFormat:
        used = {*self.places.values(), *self._spare_bodies}
        return DetectedFormat(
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
            unused = place not in self.places.values() and self._simple[place] not in self._ignored
            if unused and any(is_prose(str(value)) for value in self._column(place)):
                mapping = shlex.quote(f"body={name or place + 1}")
                raise BadFile(
                    f"no column is named as the body, but column {place + 1} holds sentences. "
                    f"Read it with --map {mapping}, or do without: --map body="
                )

    def _spare_body(self, cells: Cells) -> Any:
        """What stands in for the body of a row that has none."""
        if not self._spare_bodies or str(cells[self.places["body"]] or "").strip():
            return None
        return next(filter(None, (cells[at] for at in self._spare_bodies)), None)

    def _choose_places(self) -> dict[str, int]:
        ignored = [at for at, name in enumerate(self._simple) if name in self._ignored]
        clocks = [
            at
            for at, name in enumerate(self._simple)
            if name in columns.CLOCK_NAMES and self._holds_only(at, _CLOCK)
        ]
        places = columns.choose_columns(self._names, self._options.columns, {*ignored, *clocks})
        if "created_at" not in places:  # a time of day alone is then refused, and not lost unsaid
            return columns.choose_columns(self._names, self._options.columns, ignored)
        clocks += [at for at, name in enumerate(self._simple) if name == "time"]
        if spare := [at for at in clocks if at not in (*places.values(), *ignored)]:
            places["clock"] = spare[0]
        return places

    def _holds_only(self, place: int, pattern: re.Pattern[str]) -> bool:
        filled = [str(value) for value in self._column(place) if value not in (None, "")]
        return bool(filled) and all(map(pattern.fullmatch, filled))

    def _choose_reader(self) -> tuple[str, Callable[[Fields, int], Message | Skipped]]:
        names = set(self._simple)
        if {"topicid", "postnumber"} <= names and names & {"raw", "cooked"}:
            return "Discourse", self._discourse_reader()
        if "body" in self.places and "body" not in self._options.columns:
            # Posts and comments merged in one table keep their texts in two columns.
            self._spare_bodies = [
                at
                for at, name in enumerate(self._simple)
                if name in columns.BODY_NAMES - self._ignored and at not in self.places.values()
            ]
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
        elif self._name_of("body") == "message" and (names & _XENFORO_MARKS or self._has_epochs()):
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
            may_be_html=not self._is_native() and not self._options.markup,
            numbered_from_zero=self._numbered_from_zero,
            openers=openers,
            title_is_threads=title_is_threads or kind == "XenForo",
            title_is_subject=self._name_of("title").endswith("subject"),
            thread_subjects=cache(lambda: first_titles(self._all_rows(), self.places, self._times)),
            has_states=not _STATES.isdisjoint(self.places),
        )
        return kind, reader.read

    def _discourse_reader(self) -> Callable[[Fields, int], Message | Skipped]:
        del self.places["body"]
        for name in _DISCOURSE_COLUMNS.split():
            if columns.simplify(name) in self._simple:
                self.places[name] = self._simple.index(columns.simplify(name))
        community = "category_id" if self._name_of("community") == "categoryid" else "category_slug"
        names = {**_DISCOURSE_NAMES, "community": community}
        reader = discourse.DiscourseReader(self._options, self._times)
        self.places["body"] = self.places.get("raw", self.places.get("cooked", 0))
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

    def _is_native(self) -> bool:
        named = (self._name_of(field) == columns.simplify(field) for field in self.places)
        return self._name_of("body") == "body" and all(named)

    def _has_epochs(self) -> bool:
        dated = self._name_of("created_at") == "postdate"
        return dated and self._holds_only(self.places["created_at"], re.compile(r"\d{9,10}"))

    def _has_id_zero(self) -> bool:
        place = self.places.get("id")
        return place is not None and any(lenient_id(row[place]) == "0" for row in self._all_rows())

    def _every_time(self) -> Iterator[Any]:
        places = [self.places[at] for at in ("created_at", "edited_at") if at in self.places]
        return (cells[place] for cells in self._all_rows() for place in places)

    def _has_permalinks(self) -> bool:
        return any(reddit.PERMALINK.search(str(link)) for link in self.sample_of("url"))

    def _name_of(self, field: str) -> str:
        return self._simple[self.places[field]] if field in self.places else ""

    def _column(self, place: int) -> Iterator[Any]:
        return (cells[place] for cells in self._sample)


def _renamed(fields: Fields, names: dict[str, str]) -> Fields:
    return {names.get(field, field): value for field, value in fields.items()}


def _join_clock(day: Any, clock: Any) -> Any:
    """A date and a time of day that stand in two columns."""
    if not day or not _CLOCK.fullmatch(str(clock)):
        return day
    date = re.sub(r"[T ]00:00(:00)?$", "", str(day).strip())
    is_whole = ":" in date or re.match(r"\d{9}", date)  # the second is an epoch
    return day if is_whole else f"{date} {clock}"
