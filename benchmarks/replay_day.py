"""Replay 1 January 2017 from support_threads as a live day, and count rows and alerts by hour.

    python benchmarks/replay_day.py DATA_FOLDER [--resolve-after MINUTES]

Each message arrives in the minute in which it was written, on a simulated clock, and is scored by
the shipped models under default settings. Alerts go to a first and a second contact on loopback.
A simulated moderator resolves each row of the queue and of Content to check after a set time.
Then the day's first hours are replayed with nobody on duty, to show the morning's backlog.
"""

import argparse
import csv
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

from rich.progress import track
from sqlalchemy import select

from classifiers.data.folder import DETAILED_LABELS
from core import clock
from core.accounts.access import COMMAND_LINE
from core.cases.actions import resolve_cases
from core.cases.alerts.channels import add_channel
from core.cases.alerts.delivery import AlertSender
from core.cases.detail import get_case
from core.cases.queue import LARGEST_PAGE, list_cases
from core.cases.views import CaseSummary, QueueFilter, QueueSection
from core.ingest.intake import live_intake
from core.ingest.storing import ingest
from core.levels import CASE_LEVELS
from core.message import Message
from core.scoring.models import shipped_models
from core.scoring.scorer import Scorer
from core.sources.files import read_file
from core.store import Store
from core.typed_input import spoken
from db.tables.alerts import AlertRow
from db.tables.forum import MessageRow
from db.tables.scoring import ScoreRow
from tests.support.receiver import running_receiver

DAY = datetime(2017, 1, 1, tzinfo=UTC)
MORNING = timedelta(hours=8)
MINUTE = timedelta(minutes=1)
COLUMNS = {
    "messages": "Messages",
    "crisis": "Crisis rows",
    "red": "Red rows",
    "unread": "Unread rows",
    "amber": "Amber rows",
    "queue": "All in the queue",
    "content": "Content to check",
    "alerts": "Alerts",
    "first": "Sent to first contact",
    "second": "Sent to second",
}

Minutes = dict[int, list[Message]]


def read_day(data: Path) -> Minutes:
    """By minute of the day. Earlier messages of the day's threads are there from its start."""
    path = data / "support_threads.jsonl.gz"
    messages = [each for each in read_file(path) if isinstance(each, Message)]
    threads = {each.thread_id for each in messages if each.created_at.date() == DAY.date()}
    minutes = defaultdict(list)
    for message in sorted(messages, key=lambda each: each.created_at):
        if message.thread_id in threads:
            minutes[max(0, (message.created_at - DAY) // MINUTE)].append(message)
    return minutes


def arrivals(store: Store, minutes: Minutes, length: timedelta) -> Iterator[tuple[datetime, int]]:
    """Sets the clock to the end of each minute, and yields it with how many messages it brought."""
    intake = live_intake(store, "forum")
    with Scorer(store, shipped_models(store.environment)) as scorer:
        for minute in track(range(length // MINUTE), "Replaying", transient=True):
            now = DAY + timedelta(minutes=minute, seconds=59)
            clock.now = lambda now=now: now
            if messages := minutes.get(minute):
                with store.write() as session:
                    ingest(session, intake, messages)
                while not scorer.is_finished():
                    scorer.step()
            yield now, len(messages or ())


def listed(store: Store, section: QueueSection | None = None) -> list[CaseSummary]:
    page = list_cases(store, COMMAND_LINE, QueueFilter(section), limit=LARGEST_PAGE)
    rows = list(page.rows)
    while page.next:
        page = list_cases(store, COMMAND_LINE, QueueFilter(section), page.next, LARGEST_PAGE)
        rows += page.rows
    return rows


def work(store: Store, rows: list[CaseSummary], waited: timedelta) -> list[CaseSummary]:
    """Resolve the rows that have waited so long, each with all its cases. Returns the others."""
    due = [row for row in rows if clock.now() - max(row.since, row.queued_at) >= waited]
    for row in due:
        detail = get_case(store, COMMAND_LINE, row.id)
        if shown := [case.seen for case in detail.cases_held_by(None)]:
            resolve_cases(store, COMMAND_LINE, shown, "Replied on the forum")
    return [row for row in rows if row not in due]


def replay(store: Store, minutes: Minutes, waited: timedelta) -> list[Counter]:
    hours = [Counter() for _ in range(24)]
    left: list[CaseSummary] = []
    with running_receiver() as first, running_receiver() as second:
        add_channel(store, COMMAND_LINE, "Team", first.url)
        add_channel(store, COMMAND_LINE, "Duty lead", second.url, second_contact=True)
        for now, messages in arrivals(store, minutes, timedelta(days=1)):
            rows = [*listed(store), *listed(store, QueueSection.CONTENT)]
            new = _by_member(rows) - _by_member(left)
            hours[now.hour].update(section for _, section in new.elements())
            left = work(store, rows, waited)
            AlertSender(store).deliver_due(wait=True)
            hours[now.hour].update(
                messages=messages, first=len(first.received), second=len(second.received)
            )
            first.received.clear()
            second.received.clear()
    with store.read() as session:
        for created_at in session.scalars(select(AlertRow.created_at)):
            hours[created_at.hour]["alerts"] += 1
    for counts in hours:
        counts["queue"] = sum(counts[level] for level in CASE_LEVELS)
    return hours


def _by_member(rows: list[CaseSummary]) -> Counter:
    return Counter((row.person_id, row.section) for row in rows)


def print_hours(hours: list[Counter]) -> None:
    rows = {f"{hour:02}:00": [counts[key] for key in COLUMNS] for hour, counts in enumerate(hours)}
    columns = list(zip(*rows.values(), strict=True))
    rows["Whole day"] = [sum(column) for column in columns]
    rows["Mean hour"] = [round(sum(column) / 24, 1) for column in columns]
    rows["Most in an hour"] = [max(column) for column in columns]
    print("A row counts at each level that it appears at or rises to.\n")
    print("| Hour (UTC) |", " | ".join(COLUMNS.values()), "|")
    print("|---" * (len(COLUMNS) + 1) + "|")
    for name, values in rows.items():
        print(f"| {name} |", " | ".join(map(str, values)), "|")


def print_backlog(store: Store, data: Path) -> None:
    """The places of members with an imminent message, by the model and by the data's labels."""
    with (data / DETAILED_LABELS).open(encoding="utf-8", newline="") as file:
        labels = csv.DictReader(file, delimiter="\t")
        labelled = {label["id"] for label in labels if "imminent" in label["marks"].split()}
    with store.read() as session:
        query = select(MessageRow.person_id, MessageRow.external_id, ScoreRow.marks).join(ScoreRow)
        messages = session.execute(query).all()
    rows = listed(store)
    crises = sum(row.level == "crisis" for row in rows)
    print(f"\nAfter {spoken(MORNING)} with nobody on duty: {len(rows)} rows, {crises} in crisis.")
    people = [row.person_id for row in rows]
    for whose, members in {
        "the model": {person for person, _, marks in messages if "imminent" in marks},
        "the labels": {person for person, id_, _ in messages if id_ in labelled},
    }.items():
        places = sorted(people.index(person) + 1 for person in members if person in people)
        print(f"Imminent by {whose}: places {places}, and {len(members) - len(places)} not listed.")


@contextmanager
def empty_store() -> Iterator[Store]:
    with tempfile.TemporaryDirectory() as folder, Store.open(f"sqlite:///{folder}/day.db") as store:
        yield store


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--resolve-after", type=int, default=10, help="minutes")
    options = parser.parse_args()
    minutes = read_day(options.data)
    with empty_store() as store:
        print_hours(replay(store, minutes, options.resolve_after * MINUTE))
    with empty_store() as store:
        for _ in arrivals(store, minutes, MORNING):
            pass
        print_backlog(store, options.data)


if __name__ == "__main__":
    main()
