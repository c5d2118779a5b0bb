"""Fictional stores and backups as each release made them, for the tests of upgrades.

At each release, keep the stores of its schema, and commit them:

    .venv/bin/python -m tests.support.kept_stores
"""

import lzma
import re
import subprocess
import tempfile
from pathlib import Path

import psycopg

from classifiers.models import Models
from core.service.backup import back_up
from core.settings import Environment
from core.store import Store
from db.engine import sqlite_url
from db.versions import known_versions
from tests.support.fiction import fill_every_table
from tests.support.postgres import find_binaries, running_postgres

KEPT = Path(__file__).parents[1] / "core" / "service" / "stores"
_ENDINGS = {"sqlite": "sqlite.xz", "postgres": "postgres.sql.xz", "backup": "backup.xz"}


def kept_file(version, kind):
    return KEPT / f"{version}.{_ENDINGS[kind]}"


def unpack_sqlite(version, folder):
    """Returns its URL."""
    path = folder / "lightkeeper.db"
    path.touch(mode=0o600)
    path.write_bytes(lzma.decompress(kept_file(version, "sqlite").read_bytes()))
    return sqlite_url(path)


def unpack_postgres(version, server):
    """Returns the new database's name."""
    name = server.create_database()
    with psycopg.connect(server.url(name)) as connection:
        connection.execute(lzma.decompress(kept_file(version, "postgres").read_bytes()))
    return name


def unpack_backup(version, folder):
    """A backup of the SQLite store. Returns its path."""
    path = folder / f"{version}.backup"
    path.write_bytes(lzma.decompress(kept_file(version, "backup").read_bytes()))
    return path


def _keep(version, kind, content):
    with kept_file(version, kind).open("xb") as file:  # a release's store is never remade
        file.write(lzma.compress(content))


def main():
    version, settings = known_versions()[-1], Environment()
    models = Models.load(settings.model_cache, settings.base_model)
    with tempfile.TemporaryDirectory() as folder, running_postgres() as server:
        path, url = Path(folder, "store.db"), server.url(server.create_database())
        for address in (sqlite_url(path), url):
            with Store.open(address) as store:
                fill_every_table(store, models)
        pg_dump = [find_binaries() / "pg_dump", "--inserts", "--no-owner", url]
        dump = re.sub(rb"(?m)^\\(un)?restrict .*", b"", subprocess.check_output(pg_dump))
        _keep(version, "sqlite", path.read_bytes())
        _keep(version, "postgres", dump)
        _keep(version, "backup", back_up(sqlite_url(path), Path(folder)).path.read_bytes())


if __name__ == "__main__":
    main()
