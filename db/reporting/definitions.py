"""What a message, a person and a case are, wherever one is counted: report, overview or export.

- A message counts once, when it was written, and goes on counting after it is deleted.
- A person is a writer whom the forum named. Messages with no author add nobody.
- A case counts once, when and at the level that it first opened.
"""

from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Select, case, select

from db.tables.cases import UNDONE, CaseRow
from db.tables.forum import WAS_ERASED, WRITTEN_AT, MessageRow, PersonRow
from db.tables.reporting import FirstEpisodeRow, TallyRow

# In a query on people. One who was erased still counts, so that past figures stand.
IS_PERSON = PersonRow.name.is_not(None) | WAS_ERASED

# With `TallyRow` joined. A deleted message keeps the label that it had; null is "no label".
LAST_LABEL = case((MessageRow.has_text, MessageRow.triage), else_=TallyRow.label)

_WAS_JOINED_TO_ANOTHER = CaseRow.thread_id.is_(None)
_WAS_A_SLIP = FirstEpisodeRow.outcome.is_not_distinct_from(UNDONE) & (
    CaseRow.outcome.is_not_distinct_from(UNDONE)
)


def written_between(start: datetime, end: datetime) -> ColumnElement[bool]:
    return (start <= WRITTEN_AT) & (end > WRITTEN_AT)


def counted_cases(*columns: Any) -> Select[*tuple[Any, ...]]:
    """Each joined to its first episode. A twin that joined another, or an undone slip, is none."""
    return (
        select(*columns)
        .join_from(CaseRow, FirstEpisodeRow, FirstEpisodeRow.case_id == CaseRow.id)
        .where(~_WAS_JOINED_TO_ANOTHER, ~_WAS_A_SLIP)
    )


def opened_between(start: datetime, end: datetime) -> ColumnElement[bool]:
    """For `counted_cases`."""
    return (FirstEpisodeRow.opened_at >= start) & (FirstEpisodeRow.opened_at < end)
