"""A fault in the middle of a command, then the same command again: nothing is lost or doubled."""

import re
import shutil
from pathlib import Path

import pytest
from sqlalchemy import text

from core.scoring.scorer import score_pending
from core.store import Store
from db.tables.cases import Level
from db.tables.forum import MessageRow
from db.tables.scoring import ScoreRow
from tests.support.commands import free_port
from tests.support.faults.forum import count, end_leases, messages, outcome, write_forum
from tests.support.faults.processes import (
    command,
    forked,
    pause_in_export,
    pause_in_second_write,
    run,
    setting,
)
from tests.support.forum import take_in

ENDING_A_READ = ["kill on sqlite", "postgres down", "full disk", "file limit"]
ENDING_A_WRITE = [*ENDING_A_READ, "kill on postgres", "locked"]


@pytest.fixture(scope="module")
def forum_file(tmp_path_factory):
    return write_forum(tmp_path_factory.mktemp("forum") / "forum.jsonl")


@pytest.fixture(scope="module")
def undisturbed(forum_file, sqlite_template, tmp_path_factory, models):
    """What comes of the forum when nothing goes wrong, by how it arrives."""
    outcomes = {}
    for way in ("imported", "live"):
        path = shutil.copy(sqlite_template, tmp_path_factory.mktemp(way))
        with Store.open(f"sqlite:///{path}") as store:
            if way == "live":
                take_in(store, *messages())
            else:
                assert run(store.url, command("import", forum_file))[0] == 0
            score_pending(store, models)
            outcomes[way] = outcome(store)
    assert outcomes["live"].alerts.count(("open", Level.CRISIS)) == 7
    return outcomes


def interrupt(fault, moment, *arguments):
    impatient = setting("db.engine.LOCK_TIMEOUT_SECONDS", 0.1)
    with forked(fault.store.url, impatient, moment, command(*arguments)) as running:
        running.await_pause()
        fault.strike(running.pid)
        assert running.finish() == fault.status, running.output
    assert re.search(fault.words, running.output)
    assert len(running.output.splitlines()) <= 1
    fault.mend()
    return running.output


@pytest.mark.parametrize("fault", ENDING_A_WRITE, indirect=True)
def test_an_import(fault, forum_file, undisturbed, models):
    store, expected = fault.store, undisturbed["imported"]
    moment = pause_in_second_write("messages", fault.between_writes)
    said = interrupt(fault, moment, "import", forum_file)
    assert not said or "the same command brings in the rest" in said
    assert 0 < count(store, MessageRow) < len(expected.export)

    assert run(store.url, command("import", forum_file))[0] == 0
    score_pending(store, models)
    found = outcome(store)
    assert (found.export, found.cases) == (expected.export, expected.cases)
    assert found.alerts == 2 * expected.alerts  # each run's summary, of the cases that it brought


@pytest.mark.parametrize("fault", ENDING_A_WRITE, indirect=True)
def test_scoring(fault, undisturbed):
    store = fault.store
    take_in(store, *messages())
    interrupt(fault, pause_in_second_write("scores", fault.between_writes), "score")
    assert 0 < count(store, ScoreRow) < len(messages())

    end_leases(store)
    assert run(store.url, command("score"))[0] == 0
    assert outcome(store) == undisturbed["live"]


@pytest.mark.parametrize("fault", ENDING_A_READ, indirect=True)
def test_an_export(fault):
    take_in(fault.store, *messages())
    path = fault.folder / "out" / "messages.csv"
    path.parent.mkdir()
    export = ("export", "messages", "--identified", "-o", path)
    assert run(fault.store.url, command(*export))[0] == 0
    whole, files = path.read_bytes(), set(path.parent.iterdir())
    path.write_text("Last week's export")

    interrupt(fault, pause_in_export, *export)
    assert path.read_text() == "Last week's export"

    assert run(fault.store.url, command(*export))[0] == 0
    assert (path.read_bytes(), set(path.parent.iterdir())) == (whole, files)


@pytest.mark.parametrize("fault", ["postgres down", "full disk"], indirect=True)
def test_a_fault_from_before_the_start(fault, forum_file):
    fault.store.close()
    fault.strike()
    for arguments in (["import", forum_file], ["score"], ["serve", "--port", free_port()]):
        status, said = run(fault.store.url, command(*arguments))
        assert (status, bool(re.match(f"Error: .*{fault.words}", said))) == (1, True), said


def test_a_damaged_store_names_the_remedy(sqlite_store):
    take_in(sqlite_store, *messages())
    with sqlite_store.read() as session:
        page = session.scalar(text("SELECT rootpage FROM sqlite_schema WHERE name = 'texts'"))
        size = session.scalar(text("PRAGMA page_size"))
    sqlite_store.close()
    with Path(sqlite_store.engine.url.database).open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)
    status, said = run(sqlite_store.url, command("score"))
    assert (status, bool(re.match("Error: The store is damaged.*backup", said))) == (1, True), said
