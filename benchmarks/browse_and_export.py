"""How long search, Browse, the monthly report and exports take in a large store.

    python benchmarks/browse_and_export.py DATA_FOLDER [--messages N] [--db URL]

The store repeats support_threads under new ids and over three years. Labels, scores and vectors
are drawn at random, not scored. A `--db` that already holds messages is measured as it is.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from functools import partial
from itertools import count, islice
from pathlib import Path

import psutil
from queue_queries import measure

from core import clock
from core.accounts.actors import Actor
from core.accounts.permissions import Role
from core.ingest.batch import BATCH_SIZE, ingest
from core.ingest.intake import begin_import
from core.message import Message
from core.reports.monthly import list_months, monthly_report
from core.search.finding import search_messages, similar_messages
from core.search.indexing import index_all
from core.sources.files import read_file
from core.store import Store
from core.threads.browsing import list_threads
from core.threads.filters import Filters
from db.bulk import insert_rows, next_id
from db.forum.labels import refresh_thread_labels, set_model_labels
from db.forum.places import thread_of
from db.forum.tables import MessageRow, ThreadRow
from db.reports.firsts import keep_first_labels
from db.scoring import work
from db.scoring.tables import ReadingRow, ScoreRow

LABELS = {"green": 75, "amber": 15, "red": 7, "crisis": 3}
NUMBERS = [column.key for column in ScoreRow.__table__.c if column.type.python_type is float]
WITH_VECTORS = 25_000  # the latest; more than are ever compared
SEARCHES = ["sleep", "i", "therapist OR counsellor -money", '"i want to"', "depress*", "qqqq"]


def repeated(path: Path, total: int) -> Iterator[Message]:
    originals = [each for each in read_file(path) if isinstance(each, Message)]
    start, step = clock.now() - timedelta(days=1100), timedelta(days=1095) / total
    for number in range(total):
        copy, place = divmod(number, len(originals))
        message = originals[place]
        ids = {name: getattr(message, name) for name in ("id", "thread_id", "parent_id", "author")}
        renamed = {name: value and f"{value}x{copy}" for name, value in ids.items()}
        yield replace(message, created_at=start + number * step, **renamed)


def fill(store: Store, path: Path, total: int) -> None:
    intake, messages, chance = begin_import(store, "forum"), repeated(path, total), random.Random(0)
    vector = partial(chance.choices, range(60), k=768)
    for first in count(1, BATCH_SIZE):
        if not (batch := list(islice(messages, BATCH_SIZE))):
            return
        ids = range(first, first + len(batch))
        labels = dict(zip(ids, chance.choices([*LABELS], LABELS.values(), k=len(ids)), strict=True))
        scores = [
            {"message_id": id_, "triage": label, "reply": "generic", "scored_at": clock.now()}
            | {"revision": 0, "fingerprint": "none", "model_version": "none"}
            | dict.fromkeys(("reasons", "highlights", "reply_reasons"), ())
            | {name: chance.random() for name in NUMBERS}
            for id_, label in labels.items()
        ]
        readings = [
            {"message_id": id_, "fingerprint": "none", "mean": bytes(vector())}
            | {"tone": 0, "deciding": bytes(768), "cues": {}}
            for id_ in ids
            if id_ > total - WITH_VECTORS
        ]
        with store.write() as session:
            ingest(session, intake, batch)
            insert_rows(session, ScoreRow, scores)
            insert_rows(session, ReadingRow, readings)
            keep_first_labels(session, scores)
            work.finish(session, labels)
            set_model_labels(session, labels)
            threads = range(thread_of(session, first), next_id(session, ThreadRow))
            refresh_thread_labels(session, threads)


def time_export(store: Store, *arguments: str) -> None:
    command = [sys.executable, "-m", "core.cli", "export", *arguments]
    started, peak = time.monotonic(), 0
    child = psutil.Popen(
        command, env=os.environ | {"LIGHTKEEPER_DB": store.url}, stderr=subprocess.PIPE, text=True
    )
    while child.poll() is None:
        peak, cpu = max(peak, child.memory_info().rss), sum(child.cpu_times()[:2])
        time.sleep(0.05)
    name = " ".join(Path(argument).name for argument in arguments)
    spent = f"{time.monotonic() - started:.1f} s, own CPU {cpu:.1f} s, peak {peak / 1e6:.0f} MB"
    print(f"export {name}: {spent}. {child.stderr.read().strip()}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--messages", type=int, default=1_000_000)
    parser.add_argument("--db")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        Store.open(options.db or f"sqlite:///{folder}/large.db") as store,
    ):
        with store.read() as session:
            total = next_id(session, MessageRow) - 1
        if not total:
            fill(store, options.data / "support_threads.jsonl.gz", total := options.messages)
        started, cpu = time.monotonic(), time.process_time()
        index_all(store)
        cpu = time.process_time() - cpu
        print(f"indexing: {time.monotonic() - started:.0f} s, own CPU {cpu:.0f} s")
        given = (store, Actor(None, "benchmark", Role.RESEARCHER))
        old = clock.now().date() - timedelta(days=1000)
        for search in SEARCHES:
            measure(search[:26], partial(search_messages, *given, Filters(search=search)))
        for name, filters in {
            "sleep, crisis": Filters(("crisis",), search="sleep"),
            "i, an old week": Filters(since=old, until=old + timedelta(days=6), search="i"),
            "i, a filter nothing meets": Filters(communities=("none",), search="i"),
        }.items():
            measure(name, partial(search_messages, *given, filters))
        for name, filters in {
            "threads": Filters(),
            "threads, red and tone fell": Filters(("red",), shift="fell"),
            "threads, none meets": Filters(replies="harmful"),
        }.items():
            measure(name, partial(list_threads, *given, filters))
        measure("similar", partial(similar_messages, *given, total, Filters()))
        measure("monthly report", partial(monthly_report, *given, list_months(*given)[1]))
        for table in ("messages", "threads", "daily"):
            time_export(store, table, "-o", f"{folder}/out.csv")
        time_export(store, "messages", "-o", f"{folder}/out.parquet")
        time_export(store, "messages", "--text", "-o", f"{folder}/out.csv")


if __name__ == "__main__":
    main()
