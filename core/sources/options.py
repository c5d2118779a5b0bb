"""What a person can say about how to read a source."""

import io
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from zoneinfo import ZoneInfo

from core.errors import InvalidInputError

DEFAULT_SOURCE = "forum"

FIELDS = (
    "id",
    "thread_id",
    "parent_id",
    "community",
    "author",
    "created_at",
    "title",
    "body",
    "url",
    "author_role",
    "edited_at",
    "deleted",
    "label",
)


class DateOrder(StrEnum):
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"


class Markup(StrEnum):
    PLAIN = "plain"
    HTML = "html"
    MARKDOWN = "markdown"
    BBCODE = "bbcode"
    PHPBB = "phpbb"


@dataclass(frozen=True)
class ReadOptions:
    """`None` or empty leaves a choice to the reader."""

    columns: Mapping[str, str] = field(default_factory=dict)  # field: column name or number
    header: bool = True
    encoding: str | None = None
    date_order: DateOrder | None = None
    usual_date_order: DateOrder | None = None  # for a file whose dates do not settle it
    timezone: str | None = None  # of times that name none
    markup: Markup | None = None
    labels: bool = False  # take a label column as people's decisions
    ignored: tuple[str, ...] = ()  # columns or keys whose sentences are no member's words
    private: bool = False  # take private messages and restricted categories too
    last_words: bool = False  # keep the words of a deleted message, which may never have been read
    communities: tuple[str, ...] = ()
    since: datetime | None = None
    before: datetime | None = None

    def __post_init__(self) -> None:
        if unknown := sorted(set(self.columns) - set(FIELDS)):
            raise InvalidInputError(
                f"There is no field {unknown[0]!r} to map. The fields are {', '.join(FIELDS)}."
            )
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise InvalidInputError(
                f"There is no encoding {self.encoding!r}. Try cp1252 or utf-16."
            ) from None
        try:
            ZoneInfo(self.timezone or "UTC")
        except (KeyError, ValueError, OSError):
            raise InvalidInputError(
                f"There is no time zone {self.timezone!r}. Name one like Europe/London."
            ) from None

    @cached_property
    def _communities(self) -> frozenset[str]:
        return frozenset(name.strip().casefold().removeprefix("r/") for name in self.communities)

    def wants(self, community: str | None, created_at: datetime | None) -> bool:
        """Whether a message passes the filters. One that lacks what is filtered on does not."""
        if self.communities and (community or "").casefold() not in self._communities:
            return False
        if self.since and (created_at is None or created_at < self.since):
            return False
        return not (self.before and (created_at is None or created_at >= self.before))


def source_name(typed: str) -> str:
    name = typed.strip()
    if not 0 < len(name) <= 100 or not name.isprintable():
        raise InvalidInputError("A source's name is 1 to 100 characters on one line.")
    return name


def parse_typed_columns(typed: str) -> dict[str, str]:
    """Pairs as they are typed in one box, such as "body=Story, author=Written by"."""
    return parse_column_map(re.split(r",(?=\s*\w+\s*=)", typed))


def parse_column_map(pairs: Iterable[str]) -> dict[str, str]:
    """Read `field=column` pairs. An empty column says that the source has no such field."""
    columns = {}
    for pair in filter(str.strip, pairs):
        name, equals, column = pair.partition("=")
        if not equals:
            raise InvalidInputError(f"Write the mapping {pair!r} as field=column, like body=Text.")
        columns[name.strip().lower()] = column.strip()
    return columns
