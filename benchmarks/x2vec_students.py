"""Fills a new store with student_threads, and scores a sample of its authors for x2vec.

    export LIGHTKEEPER_DB=sqlite:///students.db
    python benchmarks/x2vec_students.py DATA_FOLDER [--messages N]
    lightkeeper research x2vec --target CollegeRant --cutoff 2021-01-01 -o x2vec

Scored are the earlier messages of everyone who later wrote in the target, 1,000 of the target's
own, and those of other eligible people drawn at random, up to N in all.
"""

import argparse
import gzip
import json
import random
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from sqlalchemy import delete, select, update

from core.store import Store
from db.tables.forum import MessageRow, TextRow
from db.tables.scoring import WorkRow

TARGET, CUTOFF = "CollegeRant", "2021-01-01"


def choose(path: Path, most: int) -> set[str]:
    earlier, in_target, members, joiners = defaultdict(list), [], {None}, set()
    with gzip.open(path) as file:
        for row in map(json.loads, file):
            before = row["created_at"] < CUTOFF
            if before:
                earlier[row["author"]].append(row["id"])
            if row["community"] == TARGET:
                (members if before else joiners).add(row["author"])
                in_target += [row["id"]] * before
    draw = random.Random(0)
    eligible = [author for author in earlier if author not in members]
    draw.shuffle(eligible)
    chosen = set(draw.sample(in_target, min(1000, len(in_target))))
    for author in sorted(eligible, key=lambda author: author not in joiners):
        if len(chosen) >= most and author not in joiners:
            break
        chosen.update(earlier[author])
    return chosen


def lightkeeper(*arguments: str) -> None:
    subprocess.run([sys.executable, "-P", "-m", "core.cli", *arguments], check=True)


def score_only(store: Store, chosen: set[str]) -> None:
    """The rest pass for empty meanwhile, or the scorer would queue them again with their thread."""
    with store.write() as session:
        rows = session.execute(select(MessageRow.id, MessageRow.external_id))
        others = MessageRow.id.not_in([id_ for id_, external_id in rows if external_id in chosen])
        session.execute(update(MessageRow).where(others).values(has_text=False))
        session.execute(
            delete(WorkRow).where(WorkRow.message_id.in_(select(MessageRow.id).where(others)))
        )
    lightkeeper("score")
    with store.write() as session:
        written = MessageRow.id.in_(select(TextRow.message_id))
        session.execute(update(MessageRow).where(written).values(has_text=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--messages", type=int, default=15_000)
    arguments = parser.parse_args()
    path = arguments.data / "student_threads.jsonl.gz"
    with Store.open() as store:
        with store.read() as session:
            if session.scalar(select(MessageRow.id).limit(1)) is not None:
                sys.exit("Point LIGHTKEEPER_DB at a new store: this drops work that is waiting.")
        lightkeeper("import", str(path))
        score_only(store, choose(path, arguments.messages))


if __name__ == "__main__":
    main()
