"""`backup` and `restore` on the large stores, each run once as a whole command.

A backup includes checking it and flushing it to disk. It stands beside `cp` and `sync` of the
SQLite file, or `pg_dump` without compression. A restore is timed until it says that the store is
whole, before it indexes for search. It stands beside the same file copy or, on the smaller store
only, `pg_restore`, which also builds the search index. Memory is the command's own, without the
PostgreSQL server's.
"""

import os
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness.bench import DATABASES, Bench, Database
from benchmarks.harness.figures import Figure
from benchmarks.harness.timing import LIGHTKEEPER, run_lightkeeper, run_program
from db.engine import sqlite_file
from tests.support.postgres import find_binaries

Baseline = tuple[str, float]


def measure(bench: Bench) -> Iterator[Figure]:
    for size in bench.sizes:
        with bench.large_store("SQLite", size) as store:
            copying = "file copy", seconds_to_copy(sqlite_file(store.url), bench.scratch / "copy")
        for database in DATABASES:
            yield from _round_trip(bench, database, size, copying)


def seconds_to_copy(file: Path, copy: Path) -> float:
    seconds = run_program(["cp", "--reflink=never", file, copy]).seconds
    seconds += run_program(["sync", copy]).seconds
    copy.unlink()
    return seconds


def _round_trip(bench: Bench, database: Database, size: int, copying: Baseline) -> Iterator[Figure]:
    backup = bench.scratch / "store.backup"
    with bench.large_store(database, size) as store:
        url = store.url.replace("+psycopg", "")  # which pg_dump would not understand
    backing_up, restoring = (copying, None) if database == "SQLite" else _dump(bench, url, size)
    run = run_lightkeeper(url, "backup", backup)
    note = f"{backup.stat().st_size / 1e6:,.0f} MB file, {run.peak}"
    given = f"{size:,} messages, {database}"
    yield Figure("Backup", "command", given, run.seconds, "s", backing_up, note=note)
    with bench.empty_url(database) as target:
        seconds = _seconds_to_restore(backup, target)
    baseline = copying if database == "SQLite" else restoring
    yield Figure("Restore", "command", given, seconds, "s", baseline)
    backup.unlink()


def _dump(bench: Bench, url: str, size: int) -> tuple[Baseline, Baseline | None]:
    dump, programs, restoring = bench.scratch / "store.dump", find_binaries(), None
    dumping = run_program([programs / "pg_dump", "-Fc", "-Z0", "-f", dump, url]).seconds
    if size == min(bench.sizes):
        with bench.empty_url("PostgreSQL") as target:
            run = run_program([programs / "pg_restore", "-1", "-d", target, dump])
        restoring = "pg_restore", run.seconds
    dump.unlink()
    return ("pg_dump", dumping), restoring


def _seconds_to_restore(backup: Path, url: str) -> float:
    start, environment = time.perf_counter(), os.environ | {"LIGHTKEEPER_DB": url}
    command = [LIGHTKEEPER, "restore", backup]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        if not process.stdout.readline().startswith("Restored"):
            raise RuntimeError("The restore failed.")
        seconds = time.perf_counter() - start
        process.terminate()
    return seconds
