import shutil
from functools import cache

import psycopg
import pytest

from core.service.backup import back_up
from core.store import Store
from db.engine import sqlite_url
from tests.support.fiction import fill_every_table


@pytest.fixture(scope="session")
def copy_of_fiction(tmp_path_factory, models, postgres, postgres_template, sqlite_template):
    """Gives the URL of a new store in which every table has rows."""

    def copy(backend, original):
        if backend == "postgres":
            name = postgres.create_database(original)
            return name, postgres.url(name)
        path = shutil.copy(original, tmp_path_factory.mktemp("fiction") / "lightkeeper.db")
        return path, sqlite_url(path)

    @cache
    def filled(backend):
        name, url = copy(backend, postgres_template if backend == "postgres" else sqlite_template)
        with Store.open(url) as store:
            fill_every_table(store, models)
        return name

    return lambda backend="sqlite": copy(backend, filled(backend))[1]


@pytest.fixture(scope="session")
def backup(copy_of_fiction, tmp_path_factory):
    return back_up(copy_of_fiction(), tmp_path_factory.mktemp("backups")).path


@pytest.fixture(scope="session")
def owner(postgres):
    """A role that is no superuser, as a deployment's is."""
    with psycopg.connect(postgres.url("postgres"), autocommit=True) as connection:
        connection.execute("CREATE ROLE restorer LOGIN")
        connection.execute("ALTER ROLE restorer SET TimeZone = 'Asia/Kathmandu'")
    return "restorer"


@pytest.fixture
def empty_url(tmp_path_factory, postgres, owner):
    """Gives the URL of a database that has no tables."""

    def make(backend="sqlite"):
        if backend == "sqlite":
            return sqlite_url(tmp_path_factory.mktemp("restored") / "Zoë's 100% ?#" / "store.db")
        name = postgres.create_database()
        with psycopg.connect(postgres.url("postgres"), autocommit=True) as connection:
            connection.execute(f"ALTER DATABASE {name} OWNER TO {owner}")
        return postgres.url(name).replace("postgres@", f"{owner}@")

    return make
