"""A store of the second released format, met by the shipped models, whose encoder is another."""

import pytest
from sqlalchemy import delete, select, update

from core import clock
from core.accounts.access import COMMAND_LINE
from core.levels import is_graver
from core.scoring.learning.runs import get_training
from core.scoring.learning.versions import list_versions, relearn_after_upgrade
from core.scoring.rescoring import queue_outdated
from core.scoring.scorer import score_pending
from core.store import Store
from core.threads.search import similar_messages
from db.research import earlier_readings
from db.tables.cases import CaseRow, DecisionRow
from db.tables.scoring import HeadsRow, ReadingRow, ScoreRow, WorkRow
from db.threads.filters import Filters
from tests.support.exports import exported
from tests.support.forum import add, judge, post
from tests.support.kept_stores import unpack_postgres, unpack_sqlite
from tests.support.learning import add_retired_version, give_labels

EARLIER = "3d5d4702e748"


@pytest.fixture
def upgraded(backend, tmp_path, postgres):
    if backend == "sqlite":
        url = unpack_sqlite("0002", tmp_path)
    else:
        url = postgres.url(unpack_postgres("0002", postgres))
    with Store.open(url) as store:
        assert set(rows_of(store, ReadingRow.fingerprint)) == {(EARLIER,)}
        with store.write() as session:
            session.execute(delete(HeadsRow))  # a bare row, which no training made
        add_retired_version(store, EARLIER)
        yield store


def rows_of(store, *columns):
    with store.read() as session:
        return session.execute(select(*columns).order_by(columns[0])).all()


def runs_after_a_look(store):
    relearn_after_upgrade(store)
    return len(get_training(store, COMMAND_LINE).runs)


def test_scores_cases_labels_and_versions_survive(upgraded, models):
    store = upgraded
    assert models.fingerprint != EARLIER
    ids = add(store, post("decided", thread="decided"), post("plain", thread="plain"))
    judge(store, dict.fromkeys(ids.values(), "green"))
    give_labels(store, {ids["decided"]: "green"})
    shown = exported(store)
    cases = rows_of(store, CaseRow.id, CaseRow.state, CaseRow.level)
    labels = rows_of(store, DecisionRow.message_id, DecisionRow.label)

    list(queue_outdated(store, models.version))
    turns = {
        id_: turn for id_, *turn in rows_of(store, WorkRow.message_id, WorkRow.lane, WorkRow.rank)
    }
    last_case = max(turns[id_] for (id_,) in rows_of(store, CaseRow.message_id))
    assert last_case < turns[ids["decided"]] < turns[ids["plain"]]
    assert (exported(store), runs_after_a_look(store)) == (shown, 0)

    assert not score_pending(store, models).failed
    assert set(rows_of(store, ScoreRow.model_version)) == {(models.version,)}
    assert set(rows_of(store, ReadingRow.fingerprint)) == {(models.fingerprint,)}
    assert rows_of(store, DecisionRow.message_id, DecisionRow.label) == labels
    now = rows_of(store, CaseRow.id, CaseRow.state, CaseRow.level)[: len(cases)]
    for old, new in zip(cases, now, strict=True):
        assert (new.id, new.state) == (old.id, "open")
        assert not is_graver(old.level, new.level)

    versions = list_versions(store, COMMAND_LINE)
    assert (versions.in_use.number, versions.retired.usable) == (0, False)
    assert (rows_of(store, HeadsRow.blob), runs_after_a_look(store)) == ([(b"old",)], 1)


def test_two_encoders_vectors_are_never_mixed(store, models):
    ids = add(store, *(post(name, thread=name) for name in ("old", "new", "newer")))
    score_pending(store, models)
    with store.write() as session:
        old = update(ReadingRow).where(ReadingRow.message_id == ids["old"])
        session.execute(old.values(fingerprint=EARLIER))
        for_research = earlier_readings(
            session, list(ids.values()), clock.now(), models.fingerprint
        )
    assert {row[0] for row in for_research} == {ids["new"], ids["newer"]}
    for name, others in (("old", []), ("new", [ids["newer"]])):
        alike = similar_messages(store, COMMAND_LINE, ids[name], Filters()).rows
        assert [row.id for row in alike] == others
