"""`import` of the start of student_threads into an empty store, beside a plain insert.

The baseline parses the same lines and inserts them into one table with a primary key, a thousand
to a transaction. It checks nothing, and keeps no threads, people, indexes or queue. The command's
time includes its start and the making of the tables.
"""

import json
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from sqlalchemy import Column, MetaData, Table, Text

from benchmarks.harness.bench import DATABASES, Bench
from benchmarks.harness.figures import Figure
from benchmarks.harness.inputs import first_of
from benchmarks.harness.timing import run_lightkeeper, seconds_of
from core.accounts.access import COMMAND_LINE
from core.sources.importing import import_files
from core.store import Store

FIELDS = ("id", "thread_id", "parent_id", "community", "author", "created_at", "title", "body")


def measure(bench: Bench) -> Iterator[Figure]:
    for count in (1_000,) if bench.quick else (3_000, 60_000):
        file = first_of(bench, "student_threads", count)
        for database in DATABASES:
            with bench.empty_store(database) as store:
                plain = count / seconds_of(partial(insert_plainly, store, file))
            with bench.empty_url(database) as url:
                run = run_lightkeeper(url, "import", file)
            with bench.empty_store(database) as store:
                seconds = seconds_of(partial(import_files, store, COMMAND_LINE, [file]))
            for way, taken, note in (("command", run.seconds, run.peak), ("library", seconds, "")):
                yield Figure(
                    "`import`",
                    way,
                    f"{count:,} messages, {database}",
                    count / taken,
                    "messages a second",
                    ("a plain insert", plain),
                    note=note,
                )


def insert_plainly(store: Store, file: Path) -> None:
    columns = (Column(name, Text, primary_key=name == "id") for name in FIELDS)
    table = Table("plain", MetaData(), *columns)
    table.create(store.engine)
    with file.open("rb") as lines:
        while rows := [json.loads(line) for line in islice(lines, 1000)]:
            with store.engine.begin() as connection:
                connection.execute(table.insert(), [{f: row[f] for f in FIELDS} for row in rows])
