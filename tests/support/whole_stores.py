"""Reading all of a store without opening it as one, and killing what works on it."""

import signal
import subprocess
import sys
import textwrap

from sqlalchemy import select
from typer.testing import CliRunner

from core.cli.app import app
from core.service import backup
from core.settings import Environment
from db.engine import read_only, sqlite_file
from db.tables import metadata


def contents(url, tables=metadata, without=()):
    """Each table's rows as dictionaries, in a form that is the same on both databases."""
    with read_only(url) as session:
        return {
            name: sorted(map(dict, session.execute(select(table)).mappings()), key=_key(table))
            for name, table in tables.tables.items()
            if name not in without
        }


def without_alert_marks(cases):
    """A restore that drops alerts clears these, so that the open cases alert again."""
    return [case | {"alerted_at": None, "overdue_alerted": None} for case in cases]


def _key(table):
    return lambda row: [row[column.name] for column in table.primary_key]


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def run_until_killed(program, *arguments):
    """The program calls `die()` at the moment of the test's choosing."""
    opening = "import os, sys\nfrom pathlib import Path\ndie = lambda: os.kill(os.getpid(), 9)\n"
    command = [sys.executable, "-c", opening + textwrap.dedent(program), *map(str, arguments)]
    child = subprocess.run(command, capture_output=True, text=True)
    assert child.returncode == -signal.SIGKILL, child.stderr


def lightkeeper(url, *arguments):
    """The command, in this process."""
    return CliRunner().invoke(app, list(map(str, arguments)), env={"LIGHTKEEPER_DB": url})


def damage_table(url, table):
    """Overwrite the start of its first page, in a SQLite store that nobody has open."""
    with read_only(url) as session:
        query = (
            "SELECT (rootpage - 1) * page_size FROM sqlite_master, pragma_page_size WHERE name = ?"
        )
        offset = session.connection().exec_driver_sql(query, (table,)).scalar_one()
    with sqlite_file(url).open("r+b") as file:
        file.seek(offset)
        file.write(b"\xff" * 64)


def restore_backup(path, url, **options):
    return backup.restore_backup(path, url, Environment().home, **options)
