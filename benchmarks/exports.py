"""`export messages` to a CSV file, by default and identified, and with narrow filters.

Each figure is one run of a whole process, with its start: the command, or a program that calls
`export_table`. Beside it stands a program that runs the export's own SELECT once, in no order,
and gives the rows to `csv.writer`: no pseudonyms, rounding, escaping or dictionary.
"""

import csv
import sys
from collections.abc import Iterator
from datetime import timedelta
from functools import cache
from itertools import product
from pathlib import Path

from sqlalchemy import func, select

from benchmarks.harness.bench import DATABASES, Bench
from benchmarks.harness.figures import Figure
from benchmarks.harness.timing import run_lightkeeper, run_program
from core.store import Store
from db.tables.forum import ThreadRow

MOST_SECONDS, MOST_MB = 20, 300
DETAILS = {"Export": False, "Export, identified": True}
_PROGRAMS = [sys.executable, "-P", Path(__file__).with_name("export_programs.py")]


def measure(bench: Bench) -> Iterator[Figure]:
    file = bench.scratch / "export.csv"
    for database, size in product(DATABASES, bench.sizes):
        place = f"{size:,} messages, {database}"
        with bench.large_store(database, size) as store:
            for work, identified in DETAILS.items():
                plain = baseline(store.url, file, "messages", identified)
                flags = ["--identified"] * identified
                runs = {
                    "command": run_lightkeeper(store.url, "export", "messages", "-o", file, *flags),
                    "library": run_program(
                        [*_PROGRAMS, "library", file, "messages", identified],
                        LIGHTKEEPER_DB=store.url,
                    ),
                }
                for way, run in runs.items():
                    yield Figure(work, way, place, run.seconds, "s", plain, MOST_SECONDS)
                    yield Figure(f"{work}: memory", way, place, run.peak_mb, "MB", None, MOST_MB)
            for name, filters in _narrow_filters(store).items():
                run = run_lightkeeper(store.url, "export", "messages", "-o", file, *filters)
                rows = f"{rows_in(file):,} rows"
                yield Figure(f"Export of {name}", "command", place, run.seconds, "s", note=rows)
    file.unlink()


@cache
def baseline(store_url: str, file: Path, table: str, with_text: bool) -> tuple[str, float]:
    run = run_program([*_PROGRAMS, "plain", file, table, with_text], LIGHTKEEPER_DB=store_url)
    return "SELECT to csv.writer", run.seconds


def rows_in(file: Path) -> int:
    with file.open(encoding="utf-8", newline="") as lines:
        return sum(1 for _ in csv.reader(lines)) - 1


def _narrow_filters(store: Store) -> dict[str, list[object]]:
    with store.read() as session:
        day = session.scalar(select(func.max(ThreadRow.started_at))).date() - timedelta(days=1)
    return {"one day": ["--since", day, "--until", day], "crises": ["--label", "crisis"]}
