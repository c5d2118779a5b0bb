"""The monthly report: a calendar month in counts that are safe to publish.

It counts first labels, openings and closings, which rescoring and deletion do not rewrite. Only a
person's rating of a reply replaces the model's.

Each column of messages, people or cases adds up to a headline.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Self

from sqlalchemy.orm import Session

from core import clock
from core.accounts.access import Actor, Permission, require
from core.accounts.audit import record
from core.demo_marker import is_demo
from core.errors import InvalidInputError
from core.levels import BY_GRAVITY, CASE_LEVELS, label_of
from core.reporting.charts import COLOURS, axis
from core.reporting.files import FindingsReport, file_names, make_file
from core.reporting.findings import Chart, Findings, Headline, Section, shown
from core.reporting.responses import Responses
from core.reporting.small_counts import (
    FEWEST_PEOPLE,
    SUPPRESSION_NOTE,
    Count,
    Counts,
    Show,
    count_table,
    exact,
    suppressed,
    tally,
)
from core.store import Store
from core.typed_input import zone_named
from db.reporting import monthly

_NO_LABEL = "no label"
_LABELS = (*BY_GRAVITY, _NO_LABEL)
STILL_OPEN = "Still open at the month's end"
_REPLIES = ("specific", "generic", "unhelpful", "harmful")
_OTHERS = "All others"

LEAD = (
    "How many people wrote, how many messages and cases there were, and how urgent, by the labels "
    "that were first assigned. Later corrections and new models do not change it, except that a "
    "moderator's rating of a reply replaces the model's.",
    "The labels are a model's, so it cannot say how many people were truly at risk.",
)
_MOST_MONTHS = 600


@dataclass(frozen=True, slots=True)
class Month:
    start: datetime

    @classmethod
    def parse(cls, month: str, zone: str) -> Self:
        typed = re.fullmatch(r"(19[7-9][0-9]|2[0-9]{3})-(0?[1-9]|1[0-2])", month.strip())
        if typed is None:
            raise InvalidInputError(f"The month must be written like 2026-03, not {month!r}.")
        return cls(datetime(int(typed[1]), int(typed[2]), 1, tzinfo=zone_named(zone)))

    @property
    def end(self) -> datetime:
        return (self.start + timedelta(days=31)).replace(day=1)

    @property
    def days(self) -> list[date]:
        first = self.start.date()
        return [first + timedelta(days=n) for n in range((self.end.date() - first).days)]


def monthly_report(store: Store, actor: Actor, month: str, zone: str = "UTC") -> FindingsReport:
    require(store, actor, Permission.VIEW_OVERVIEW)
    period, now = Month.parse(month, zone), clock.now()
    if period.start > now:
        raise InvalidInputError(f"{period.start:%B %Y} has not begun.")
    with store.snapshot() as session:
        findings, versions = _count(session, period, now)
    facts = [("Time zone", str(period.start.tzinfo)), ("Models", ", ".join(versions) or "none")]
    return FindingsReport(
        f"Monthly report: {period.start:%B %Y}", LEAD, facts, findings, is_demo(store)
    )


def report_files(
    store: Store, actor: Actor, month: str, zone: str = "UTC", only: str | None = None
) -> dict[str, bytes]:
    """The report and its tables, by their names; or the one named `only`."""
    require(store, actor, Permission.VIEW_OVERVIEW)
    report = monthly_report(store, actor, month, zone)
    files = {name: make_file(report, name) for name in ([only] if only else file_names(report))}
    with store.write() as session:
        record(session, actor, "export.report", month=month.strip(), zone=zone.strip(), file=only)
    return files


def list_months(store: Store, actor: Actor) -> tuple[list[str], str]:
    """From this month back to the first thread's; and the latest that is over and worth showing."""
    require(store, actor, Permission.VIEW_OVERVIEW)
    now = clock.now()
    with store.read() as session:
        first, last = (min(time or now, now) for time in monthly.span(session))
    earliest, latest, current = (time.year * 12 + time.month - 1 for time in (first, last, now))
    numbers = range(current, max(earliest - 1, current - _MOST_MONTHS), -1)
    names = {number: f"{number // 12}-{number % 12 + 1:02}" for number in numbers}
    return list(names.values()), names.get(min(latest, current - 1), names[current])


def _people_by_label(messages: Counts, unknown: set[int]) -> Counts:
    most_urgent = {
        person: label for label in reversed(_LABELS) for person in messages[label].people - unknown
    }
    return tally((label, person) for person, label in most_urgent.items())


def _named_communities(messages: Counts) -> Counts:
    """The largest first, and then all those with few writers as one."""
    named = [name for name, count in messages.items() if name and not count.is_small]
    rows = tally()
    for name in sorted(named, key=lambda name: (-messages[name].number, str(name))):
        rows[name] = messages[name]
    if others := [count for name, count in messages.items() if name not in rows]:
        rows[_OTHERS] = sum(others, rows[_OTHERS])
    return rows


def _by_label(messages: Counts, people: Counts, show: Show) -> Section:
    return Section(
        name="labels",
        title="Messages and people, by label",
        text="The model's first label for each message. Each person is counted once, under their "
        "most urgent. No label: empty, deleted before it was scored, or waiting to be.",
        table=count_table("label", _LABELS, {"messages": messages, "people": people}, show),
        half=True,
    )


def _by_reply(replies: Counts, show: Show) -> Section:
    return Section(
        name="replies",
        title="Replies, by kind",
        text="Messages by someone other than the thread's author, by a moderator's rating where "
        "there is one, else by the model's first. Specific and generic replies are the helpful "
        "ones.",
        table=count_table("kind", _REPLIES, {"replies": replies}, show),
        half=True,
    )


def _by_level(cases: Counts, show: Show) -> Section:
    return Section(
        name="cases",
        title="Cases opened, by level",
        text="A case is one person in one thread, counted when and as it first opened.",
        table=count_table("level", CASE_LEVELS, {"cases": cases}, show),
        half=True,
    )


def _by_outcome(cases: Counts, show: Show) -> Section:
    outcomes = [*sorted(str(outcome) for outcome in cases if outcome != STILL_OPEN), STILL_OPEN]
    return Section(
        name="outcomes",
        title="What became of them",
        text="How each was first closed, within the month.",
        table=count_table("outcome", outcomes, {"cases": cases}, show),
        half=True,
    )


def _by_community(messages: Counts, show: Show) -> Section:
    return Section(
        name="communities",
        title="Messages, by community",
        text=f"A community is named only where {FEWEST_PEOPLE} or more people wrote in it.",
        table=count_table("community", list(messages), {"messages": messages}, show),
        half=True,
    )


def _by_day(messages: Counts, days: Sequence[date], show: Show) -> Section:
    table = count_table("day", days, {"messages": messages}, show)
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


def _count(session: Session, month: Month, now: datetime) -> tuple[Findings, list[str]]:
    labels, replies, communities, days = tally(), tally(), tally(), tally()
    versions, unknown, is_waiting = set(), set(), False
    rows = monthly.messages_between(session, month.start, month.end)
    for written_at, person, is_person, community, has_text, label, reply, version in rows:
        if not is_person:
            unknown.add(person)
        labels[label or _NO_LABEL].add(person)
        communities[community].add(person)
        days[written_at.astimezone(month.start.tzinfo).date()].add(person)
        if reply:
            replies[reply].add(person)
        versions.add(version)
        is_waiting |= has_text and not label
    levels, outcomes = tally(), tally()
    for person, level, closed_at, outcome in monthly.cases_between(session, month.start, month.end):
        levels[label_of(level)].add(person)
        in_time = closed_at is not None and closed_at < month.end
        outcomes[outcome if in_time else STILL_OPEN].add(person)
    people, communities = _people_by_label(labels, unknown), _named_communities(communities)
    responses = Responses(session, month.start, month.end, now)
    tables = (labels, people, days, levels, outcomes, replies, communities, *responses.counts)
    hides = any(count.is_small for counts in tables for count in counts.values())
    show = suppressed if hides else exact

    def total(counts: Counts) -> str:
        return shown(show([sum(counts.values(), Count())])[0], "count")

    notes = {
        "Provisional: the month is not over.": now < month.end,
        "Provisional: some of the month's messages have not been scored yet.": is_waiting,
        "Some messages have no author. They count as messages, and add no people.": unknown,
        SUPPRESSION_NOTE: hides,
    }
    findings = Findings(
        headlines=(
            Headline("People", total(people), "who wrote a message"),
            Headline("Messages", total(labels), "deleted ones included"),
            Headline("Cases", total(levels), "opened for moderators"),
        ),
        notes=tuple(note for note, applies in notes.items() if applies),
        sections=(
            _by_label(labels, people, show),
            _by_day(days, month.days, show),
            _by_level(levels, show),
            _by_outcome(outcomes, show),
            _by_reply(replies, show),
            _by_community(communities, show),
            *responses.sections(show),
        ),
    )
    return findings, sorted(filter(None, versions))
