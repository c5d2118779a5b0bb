"""One cache of compiled SQL for all the stores that tests open.

SQLAlchemy keeps one for each engine, so a short test would spend a third of its time compiling.
"""

import pytest
from sqlalchemy import Engine, event


class _ByDatabase(dict):
    """A key starts with its engine's own dialect object, for which the name stands in here."""

    def get(self, key):
        return super().get((key[0].name, *key[1:]))

    def __setitem__(self, key, compiled):
        super().__setitem__((key[0].name, *key[1:]), compiled)


@pytest.fixture(scope="session", autouse=True)
def statement_cache():
    cache = _ByDatabase()

    @event.listens_for(Engine, "engine_connect")
    def share(connection):
        connection.execution_options(compiled_cache=cache)
