"""Replay 1 January 2017 from support_threads as a live day, and count cases and alerts by hour.

    python benchmarks/replay_day.py DATA_FOLDER [--resolve-after MINUTES]

Each message arrives in the minute in which it was written, on a simulated clock, and is scored by
the shipped models under default settings. Alerts go to a first and a second contact on loopback.
A simulated moderator resolves each red or crisis case after a set time, and leaves the rest.
"""

import argparse
import tempfile
from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta
from pathlib import Path

from rich.progress import track
from sqlalchemy import select

from core import clock
from core.accounts.access import COMMAND_LINE
from core.cases.actions import resolve_case
from core.cases.alerts.channels import add_channel
from core.cases.alerts.delivery import AlertSender
from core.cases.queue import list_cases
from core.cases.views import QueueFilter, QueueSection
from core.ingest.intake import live_intake
from core.ingest.storing import ingest
from core.message import Message
from core.scoring.models import shipped_models
from core.scoring.scorer import Scorer
from core.sources.files import read_file
from core.store import Store
from db.cases.listing import in_section
from db.tables.accounts import AuditRow
from db.tables.alerts import AlertRow
from db.tables.cases import CaseRow
from tests.support.receiver import running_receiver

DAY = datetime(2017, 1, 1, tzinfo=UTC)
COLUMNS = {
    "messages": "Messages",
    "crisis": "Crisis",
    "red": "Red",
    "unread": "Unread",
    "amber": "Amber watched",
    "queued": "Amber queued",
    "alerts": "Alerts",
    "first": "Sent to first contact",
    "second": "Sent to second",
}


def read_day(data: Path) -> dict[int, list[Message]]:
    """By minute of the day. Earlier messages of the day's threads are there from its start."""
    path = data / "support_threads.jsonl.gz"
    messages = [each for each in read_file(path) if isinstance(each, Message)]
    threads = {each.thread_id for each in messages if each.created_at.date() == DAY.date()}
    minutes = defaultdict(list)
    for message in sorted(messages, key=lambda each: each.created_at):
        if message.thread_id in threads:
            minutes[max(0, (message.created_at - DAY) // timedelta(minutes=1))].append(message)
    return minutes


def resolve_urgent(store: Store, waited: timedelta) -> None:
    for section in (QueueSection.CRISIS, QueueSection.RED):
        for case in list_cases(store, COMMAND_LINE, QueueFilter(section), limit=200).rows:
            if clock.now() - case.since >= waited:
                resolve_case(store, COMMAND_LINE, case.seen, "Replied on the forum")


def replay(store: Store, minutes: dict[int, list[Message]], resolve_after: int) -> list[Counter]:
    hours = [Counter() for _ in range(24)]
    queued: set[tuple[int, int]] = set()
    intake = live_intake(store, "forum")
    with (
        running_receiver() as first,
        running_receiver() as second,
        Scorer(store, shipped_models(store.environment)) as scorer,
    ):
        add_channel(store, COMMAND_LINE, "Team", first.url)
        add_channel(store, COMMAND_LINE, "Duty lead", second.url, second_contact=True)
        for minute in track(range(24 * 60), "Replaying", transient=True):
            now = DAY + timedelta(minutes=minute, seconds=59)
            clock.now = lambda now=now: now
            if messages := minutes.get(minute):
                with store.write() as session:
                    ingest(session, intake, messages)
                while not scorer.is_finished():
                    scorer.step()
            if resolve_after:
                resolve_urgent(store, timedelta(minutes=resolve_after))
            AlertSender(store).deliver_due(wait=True)
            with store.read() as session:
                amber = select(CaseRow.id, CaseRow.episode).where(in_section("amber", now))
                entered = {(id_, episode) for id_, episode in session.execute(amber)} - queued
            queued |= entered
            hours[now.hour].update(
                messages=len(messages or ()),
                queued=len(entered),
                first=len(first.received),
                second=len(second.received),
            )
            first.received.clear()
            second.received.clear()
    with store.read() as session:
        starts = AuditRow.action.in_(["case.open", "case.reopen", "case.rise"])
        for row in session.scalars(select(AuditRow).where(starts)):
            hours[row.at.hour][row.details["level"]] += 1
        for created_at in session.scalars(select(AlertRow.created_at)):
            hours[created_at.hour]["alerts"] += 1
    return hours


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--resolve-after", type=int, default=10, help="minutes; 0 for never")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Store.open(f"sqlite:///{folder}/day.db") as store:
        hours = replay(store, read_day(options.data), options.resolve_after)
    rows = {f"{hour:02}:00": [counts[key] for key in COLUMNS] for hour, counts in enumerate(hours)}
    columns = list(zip(*rows.values(), strict=True))
    rows["Whole day"] = [sum(column) for column in columns]
    rows["Mean hour"] = [round(sum(column) / 24, 1) for column in columns]
    rows["Most in an hour"] = [max(column) for column in columns]
    print("A case counts at each level that it opens at, reopens at or rises to.\n")
    print("| Hour (UTC) |", " | ".join(COLUMNS.values()), "|")
    print("|---" * (len(COLUMNS) + 1) + "|")
    for name, values in rows.items():
        print(f"| {name} |", " | ".join(map(str, values)), "|")


if __name__ == "__main__":
    main()
