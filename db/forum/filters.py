"""Which threads or messages are wanted."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time

from sqlalchemy import ColumnElement, SQLColumnExpression, or_

PENDING = "pending"


@dataclass(frozen=True, slots=True)
class Filters:
    """An empty field leaves nothing out. Days are UTC's, and both ends are included."""

    labels: tuple[str, ...] = ()  # triage labels, "unread" or PENDING
    communities: tuple[str, ...] = ()
    since: date | None = None
    until: date | None = None


def conditions(
    filters: Filters,
    label: SQLColumnExpression[str | None],
    community: SQLColumnExpression[str | None],
    moment: SQLColumnExpression[datetime],
) -> list[ColumnElement[bool]]:
    found = []
    if filters.labels:
        named = label.in_(filters.labels)
        found.append(or_(named, label.is_(None)) if PENDING in filters.labels else named)
    if filters.communities:
        found.append(community.in_(filters.communities))
    if filters.since:
        found.append(moment >= datetime.combine(filters.since, time.min, UTC))
    if filters.until:
        found.append(moment <= datetime.combine(filters.until, time.max, UTC))
    return found
