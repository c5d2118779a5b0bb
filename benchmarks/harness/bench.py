"""What a benchmark is given: the data, a scratch folder, and stores on both databases."""

import secrets
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import Literal

from benchmarks.harness.large_store import Seed, build, scored_seed
from benchmarks.harness.server import lasting_postgres
from benchmarks.harness.timing import run_lightkeeper
from classifiers.models import Models
from core.accounts.sessions import actor_of
from core.scoring.scorer import tune_process
from core.settings import Environment
from core.store import Store
from core.threads.search_index import index_all
from db.accounts import account_named
from tests.support.accounts import TEAM
from tests.support.postgres import Postgres

Database = Literal["SQLite", "PostgreSQL"]
DATABASES: tuple[Database, ...] = ("SQLite", "PostgreSQL")


class Bench(ExitStack):
    """`quick` only checks that the benchmarks run: small inputs and few rounds."""

    def __init__(
        self, data: Path, work: Path, *, quick: bool = False, message_counts: Sequence[int] = ()
    ) -> None:
        super().__init__()
        self.data, self.work, self.quick = data, work, quick
        self.sizes = (5_000, 10_000) if quick else (100_000, 1_000_000)
        self.message_counts = message_counts or ((1, 50) if quick else (1, 1_000, 100_000))
        work.mkdir(mode=0o711, parents=True, exist_ok=True)  # PostgreSQL's user must pass through

    @cached_property
    def scratch(self) -> Path:
        """A folder that is removed after the run."""
        return Path(self.enter_context(tempfile.TemporaryDirectory(dir=self.work)))

    @cached_property
    def models(self) -> Models:
        environment = Environment()
        models = Models.load(environment.model_cache, environment.base_model)
        tune_process()
        return models

    @cached_property
    def postgres(self) -> Postgres:
        return self.enter_context(lasting_postgres(self.work / "postgres"))

    @contextmanager
    def empty_url(self, database: Database) -> Iterator[str]:
        """The address of a database with nothing in it, not even tables."""
        with self._disposable(database, None) as url:
            yield url

    @contextmanager
    def empty_store(self, database: Database) -> Iterator[Store]:
        with self._disposable(database, None) as url, Store.open(url) as store:
            yield store

    @contextmanager
    def large_store(self, database: Database, size: int) -> Iterator[Store]:
        """The kept store of one of `sizes`, for benchmarks that leave its messages and cases be."""
        with Store.open(self._url(database, self._built(database, size))) as store:
            yield store

    @contextmanager
    def large_copy(self, database: Database, size: int) -> Iterator[Store]:
        """A copy of it, which may be changed."""
        original = self._built(database, size)
        with self._disposable(database, original) as url, Store.open(url) as store:
            yield store

    def team(self, store: Store) -> SimpleNamespace:
        """The people of a large store, as `add_team` returned them."""
        with store.read() as session:
            return SimpleNamespace(
                **{name: actor_of(account_named(session, name)) for name in TEAM}
            )

    def _url(self, database: Database, name: str) -> str:
        if database == "SQLite":
            return f"sqlite:///{self.work / name}.db"
        return self.postgres.url(name)

    @contextmanager
    def _disposable(self, database: Database, original: str | None) -> Iterator[str]:
        name = f"copy_{secrets.token_hex(4)}"
        try:
            if database == "PostgreSQL":
                self.postgres.create_database(original or "template0", name=name)
            elif original:
                shutil.copy(self.work / f"{original}.db", self.work / f"{name}.db")
            yield self._url(database, name)
        finally:
            self._remove(database, name)

    def _remove(self, database: Database, name: str) -> None:
        if database == "PostgreSQL":
            self.postgres.drop_database(name)
        else:
            for file in self.work.glob(f"{name}.db*"):
                file.unlink()

    def _built(self, database: Database, size: int) -> str:
        name = f"large_{size}"
        finished = self.work / f"{name}.{database}.finished"
        if not finished.exists():
            self._remove(database, name)
            if database == "SQLite":
                build(self._url(database, name), size, self._seed(), self.models)
            else:
                self._move_to_postgres(self._built("SQLite", size))
            finished.touch()
        return name

    def _move_to_postgres(self, name: str) -> None:
        backup, url = self.scratch / f"{name}.backup", self._url("PostgreSQL", name)
        self.postgres.create_database(name=name)
        run_lightkeeper(self._url("SQLite", name), "backup", backup)
        run_lightkeeper(url, "restore", backup)
        backup.unlink()
        with Store.open(url) as store:
            index_all(store)
            with store.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as server:
                server.exec_driver_sql("VACUUM ANALYZE")  # now, and not in the middle of a timing

    def _seed(self) -> Seed:
        return scored_seed(self._url("SQLite", "seed"), self.data, self.models)
