"""Every format that is read. To add one, write a `Format` and give it a line in this list."""

from core.sources.formats.base import Format
from core.sources.formats.bulletin_boards import PhpBB, XenForo
from core.sources.formats.convokit import ConvoKit
from core.sources.formats.discourse import Discourse
from core.sources.formats.reddit import Reddit
from core.sources.formats.research import ResearchXml
from core.sources.json_records import Json
from core.sources.tables.delimited import Delimited
from core.sources.tables.fields import NamedColumns
from core.sources.tables.parquet import Parquet
from core.sources.tables.workbook import Workbook

# The first that recognises a file, a record or a table reads it.
FORMATS: tuple[type[Format], ...] = (
    Discourse,
    ConvoKit,
    Reddit,
    PhpBB,
    XenForo,
    Workbook,
    Parquet,
    ResearchXml,
    Json,
    Delimited,  # takes any file
    NamedColumns,  # takes any table
)


def new_formats() -> list[Format]:
    """For one import, during which each may keep what it has read from companion files."""
    return [format_() for format_ in FORMATS]
