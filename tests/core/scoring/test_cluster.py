import pickle
import signal
import socket
import sys
from functools import partial

import dask.config
import pytest
from sqlalchemy import select

from core.accounts.access import COMMAND_LINE
from core.errors import InvalidInputError, UnavailableError
from core.reporting.export.exporting import export_table
from core.reporting.export.request import ExportRequest
from core.scoring import cluster as scoring_cluster
from core.scoring.cluster import Cluster, ClusterPool, is_protected
from core.scoring.scorer import score_pending
from db.tables.scoring import WorkRow
from tests.support.cluster import DaskCluster
from tests.support.commands import started
from tests.support.exports import column
from tests.support.forum import add, post
from tests.support.scoring import tapped, wait_until

BODIES = ("Quokka, I cannot go on.", "Quokka! What happened?", "A quokka cheered me up.")
TAP = """
import itertools, os, signal
from classifiers.models import Models
count = itertools.count()
def tapped(self, text):
    body = text.body
    if "Poison" in body:
        raise ValueError(body)
    if next(count) == {dies_at}:
        os.kill(os.getpid(), signal.SIGKILL)
    return self.reader.read(text)
Models.read = tapped
"""
OTHER_MODELS = "from classifiers.encoder import weights; weights.READING_REVISION = 0"


def archive(count):
    return [
        post(str(n), n, f"{BODIES[n % 3]} {n}", f"t{n // 7}", author=f"writer {n % 4}")
        for n in range(count)
    ]


def refuse_poison(body):
    if "Poison" in body:
        raise ValueError(body)


def waiting(store):
    with store.read() as session:
        return session.execute(select(WorkRow.leased_by, WorkRow.attempts)).all()


@pytest.fixture
def cluster(tmp_path):
    with DaskCluster(tmp_path) as cluster, pytest.MonkeyPatch.context() as patch:
        for name, value in cluster.environment.items():
            patch.setenv(name, value)
        cluster.start_scheduler()
        dask.config.refresh()
        yield cluster
    dask.config.refresh()


def test_a_cluster_that_loses_a_worker_ends_as_one_machine_would(cluster, new_store, models):
    doomed = cluster.start_worker(TAP.format(dies_at=30))
    cluster.start_worker(TAP.format(dies_at=None))
    alone, spread = new_store(), new_store("postgres")
    for store in (alone, spread):
        add(store, *archive(300), post("bad", 0, "Poison quokka", "u"), live=False)
    score_pending(alone, tapped(models, refuse_poison))
    cluster.wait_for_workers()

    with started(spread.url, "score", "--scheduler", cluster.address) as command:
        output = command.communicate(timeout=120)[0]
    assert "Scored 300 messages" in output
    assert "A model failed on 1 " in output  # so a worker read it, since the command has no tap
    assert doomed.poll() == -signal.SIGKILL
    exports = [
        b"".join(export_table(store, COMMAND_LINE, ExportRequest(identified=True)))
        for store in (alone, spread)
    ]
    assert exports[0] == exports[1]
    assert "Remove worker" in cluster.logs()
    assert "quokka" not in (output + cluster.logs()).lower()


def test_a_cluster_that_cannot_do_the_work_says_why_and_loses_nothing(
    cluster, sqlite_store, models, monkeypatch, caplog
):
    def score(on_progress=lambda *_: None):
        return score_pending(sqlite_store, models, on_progress, partial(ClusterPool, cluster=to))

    add(sqlite_store, *archive(300), live=False)
    add(sqlite_store, post("live", None, thread="live"))
    with Cluster(cluster.address) as to:
        with monkeypatch.context() as impatient:
            impatient.setattr(scoring_cluster, "PATIENCE_SECONDS", 1)
            with pytest.raises(UnavailableError, match="has no workers"):
                score()
            cluster.start_worker(OTHER_MODELS)
            cluster.wait_for_workers()
            wait_until(lambda: "is refused" in caplog.text)
            with pytest.raises(UnavailableError, match=f"fingerprint .*, not {models.fingerprint}"):
                score()
        assert waiting(sqlite_store) == [(None, 0)] * 300
        assert column(sqlite_store, "model_version")["live"]  # it needed no worker

        sent, submit = [], to.client.submit
        monkeypatch.setattr(
            to.client, "submit", lambda *a, **k: sent.append((a, k)) or submit(*a, **k)
        )
        cluster.start_worker()
        wait_until(lambda: to.workers)
        with pytest.raises(UnavailableError, match="scheduler"):
            score(lambda done, _: done and cluster.scheduler.kill())
    assert {worker for _, options in sent for worker in options["workers"]} == set(to.workers)
    assert b"quokka" not in pickle.dumps(sent).lower()
    assert to.seal.key not in pickle.dumps(sent)
    left = waiting(sqlite_store)
    assert 0 < len(left) < 300
    assert {holder for holder, _ in left} == {None}
    assert score_pending(sqlite_store, models).scored == len(left)


def test_an_address_without_a_scheduler_is_explained(monkeypatch):
    monkeypatch.setattr(scoring_cluster, "CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        port = deaf.getsockname()[1]
        with pytest.raises(UnavailableError, match="No Dask scheduler answers"):
            Cluster(f"tcp://127.0.0.1:{port}")
        for address in (f"http://127.0.0.1:{port}", f"tls://127.0.0.1:{port}"):
            with pytest.raises(InvalidInputError, match="tls://HOST:PORT with certificates"):
                Cluster(address)


def test_only_tls_and_this_machine_count_as_protected():
    safe = ("tls://scheduler:1", "tcp://127.0.0.1:1", "localhost:1", "tcp://[::1]:1")
    assert all(map(is_protected, safe))
    assert not any(
        map(is_protected, ("tcp://scheduler:1", "192.0.2.1:1", "localhost.x:1", "", "["))
    )


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.delitem(sys.modules, scoring_cluster.__name__)
    with pytest.raises(UnavailableError, match=r"install '\.\[cluster\]'"):
        __import__(scoring_cluster.__name__)
