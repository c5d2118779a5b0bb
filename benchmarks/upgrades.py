"""Upgrading a large store from the first schema, and `doctor` on the result, each run once.

The first schema's tables are filled from the large SQLite store, without its search index. On
SQLite an upgrade includes the copy that it makes first, and stands beside `cp` and `sync` of the
file. The doctor is called as a library, since it rightly fails a store that is not being served.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

from benchmarks.backups import seconds_to_copy
from benchmarks.harness.bench import Bench
from benchmarks.harness.figures import Figure
from benchmarks.harness.timing import seconds_of
from core.service.doctor import examine
from core.store import Store
from db.engine import read_only, sqlite_file, writing_once
from db.service.backup_files import no_progress, open_draft
from db.service.backup_rows import copy_to_postgres, is_copied
from db.versions import known_versions, migrate


def measure(bench: Bench) -> Iterator[Figure]:
    size = max(bench.sizes)
    with (
        bench.large_store("SQLite", size) as large,
        bench.empty_url("SQLite") as sqlite,
        bench.empty_url("PostgreSQL") as postgres,
    ):
        _first_schema(sqlite, postgres, sqlite_file(large.url))
        copying = "file copy", seconds_to_copy(sqlite_file(sqlite), bench.scratch / "copy")
        yield from _upgrade_and_examine(sqlite, f"{size:,} messages, SQLite", copying)
        yield from _upgrade_and_examine(postgres, f"{size:,} messages, PostgreSQL", None)


def _upgrade_and_examine(
    url: str, given: str, baseline: tuple[str, float] | None
) -> Iterator[Figure]:
    seconds = seconds_of(lambda: Store.open(url).close())
    yield Figure("Upgrade", "library", given, seconds, "s", baseline)
    with patch.dict(os.environ, LIGHTKEEPER_DB=url):
        whole = seconds_of(lambda: list(examine()))
        quick = seconds_of(lambda: list(examine(quick=True)))
    yield Figure("Doctor", "library", given, whole, "s", ("with --quick", quick))


def _first_schema(sqlite: str, postgres: str, large: Path) -> None:
    first = known_versions()[0]
    with writing_once(sqlite) as session:
        migrate(session.connection(), first)
    with closing(open_draft(sqlite_file(sqlite))) as file:
        file.execute("ATTACH ? AS large", [str(large)])
        _fill(file)
    with read_only(sqlite) as source, writing_once(postgres) as session:
        migrate(session.connection(), first)
        copy_to_postgres(source.connection(), session.connection(), no_progress)


def _fill(file: sqlite3.Connection) -> None:
    tables = file.execute("SELECT name FROM main.sqlite_master WHERE type = 'table'").fetchall()
    for (table,) in tables:
        if is_copied(table) and table != "heartbeats":  # a recent one would be waited for
            names = file.execute("SELECT name FROM pragma_table_info(?, 'main')", [table])
            columns = ", ".join(f'"{name}"' for (name,) in names)
            file.execute(f"INSERT INTO main.{table} SELECT {columns} FROM large.{table}")
    file.commit()
