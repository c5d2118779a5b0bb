import os
from unittest.mock import patch

from core.settings import Environment
from core.store import Store

VARIABLES = {
    "LIGHTKEEPER_PUBLIC_URL": "https://triage.example.org",
    "LIGHTKEEPER_OIDC_CLIENT_SECRET": "hunter2",
    "LIGHTKEEPER_SCORING_THREADS": "3",
    "LIGHTKEEPER_SECRET_FORUM": "swordfish",
}


def test_a_child_gets_its_parents_settings_and_store_whatever_the_variables_say_now(sqlite_store):
    with patch.dict(os.environ, VARIABLES), Store.open(sqlite_store.url) as store:
        pass
    with patch.dict(os.environ, LIGHTKEEPER_LIWC="/set/later", OTHER="kept"):
        given = store.environment.for_child()
    with patch.dict(os.environ, given, clear=True):
        child = Environment()
    assert child == store.environment
    assert (child.store_url, child.liwc, given["OTHER"]) == (sqlite_store.url, None, "kept")
    assert child.secret("LIGHTKEEPER_SECRET_FORUM") == "swordfish"
    assert "hunter2" not in repr(child)
    assert "swordfish" not in repr(child)


def test_settings_that_are_left_out_are_neither_checked_nor_passed_on():
    with patch.dict(os.environ, VARIABLES, LIGHTKEEPER_HEARTBEAT_URL="no address"):
        given = Environment(only=["home", "scoring_threads"]).for_child()
    own = {name for name in given if name.startswith("LIGHTKEEPER_")}
    assert own == {"LIGHTKEEPER_HOME", "LIGHTKEEPER_SCORING_THREADS"}
