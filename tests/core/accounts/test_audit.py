import pytest
from sqlalchemy import text
from sqlalchemy.exc import DBAPIError

from core.accounts.access import COMMAND_LINE
from core.accounts.audit import case_trail, list_topics, read_trail, record


@pytest.fixture
def trail(store, actors):
    with store.write() as session:
        record(session, None, "case.open", case_id=1, level="red")
        record(session, actors.moderator, "case.claim", case_id=1)
        record(session, actors.moderator, "case.claim", case_id=2)
        record(session, COMMAND_LINE, "export.messages", identified=True, until=None)
    return read_trail(store, actors.admin)


def test_the_database_refuses_to_rewrite_history(store, actors, trail, backend):
    own = {
        "sqlite": "INSERT OR REPLACE INTO audit SELECT * FROM audit",
        "postgres": "TRUNCATE audit",
    }
    for statement in ("UPDATE audit SET action = 'x'", "DELETE FROM audit", own[backend]):
        with pytest.raises(DBAPIError, match="append-only"), store.engine.begin() as connection:
            connection.execute(text(statement))
    assert read_trail(store, actors.admin) == trail


def test_an_entry_goes_with_its_failed_change(store, actors):
    with pytest.raises(ZeroDivisionError), store.write() as session:
        record(session, actors.admin, "case.claim")
        session.flush()
        raise ZeroDivisionError
    assert read_trail(store, actors.admin) == []


def test_a_case_has_its_own_trail_in_order(store, actors, trail):
    entries = case_trail(store, actors.moderator, 1)
    assert [(entry.actor_name, entry.action, entry.details) for entry in entries] == [
        ("Lightkeeper", "case.open", {"level": "red"}),
        ("Mo", "case.claim", {}),
    ]


def test_the_whole_trail_is_filtered_and_paged(store, actors, trail):
    admin = actors.admin
    assert (trail[0].actor_name, trail[0].details) == ("command line", {"identified": True})
    assert list_topics(store, admin) == ["case", "export"]
    assert read_trail(store, admin, topic="case", limit=2) == trail[1:3]
    assert read_trail(store, admin, actor_id=actors.moderator.id, before=trail[1].id) == [trail[2]]
