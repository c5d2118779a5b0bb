"""kill -9, then the same command again: nothing is lost and nothing doubled."""

import json

from sqlalchemy import func, select, update

from core import clock
from core.accounts.actors import COMMAND_LINE
from core.demo.forum import fictional_messages
from core.scoring.pending import score_pending
from core.sources.importing import import_files
from db.cases.tables import CaseRow
from db.forum.tables import MessageRow
from db.scoring.tables import ScoreRow, WorkRow
from tests.support.commands import started
from tests.support.exports import exported
from tests.support.forum import take_in
from tests.support.scoring import wait_until


def count(store, table):
    with store.read() as session:
        return session.scalar(select(func.count()).select_from(table))


def kill_midway(store, table, *command):
    with started(store.url, *command) as process:
        wait_until(lambda: count(store, table) or process.poll() is not None, pause=0.005)
        process.kill()


def test_an_import(store, tmp_path):
    total, path = 6000, tmp_path / "forum.jsonl"
    rows = (
        {"id": n, "thread_id": n % 900, "author": f"a{n % 70}", "body": "Hi"} for n in range(total)
    )
    path.write_text("\n".join(map(json.dumps, rows)))
    kill_midway(store, MessageRow, "import", path)
    before = count(store, MessageRow)
    assert 0 < before < total

    assert import_files(store, COMMAND_LINE, [path]).stored.new == total - before
    places = {(row["thread_id"], row["position"]): row["id"] for row in exported(store)}
    assert places == {(str(n % 900), str(n // 900)): str(n) for n in range(total)}
    assert count(store, WorkRow) == total


def test_scoring(store, new_store, models):
    messages, unharmed = fictional_messages()[-170:], new_store()
    for each in (store, unharmed):
        take_in(each, *messages, live=False)
    kill_midway(store, ScoreRow, "score")
    assert 0 < count(store, ScoreRow) < len(messages) - 5

    with store.write() as session:  # instead of waiting for the dead scorer's leases to end
        session.execute(update(WorkRow).values(leased_until=clock.now()))
    for each in (store, unharmed):
        score_pending(each, models)
    assert exported(store) == exported(unharmed)
    assert count(store, CaseRow) == count(unharmed, CaseRow) > 0
