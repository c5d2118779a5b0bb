"""A month in figures, from facts that no later event rewrites."""

from sqlalchemy.orm import Session

from core import clock
from core.accounts.access import require
from core.accounts.actors import Actor
from core.accounts.permissions import Permission
from core.audit.trail import record
from core.cases.levels import label_of
from core.demo.marker import is_demo
from core.errors import InvalidInputError
from core.reports import sections
from core.reports.counts import FEWEST_PEOPLE, HIDDEN, STEP, Count, blurred, exact, tally
from core.reports.months import Month
from core.research.files import Report, file_names, make_file
from core.research.findings import Findings, Headline, shown
from core.store import Store
from db.reports import months

LEAD = (
    "How many people wrote, how many messages and cases there were, and how urgent, by the labels "
    "that were first assigned. Later corrections and new models do not change it.",
    "The labels are a model's, so it cannot say how many people were truly at risk.",
)
BLURRED = (
    f"{HIDDEN} hides a count that comes from fewer than {FEWEST_PEOPLE} people. So that it cannot "
    f"be worked out, the other counts are rounded up or down to a multiple of {STEP}."
)
_MOST_MONTHS = 600


def monthly_report(store: Store, actor: Actor, month: str, zone: str = "UTC") -> Report:
    require(store, actor, Permission.VIEW_OVERVIEW)
    period, now = Month.parse(month, zone), clock.now()
    if period.start > now:
        raise InvalidInputError(f"{period.start:%B %Y} has not begun.")
    with store.snapshot() as session:
        findings, versions = _count(session, period, is_over=period.end <= now)
    facts = [("Time zone", str(period.start.tzinfo)), ("Models", ", ".join(versions) or "none")]
    return Report(f"Monthly report: {period.start:%B %Y}", LEAD, facts, findings, is_demo(store))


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
        first, last = (min(time or now, now) for time in months.span(session))
    earliest, latest, current = (time.year * 12 + time.month - 1 for time in (first, last, now))
    numbers = range(current, max(earliest - 1, current - _MOST_MONTHS), -1)
    names = {number: f"{number // 12}-{number % 12 + 1:02}" for number in numbers}
    return list(names.values()), names.get(min(latest, current - 1), names[current])


def _count(session: Session, month: Month, is_over: bool) -> tuple[Findings, list[str]]:
    labels, replies, communities, days = tally(), tally(), tally(), tally()
    versions, is_waiting = set(), False
    rows = months.messages_between(session, month.start, month.end)
    for written_at, person, community, has_text, label, reply, version in rows:
        labels[label or sections.NO_LABEL].add(person)
        communities[community].add(person)
        days[written_at.astimezone(month.start.tzinfo).date()].add(person)
        if reply:
            replies[reply].add(person)
        versions.add(version)
        is_waiting |= has_text and not label
    levels, outcomes = tally(), tally()
    for person, level, closed_at, outcome in months.cases_between(session, month.start, month.end):
        levels[label_of(level)].add(person)
        in_time = closed_at is not None and closed_at < month.end
        outcomes[outcome if in_time else sections.STILL_OPEN].add(person)
    people, communities = sections.people_by_label(labels), sections.named_communities(communities)
    tables = (labels, people, days, levels, outcomes, replies, communities)
    hides = any(count.is_small for counts in tables for count in counts.values())
    show = blurred if hides else exact

    def total(counts: sections.Counts) -> str:
        return shown(show([sum(counts.values(), Count())])[0], "count")

    notes = {
        "Provisional: the month is not over.": not is_over,
        "Provisional: some of the month's messages have not been scored yet.": is_waiting,
        BLURRED: hides,
    }
    findings = Findings(
        headlines=(
            Headline("People", total(people), "who wrote a message"),
            Headline("Messages", total(labels), "deleted ones included"),
            Headline("Cases", total(levels), "opened for moderators"),
        ),
        notes=tuple(note for note, applies in notes.items() if applies),
        sections=(
            sections.by_label(labels, people, show),
            sections.by_day(days, month.days, show),
            sections.by_level(levels, show),
            sections.by_outcome(outcomes, show),
            sections.by_reply(replies, show),
            sections.by_community(communities, show),
        ),
    )
    return findings, sorted(versions - {None})
