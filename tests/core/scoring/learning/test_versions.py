from dataclasses import replace

import pytest
from sqlalchemy import select

from classifiers.behaviour import suite
from classifiers.learning import refit
from core.accounts.access import COMMAND_LINE
from core.jobs import INTERRUPTED, end_job, take_next_job
from core.scoring.learning.runs import cancel_training, get_training
from core.scoring.learning.versions import MOST_TRIES, list_versions, relearn_after_upgrade
from core.scoring.scorer import score_pending
from core.service.job_runner import run_taken_job
from db.tables.scoring import ScoreRow
from db.tables.service import JobState
from tests.support.learning import add_retired_version, add_threads, give_labels, reading_once


@pytest.fixture
def earlier(models):
    return replace(models, fingerprint="older", heads=replace(models.heads, fingerprint="older"))


def runs_after_a_look(store):
    relearn_after_upgrade(store)
    return [run.job for run in get_training(store, COMMAND_LINE).runs]


def take_job(store):
    with store.write() as session:
        return take_next_job(session)


def progress(store):
    return list_versions(store, COMMAND_LINE).relearning


def test_labels_are_learned_again_once_they_are_encoded(store, models, earlier, monkeypatch):
    monkeypatch.setattr(refit, "WRITTEN_SAMPLE", 20)
    monkeypatch.setattr(suite, "KINDS", {})
    give_labels(store, add_threads(store, earlier, 100))
    add_retired_version(store, "older")
    assert (runs_after_a_look(store), progress(store)) == ([], "waiting")

    score_pending(store, reading_once(models))
    assert (len(runs_after_a_look(store)), progress(store)) == (1, "running")
    report = run_taken_job(store, take_job(store))
    assert (report["version"], report["unscored_labels"]) == (2, 0)

    versions = list_versions(store, COMMAND_LINE)
    assert [(each.number, each.usable) for each in versions.all] == [
        (2, True),
        (1, False),
        (0, True),
    ]
    assert (versions.in_use.number, versions.retired) == (2, None)
    assert len(runs_after_a_look(store)) == 1
    score_pending(store, models)
    with store.read() as session:
        assert set(session.scalars(select(ScoreRow.model_version))) == {
            versions.in_use.model_version
        }


def test_a_version_that_was_not_in_use_starts_nothing(sqlite_store):
    add_retired_version(sqlite_store, "older", active=False)
    assert (runs_after_a_look(sqlite_store), progress(sqlite_store)) == ([], None)


def test_an_interrupted_run_is_tried_again_but_not_for_ever(sqlite_store):
    add_retired_version(sqlite_store, "older")
    for tries in range(1, MOST_TRIES + 1):
        assert len(runs_after_a_look(sqlite_store)) == tries
        end_job(sqlite_store, take_job(sqlite_store), JobState.FAILED, problem=INTERRUPTED)
    assert (len(runs_after_a_look(sqlite_store)), progress(sqlite_store)) == (MOST_TRIES, "stopped")


def test_a_cancelled_run_stays_cancelled(sqlite_store):
    add_retired_version(sqlite_store, "older")
    [job] = runs_after_a_look(sqlite_store)
    cancel_training(sqlite_store, COMMAND_LINE, job.id)
    assert (len(runs_after_a_look(sqlite_store)), progress(sqlite_store)) == (1, "stopped")
