"""The report's tables. Each column but the replies' adds up to a headline."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from datetime import date

from core.cases.levels import BY_GRAVITY, CASE_LEVELS
from core.reports.counts import FEWEST_PEOPLE, Count, Show, tally
from core.research.charts import COLOURS, axis
from core.research.findings import Chart, Column, Section, Table

NO_LABEL = "no label"
LABELS = (*BY_GRAVITY, NO_LABEL)
STILL_OPEN = "Still open at the month's end"
_REPLIES = ("specific", "generic", "unhelpful", "harmful")
_OTHERS = "All others"

Counts = defaultdict[Hashable, Count]


def people_by_label(messages: Counts) -> Counts:
    most_urgent = {person: label for label in reversed(LABELS) for person in messages[label].people}
    return tally((label, person) for person, label in most_urgent.items())


def named_communities(messages: Counts) -> Counts:
    """The largest first, and then all those with few writers as one."""
    named = [name for name, count in messages.items() if name and not count.is_small]
    rows = tally()
    for name in sorted(named, key=lambda name: (-messages[name].number, str(name))):
        rows[name] = messages[name]
    if others := [count for name, count in messages.items() if name not in rows]:
        rows[_OTHERS] = sum(others, rows[_OTHERS])
    return rows


def by_label(messages: Counts, people: Counts, show: Show) -> Section:
    return Section(
        name="labels",
        title="Messages and people, by label",
        text="The model's first label for each message. Each person is counted once, under their "
        "most urgent. No label: empty, deleted before it was scored, or waiting to be.",
        table=_table("label", LABELS, {"messages": messages, "people": people}, show),
        half=True,
    )


def by_reply(replies: Counts, show: Show) -> Section:
    return Section(
        name="replies",
        title="Replies, by kind",
        text="The model's first label for each message by someone other than the thread's author. "
        "Specific and generic replies are the helpful ones.",
        table=_table("kind", _REPLIES, {"replies": replies}, show),
        half=True,
    )


def by_level(cases: Counts, show: Show) -> Section:
    return Section(
        name="cases",
        title="Cases opened, by level",
        text="A case is one person in one thread, counted when and as it first opened.",
        table=_table("level", CASE_LEVELS, {"cases": cases}, show),
        half=True,
    )


def by_outcome(cases: Counts, show: Show) -> Section:
    outcomes = [*sorted(str(outcome) for outcome in cases if outcome != STILL_OPEN), STILL_OPEN]
    return Section(
        name="outcomes",
        title="What became of them",
        text="How each was first closed, within the month.",
        table=_table("outcome", outcomes, {"cases": cases}, show),
        half=True,
    )


def by_community(messages: Counts, show: Show) -> Section:
    return Section(
        name="communities",
        title="Messages, by community",
        text=f"A community is named only where {FEWEST_PEOPLE} or more people wrote in it.",
        table=_table("community", list(messages), {"messages": messages}, show),
        half=True,
    )


def by_day(messages: Counts, days: Sequence[date], show: Show) -> Section:
    table = _table("day", days, {"messages": messages}, show)
    bars = {
        "type": "bar",
        "x": [day.day for day in days],
        "y": [number if isinstance(number, int) else None for _, number in table.rows],
        "marker": {"color": COLOURS[0]},
    }
    layout = {"xaxis": axis("Day of the month", range=[0.4, len(days) + 0.6])}
    return Section(
        name="days",
        title="Messages, by day",
        text="A day whose count is hidden has no bar.",
        table=table,
        chart=Chart(traces=[bars], layout=layout | {"yaxis": axis("Messages")}, height=240),
        half=True,
    )


def _table(
    heading: str, rows: Sequence[Hashable], columns: Mapping[str, Counts], show: Show
) -> Table:
    shown = [show([counts[row] for row in rows]) for counts in columns.values()]
    counted = (Column(name, name.capitalize(), "count") for name in columns)
    return Table.of(
        [Column(heading, heading.capitalize()), *counted], zip(map(str, rows), *shown, strict=True)
    )
