"""What a format must say of itself to be listed in `core.sources.readers`."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from core.message import Message
from core.sources.options import ReadOptions
from core.sources.outcomes import ReadOutcome, ReadProblem, Skipped
from core.sources.streams import InputFile
from core.sources.tables.columns import TableColumns
from core.sources.tables.unread import METADATA
from core.sources.times import TimeReader

_NATIVE = ("id", "thread_id", "parent_id", "community", "author", "created_at", "title", "body")

ReadFields = Callable[[dict[str, Any], int], Message | Skipped]  # given a record and its line


@dataclass(frozen=True)
class ReadContext:
    options: ReadOptions
    formats: Sequence["Format"]  # for what a file holds: a CSV may be Reddit's or phpBB's
    file: InputFile | None = None  # a request or a query has none
    # Hears each JSON record, without the replies inside it, and what came of it.
    on_record: Callable[[dict[str, Any], ReadOutcome], None] | None = None


@dataclass(frozen=True, slots=True, repr=False)  # no repr: members' words stay out of logs
class TableRow:
    """A row as it was written, with the message in it, or else why there is none."""

    names: Sequence[Any]
    cells: Sequence[Any]
    outcome: ReadOutcome


RowOutcome = TableRow | ReadOutcome  # the latter are about no row, or say more of one


@dataclass(frozen=True)
class RecordFormat:
    """How to read the JSON records that have one set of keys."""

    name: str
    read: ReadFields
    text_keys: tuple[str, ...]
    metadata: re.Pattern[str]  # the keys whose sentences are no member's words
    container: str = ""  # what to call the file, if not JSON
    warning_for: Callable[[dict[str, Any]], str | None] = lambda _: None  # a record that was read


@dataclass(frozen=True)
class TableFormat:
    """How to read a table's rows, which come to `read` as a value for each field."""

    name: str
    read: ReadFields
    metadata: re.Pattern[str] = METADATA  # the columns whose sentences are no member's words
    has_spare_bodies: bool = True  # whether an empty body is taken from another column of text
    withheld_because: str | None = None  # if set, no row is read
    warning: str | None = None
    check_row_count: Callable[[int], Iterable[ReadProblem]] = lambda _: ()


class Format:
    """Override the methods for the forms that the format comes in.

    Each is offered everything of its kind, and returns None for what is not this format's.
    """

    suffixes: tuple[str, ...] = ()  # of the files that are worth opening in a folder

    def read_file(self, file: InputFile, context: ReadContext) -> Iterator[ReadOutcome] | None:
        return None

    def read_rows(self, file: InputFile, context: ReadContext) -> Iterator[RowOutcome] | None:
        """Every row of a file, to be written again with its scores.

        A format that is no table gives each message's native fields.
        """
        outcomes = self.read_file(file, context)
        return outcomes and (
            TableRow(_NATIVE, [getattr(each, name) for name in _NATIVE], each)
            if isinstance(each, Message)
            else each
            for each in outcomes
        )

    def is_companion(self, path: Path) -> bool:
        """Whether the file holds no messages, but something that the reader of others needs."""
        return False

    def unwrap(self, value: dict[str, Any]) -> Iterable[Any] | None:
        """The records inside a JSON object, as `json_values.unwrap` gives them."""
        return None

    def for_record(
        self, record: dict[str, Any], context: ReadContext, times: TimeReader
    ) -> RecordFormat | None:
        """A record that no format takes is read as a row of a table."""
        return None

    def for_table(self, table: TableColumns) -> TableFormat | None:
        """The format that takes a table may add fields of its own to `table.indexes`."""
        return None
