import threading
import time
from datetime import timedelta

import pytest

from core import clock, jobs
from core.accounts.access import COMMAND_LINE
from core.errors import ConflictError, InvalidInputError, NotFoundError
from core.service.job_runner import run_next_job, run_taken_job
from db.tables.service import JobState
from tests.support.scoring import wait_until


def work(store, task):
    match task.parameters["do"]:
        case "refuse":
            raise InvalidInputError("There is too little data.")
        case "break":
            raise ValueError("a member's words")
        case "linger":
            for _ in range(1000):
                task.progress("Lingering", 0.5)
                time.sleep(0.01)
    return {"answer": 42}


@pytest.fixture(autouse=True)
def kind(monkeypatch):
    monkeypatch.setattr("core.service.job_runner.function_for", {"trial": work}.get)
    monkeypatch.setattr(jobs, "REPORT_SECONDS", 0.02)


def call(store, function, *arguments):
    with store.write() as session:
        return function(session, *arguments)


def ask(store, do, how=jobs.queue_job):
    return call(store, how, COMMAND_LINE, "trial", {"do": do})


def job(store, job_id):
    return call(store, jobs.get_job, "trial", job_id)


def test_jobs_are_taken_in_order_once_each_and_keep_their_results(store):
    first, second = ask(store, "answer"), ask(store, "refuse")
    assert ask(store, "answer") == first
    assert [call(store, jobs.take_next_job) for _ in range(3)] == [first, second, None]

    run_taken_job(store, first)
    done = job(store, first)
    assert (done.state, done.fraction, done.parameters) == (JobState.DONE, 1, {"do": "answer"})
    assert call(store, jobs.job_result, "trial", first) == {"answer": 42}
    assert ask(store, "answer") > second


def test_a_command_takes_over_a_waiting_job_but_not_a_running_one(sqlite_store):
    waiting = ask(sqlite_store, "answer")
    assert ask(sqlite_store, "answer", jobs.begin_job) == waiting
    with pytest.raises(ConflictError):
        ask(sqlite_store, "answer", jobs.begin_job)


@pytest.mark.parametrize(("do", "said"), [("refuse", "too little data"), ("break", "ValueError")])
def test_a_failure_is_kept_without_a_members_words(sqlite_store, do, said):
    job_id = ask(sqlite_store, do, jobs.begin_job)
    with pytest.raises((InvalidInputError, ValueError)):
        run_taken_job(sqlite_store, job_id)
    failed = job(sqlite_store, job_id)
    assert failed.state == JobState.FAILED
    assert said in failed.problem
    assert "member" not in failed.problem


def test_progress_shows_and_cancelling_stops_the_work(store):
    job_id = ask(store, "linger", jobs.begin_job)

    def cancel_halfway():
        wait_until(lambda: job(store, job_id).fraction == 0.5)
        call(store, jobs.cancel_job, COMMAND_LINE, "trial", job_id)

    threading.Thread(target=cancel_halfway).start()
    with pytest.raises(ConflictError):
        run_taken_job(store, job_id)
    assert (job(store, job_id).state, job(store, job_id).step) == (JobState.CANCELLED, "Lingering")


def test_a_job_whose_process_has_gone_shows_as_failed_and_can_be_asked_for_again(sqlite_store):
    lost = ask(sqlite_store, "answer", jobs.begin_job)
    with clock.stopped_at(clock.now() + jobs.SILENT_AFTER + timedelta(seconds=1)):
        assert job(sqlite_store, lost).problem == jobs.INTERRUPTED
        assert ask(sqlite_store, "answer") != lost


def test_one_kind_does_not_open_anothers_jobs(sqlite_store):
    with pytest.raises(NotFoundError):
        call(sqlite_store, jobs.job_result, "other", ask(sqlite_store, "answer"))


def test_the_worker_gives_a_job_a_process_of_its_own(sqlite_store):
    job_id = ask(sqlite_store, "answer")
    run_next_job(sqlite_store, threading.Event())
    assert "KeyError" in job(sqlite_store, job_id).problem  # only this process knows the kind


def test_stopping_the_server_ends_its_job(sqlite_store):
    job_id, stopping = ask(sqlite_store, "answer"), threading.Event()
    stopping.set()
    run_next_job(sqlite_store, stopping)
    assert job(sqlite_store, job_id).problem == jobs.INTERRUPTED
