"""The store: every action and query takes one."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Self

from pydantic import SecretStr
from sqlalchemy import Engine
from sqlalchemy.exc import DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError
from sqlalchemy.orm import Session

from core.errors import StoreUnreadableError, UnavailableError
from core.settings import Environment
from db import engine as engines
from db import errors, schema
from db.errors import StoreError
from db.settings import read_setting, write_setting


class Store:
    """A migrated database, with the process's settings. Threads may share it, but not processes."""

    def __init__(self, engine: Engine, environment: Environment) -> None:
        self.engine = engine
        self.environment = environment.changed(db=SecretStr(self.url))

    @classmethod
    def open(cls, url: str | None = None, environment: Environment | None = None) -> Self:
        """Open the store at `url`, else the configured one, creating or upgrading it.

        Only an entry point leaves out `environment`, which is then read here.
        """
        environment = environment or Environment()
        with explained(to_operator=True):
            engine = engines.open_engine(url or environment.store_url)
            try:
                schema.prepare(engine)
            except BaseException:
                engine.dispose()
                raise
        store = cls(engine, environment)
        store.secret  # noqa: B018 (made now, so that its first use cannot fall inside a write)
        return store

    @property
    def url(self) -> str:
        """With its password: for child processes, never for show."""
        return self.engine.url.render_as_string(hide_password=False)

    @cached_property
    def secret(self) -> bytes:
        """The store's own random key, for pseudonyms and other keyed hashes."""
        with self.read() as session:
            stored = read_setting(session, "secret")
        if stored is None:
            with self.write() as session:
                stored = read_setting(session, "secret") or {"hex": secrets.token_hex(32)}
                write_setting(session, "secret", stored)
        return bytes.fromhex(stored["hex"])

    @contextmanager
    def read(self) -> Iterator[Session]:
        with explained(StoreUnreadableError), engines.reading(self.engine) as session:
            yield session

    @contextmanager
    def snapshot(self) -> Iterator[Session]:
        """Like `read`, for queries that must agree with each other."""
        with explained(StoreUnreadableError), engines.snapshot(self.engine) as session:
            yield session

    @contextmanager
    def write(self) -> Iterator[Session]:
        """One transaction, committed on leaving. Writers take turns: be brief, and never nest."""
        with explained(), engines.writing(self.engine) as session:
            yield session

    def close(self) -> None:
        self.engine.dispose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


@contextmanager
def explained(
    kind: type[UnavailableError] = UnavailableError, *, to_operator: bool = False
) -> Iterator[None]:
    """Raise a fault of the database as `kind`, with its cause and its remedy."""
    try:
        yield
    except StoreError as error:
        raise kind(str(error)) from None
    except PoolTimeoutError:
        raise kind(errors.CROWDED) from None
    except DBAPIError as error:
        if words := errors.explain_failure(error, to_operator=to_operator):
            raise kind(words) from None
        raise
