"""A real PostgreSQL server of the tests' own, reached through a socket in its folder."""

import itertools
import os
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psycopg


def find_binaries():
    if found := shutil.which("initdb"):
        return Path(found).resolve().parent
    debian = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    if newest := max(debian, key=lambda path: float(path.parts[-3]), default=None):
        return newest.parent
    raise RuntimeError("The tests need PostgreSQL's initdb. `make test` installs it on Debian.")


class Postgres:
    def __init__(self, folder):
        self.folder = folder
        self._numbers = itertools.count()

    def initialise(self):
        if os.geteuid() == 0:
            shutil.chown(self.folder, "nobody")
        self.run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "-N")

    def start(self):
        quick = "-c fsync=off -c full_page_writes=off -c shared_buffers=32MB"
        options = f"-k {self.folder} -h '' {quick}"
        self.run("pg_ctl", "start", "-l", f"{self.folder}/log", "-o", options)

    def crash(self):
        self.run("pg_ctl", "stop", "-m", "immediate")

    def url(self, database):
        return f"postgresql://postgres@/{database}?host={self.folder}"

    def create_database(self, template="template0", encoding="UTF8", name=None):
        name = name or f"test_{next(self._numbers)}"
        self._execute(f"CREATE DATABASE {name} TEMPLATE {template} ENCODING '{encoding}'")
        return name

    def drop_database(self, name):
        self._execute(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")

    def run(self, program, *arguments):
        subprocess.run(
            [find_binaries() / program, "-D", self.folder / "data", *arguments],
            user="nobody" if os.geteuid() == 0 else None,  # PostgreSQL refuses to run as root
            cwd=self.folder,
            stdout=subprocess.DEVNULL,
            check=True,
        )

    def _execute(self, statement):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(statement)


@contextmanager
def running_postgres():
    # Not under pytest's folder: a socket's path must be short, and `nobody` must reach it.
    with tempfile.TemporaryDirectory(prefix="lightkeeper-pg-", dir="/tmp") as folder:
        server = Postgres(Path(folder))
        server.initialise()
        server.start()
        try:
            yield server
        finally:
            server.crash()


@contextmanager
def running_pgbouncer(server):
    """In transaction mode, otherwise as it comes. Yields what turns a URL into one through it."""
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
    if program is None:
        raise RuntimeError("The tests need PgBouncer. `make test` installs it on Debian.")
    folder = server.folder
    (folder / "users.txt").write_text('"postgres" ""')
    (folder / "pgbouncer.ini").write_text(
        f"[databases]\n* = host={folder}\n[pgbouncer]\nunix_socket_dir = {folder}\n"
        f"listen_port = 6432\nauth_type = trust\nauth_file = {folder}/users.txt\n"
        "pool_mode = transaction\nserver_round_robin = 1\n"
    )
    socket = folder / ".s.PGSQL.6432"
    socket.unlink(missing_ok=True)
    user = "nobody" if os.geteuid() == 0 else None
    with subprocess.Popen([program, "-q", folder / "pgbouncer.ini"], user=user) as process:
        try:
            while not socket.exists():
                assert process.poll() is None, "PgBouncer did not start."
                time.sleep(0.02)
            yield lambda url: f"{url}&port=6432"
        finally:
            process.kill()
