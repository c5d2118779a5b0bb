"""Count whom each rule of the Members list names, per 1,000 members, on slices of real forums.

    python -m benchmarks.members DATA_FOLDER

Each slice is imported and scored by the shipped models, and the list is read as it would stand at
the slice's end. The members are those who wrote in the 30 days before. Night is taken in New York.
Nobody has judged whether those listed needed a look, so this measures load, not accuracy.
"""

import argparse
import gzip
import json
import tempfile
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy import func, select

from core.accounts.access import COMMAND_LINE
from core.cli.scoring import score_with_progress
from core.members.looks import find_signs
from core.members.signs import LISTED_FOR, MemberSettings, SignKind
from core.sources.importing import import_files
from core.store import Store
from db.tables.forum import WRITTEN_AT, MessageRow, PersonRow

# A file, one community of it or None for all, the first day, and the day after the last.
SLICES = (
    ("support_threads", None, "2016-12-31", "2017-01-07"),
    ("recent_threads", None, "2024-10-21", "2024-10-25"),
    ("student_threads", "CollegeRant", "2021-09-01", "2021-11-01"),
)


def cut(source: Path, community: str | None, start: str, end: str, into: Path) -> None:
    with gzip.open(source) as lines, into.open("wb") as kept:
        for line in lines:
            row = json.loads(line)
            if start <= (row["created_at"] or "") < end and community in (None, row["community"]):
                kept.write(line)


def rates(store: Store, now: datetime) -> dict[str, str]:
    with store.write() as session:
        MemberSettings(time_zone="America/New_York").save(session)
    with store.read() as session:
        signs = find_signs(session, now)
        messages = session.scalar(select(func.count(MessageRow.id)))
        members = session.scalar(
            select(func.count(PersonRow.name.distinct()))
            .join_from(MessageRow, PersonRow)
            .where(now - LISTED_FOR <= WRITTEN_AT)
        )
    people = defaultdict(set)
    for sign in signs:
        people[sign.kind].add(sign.person_id)
    listed = {kind.heading: people[kind] for kind in SignKind}
    listed["Any rule"] = set().union(*people.values())
    return {"Messages": f"{messages:,}", "Members": f"{members:,}"} | {
        name: f"{1000 * len(ids) / members:.1f} ({len(ids)})" for name, ids in listed.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data, columns = parser.parse_args().data, {}
    for name, community, start, end in SLICES:
        with (
            tempfile.TemporaryDirectory() as folder,
            Store.open(f"sqlite:///{folder}/s.db") as store,
        ):
            file = Path(folder, "slice.jsonl")
            cut(data / f"{name}.jsonl.gz", community, start, end, file)
            import_files(store, COMMAND_LINE, [file])
            score_with_progress(store)
            now = datetime.fromisoformat(end).replace(tzinfo=UTC)
            columns[f"{community or name}, {start} to {end}"] = rates(store, now)
    print("| Listed per 1,000 members (and in all) |", " | ".join(columns), "|")
    print("|---" * (len(columns) + 1) + "|")
    for row in next(iter(columns.values())):
        print(f"| {row} |", " | ".join(column[row] for column in columns.values()), "|")


if __name__ == "__main__":
    main()
