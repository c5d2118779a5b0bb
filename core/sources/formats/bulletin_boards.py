"""The tables of posts of phpBB and XenForo."""

import re

from core.sources.formats.base import Format, TableFormat
from core.sources.options import Markup
from core.sources.tables.columns import TableColumns
from core.sources.tables.fields import FieldReader

_PHPBB_COLUMNS = {"posterid", "bbcodeuid", "postvisibility", "topicfirstpostid"}
_XENFORO_COLUMNS = {"messagestate", "nodeid", "discussionstate"}
_EPOCH = re.compile(r"\d{9,10}")


class PhpBB(Format):
    def for_table(self, table: TableColumns) -> TableFormat | None:
        if table.name_of("body") != "posttext" or not table.has_any(_PHPBB_COLUMNS):
            return None
        return TableFormat("phpBB", FieldReader.of(table, Markup.PHPBB, guest_id="1").read)


class XenForo(Format):
    def for_table(self, table: TableColumns) -> TableFormat | None:
        if table.name_of("body") != "message":
            return None
        if not (table.has_any(_XENFORO_COLUMNS) or _is_dated_in_epochs(table)):
            return None
        reader = FieldReader.of(table, Markup.BBCODE, guest_id="0", title_is_threads=True)
        return TableFormat("XenForo", reader.read)


def _is_dated_in_epochs(table: TableColumns) -> bool:
    dated = table.name_of("created_at") == "postdate"
    return dated and table.holds_only(table.indexes["created_at"], _EPOCH)
