import gc
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from core.settings import Environment
from core.store import Store
from tests.support.postgres import running_postgres

pytest_plugins = [
    "tests.support.accounts",
    "tests.support.browser",
    "tests.support.moderating",
    "tests.support.shift",
    "tests.support.statement_cache",
]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

gc.set_threshold(50_000)  # each full collection walks every library that any test has loaded

# Building the ONNX models takes a while, so all tests share the user's cache of them.
MODEL_CACHE = Environment().model_cache


# A test gets its marker from the fixtures that it uses, so that none can be forgotten.
MARKED_FIXTURES = {
    "browser": "browser",
    "site": "browser",
    "postgres": "postgres",
    "models": "model",
}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        given = item.callspec.params.values() if hasattr(item, "callspec") else ()
        used = {*item.fixturenames, *(str(value) for value in given if str(value) == "postgres")}
        for fixture in used & MARKED_FIXTURES.keys():
            item.add_marker(MARKED_FIXTURES[fixture])


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory):
    """Keeps every test, and each process that it starts, away from the user's own store."""
    folder = tmp_path_factory.mktemp("home")
    MODEL_CACHE.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    MODEL_CACHE.mkdir(exist_ok=True)
    (folder / "models").symlink_to(MODEL_CACHE)
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith("LIGHTKEEPER_") and name != "LIGHTKEEPER_BASE_MODEL":
                patch.delenv(name)
        patch.setenv("LIGHTKEEPER_HOME", str(folder))
        yield folder


@pytest.fixture(autouse=True)
def no_earlier_erasures(home):
    """Stores made from one template share a key, and so would share a register."""
    shutil.rmtree(home / "erasures", ignore_errors=True)


@pytest.fixture(scope="session")
def models(home):
    """The shipped models."""
    from threadpoolctl import threadpool_limits

    from classifiers.models import Models

    threadpool_limits(1, "blas")  # as in a process that scores: idle threads spin
    return Models.load(MODEL_CACHE, Environment().base_model)


@pytest.fixture(scope="session")
def postgres():
    with running_postgres() as server:
        yield server


@pytest.fixture(scope="session")
def postgres_template(postgres):
    name = postgres.create_database()
    Store.open(postgres.url(name)).close()
    return name


@pytest.fixture(scope="session")
def sqlite_template(tmp_path_factory):
    path = tmp_path_factory.mktemp("template") / "lightkeeper.db"
    Store.open(f"sqlite:///{path}").close()
    return path


@pytest.fixture
def new_store(request, tmp_path_factory):
    """Makes empty stores, "sqlite" or "postgres". They share one secret for each backend."""

    def make(backend="sqlite"):
        if backend == "sqlite":
            template = request.getfixturevalue("sqlite_template")
            url = f"sqlite:///{Path(shutil.copy(template, tmp_path_factory.mktemp('store')))}"
        else:
            server = request.getfixturevalue("postgres")
            name = server.create_database(request.getfixturevalue("postgres_template"))
            request.addfinalizer(lambda: server.drop_database(name))
            url = server.url(name)
        store = Store.open(url)
        request.addfinalizer(store.close)
        return store

    return make


@pytest.fixture(params=["sqlite", "postgres"])
def backend(request):
    return request.param


@pytest.fixture
def store(new_store, backend):
    """An empty store: the test runs once on each database."""
    return new_store(backend)


@pytest.fixture
def sqlite_store(new_store):
    """An empty store, for tests in which the database makes no difference."""
    return new_store("sqlite")
