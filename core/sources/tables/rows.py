"""Read the rows of a table, in whichever format recognises its columns."""

import re
import shlex
from collections.abc import Iterable
from typing import Any

from core.message import Message
from core.sources.formats.base import Format
from core.sources.outcomes import BadFile, DetectedFormat, Skipped
from core.sources.tables.columns import CLOCK, Cells, TableColumns
from core.sources.tables.fields import in_deleted_thread
from core.sources.tables.unread import UnreadProse
from core.sources.text.prose import is_prose


class RowReader:
    def __init__(self, table: TableColumns, formats: Iterable[Format]) -> None:
        self.table = table
        self.format = next(filter(None, (each.for_table(table) for each in formats)))
        self._spare_bodies = table.spare_bodies() if self.format.has_spare_bodies else []
        self._items = tuple(table.indexes.items())
        self._has_clock = "clock" in table.indexes
        self._unread = UnreadProse.in_table(table, self.format.metadata)

    def read(self, cells: Cells, line: int) -> Message | Skipped:
        fields = {field: cells[index] for field, index in self._items}
        if self._spare_bodies:
            fields["body"] = self._spare_body(cells) or fields["body"]
        if self._has_clock:
            fields["created_at"] = _join_clock(fields["created_at"], fields["clock"])
        return self.format.read(fields, line)

    def unread(self, cells: Cells, message: Message) -> list[str]:
        """A cause for each cell with sentences that `message` lacks."""
        return self._unread.causes(cells, message, self._spare_body(cells))

    def in_deleted_thread(self, cells: Cells) -> bool:
        return in_deleted_thread({field: cells[index] for field, index in self._items})

    def detected(self, container: str, unit: str = "line") -> DetectedFormat:
        names = self.table.names
        used = {*self.table.indexes.values(), *self._spare_bodies}
        return DetectedFormat(
            f"{self.format.name} {container}".strip(),
            unit,
            {field: str(names[index]) for field, index in self._items},
            tuple(str(name) for index, name in enumerate(names) if name and index not in used),
            tuple(self.table.notes),
            self.format.warning,
        )

    def check_for_unnamed_body(self) -> None:
        """Titles alone would be scored while the messages themselves went unread."""
        table = self.table
        if "body" in table.indexes or "body" in table.options.columns:
            return
        for index in table.unused():
            if any(is_prose(str(value)) for value in table.sample_at(index)):
                mapping = shlex.quote(f"body={table.names[index] or index + 1}")
                raise BadFile(
                    f"no column is named as the body, but column {index + 1} holds sentences. "
                    f"Read it with --map {mapping}, or do without: --map body="
                )

    def _spare_body(self, cells: Cells) -> Any:
        """What stands in for the body of a row that has none."""
        if not self._spare_bodies or str(cells[self.table.indexes["body"]] or "").strip():
            return None
        return next(filter(None, (cells[index] for index in self._spare_bodies)), None)


def _join_clock(day: Any, clock: Any) -> Any:
    """A date and a time of day that stand in two columns."""
    if not day or not CLOCK.fullmatch(str(clock)):
        return day
    date = re.sub(r"[T ]00:00(:00)?$", "", str(day).strip())
    is_whole = ":" in date or re.match(r"\d{9}", date)  # the second is an epoch
    return day if is_whole else f"{date} {clock}"
