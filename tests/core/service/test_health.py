import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from pydantic import SecretStr

from core import clock
from core.accounts.access import COMMAND_LINE
from core.cases.alerts.channels import add_channel
from core.scoring.scorer import score_pending
from core.service.health import LAGGING, MODELS_FAILING, STOPPED, health
from core.service.heartbeats import Heartbeats
from core.service.watchdog import Watchdog
from core.settings import Environment
from core.store import Store
from db.engine import open_engine
from db.service.health import beat
from tests.support.forum import add, judge, post
from tests.support.receiver import running_receiver
from tests.support.scoring import wait_until

ANSWERING = SimpleNamespace(answers=lambda: True)


def beating(store, *parts, minutes_ago=0):
    with store.write() as session:
        beat(session, dict.fromkeys(parts or STOPPED), clock.now() - timedelta(minutes=minutes_ago))


def test_a_worker_that_is_silent_or_never_started_shows(store):
    assert health(store).problems == list(STOPPED.values())
    beating(store)
    assert health(store).ok
    beating(store, "scorer", minutes_ago=1)
    assert health(store).problems == [STOPPED["scorer"]]


def test_a_live_message_that_waits_shows_and_an_archive_does_not(store):
    beating(store)
    with clock.stopped_at(clock.now() - timedelta(minutes=2)):
        add(store, post("filed", None), live=False)
        assert health(store).ok
        ids = add(store, post("live", None, thread="u"))
    assert health(store).problems == [LAGGING]
    judge(store, {ids["live"]: "green"})
    assert health(store).ok


def test_models_that_keep_failing_alert_until_they_work_again(store, models, monkeypatch):
    def score(*names):
        add(store, *(post(name, None, "A quiet day.", thread=name) for name in names))
        score_pending(store, models, lambda *_: None)
        beating(store)
        return health(store).problems

    with monkeypatch.context() as patch, running_receiver() as receiver:
        add_channel(store, COMMAND_LINE, "Team", receiver.url)
        patch.setattr(type(models), "read", Mock(side_effect=RuntimeError))
        assert (score("a", "b"), score("c")) == ([], [MODELS_FAILING])
        watchdog = Watchdog(store, {}, ANSWERING)
        watchdog.check()
        watchdog.check()
        assert receiver.arrival.wait(10)
        wait_until(lambda: all(thread.name != "alert" for thread in threading.enumerate()))
    assert receiver.messages[0].startswith("The models keep failing")
    assert (score("d"), score("e", "f")) == ([MODELS_FAILING], [])


def test_a_store_that_is_down_shows(tmp_path):
    store = Store(open_engine(f"postgresql://me@/gone?host={tmp_path}"), Environment())
    assert health(store).problems == ["The store cannot be reached."]


def test_a_worker_that_hangs_stops_beating(sqlite_store):
    heartbeats = Heartbeats(sqlite_store)
    for part in STOPPED:
        heartbeats.expect(part, within=-1 if part == "sources" else 60)
    heartbeats.beat()
    assert health(sqlite_store).problems == [STOPPED["sources"]]


def test_a_worker_that_keeps_failing_shows_until_it_recovers(sqlite_store, monkeypatch, caplog):
    monkeypatch.setattr("core.service.heartbeats.RETRY_SECONDS", 0)
    beating(sqlite_store)
    heartbeats, seen = Heartbeats(sqlite_store), []
    words = "a member's words"

    def work():
        heartbeats.beat()
        seen.append(health(sqlite_store).ok)
        if len(seen) <= 3:
            raise ValueError(words)
        if len(seen) == 5:
            heartbeats.stopping.set()

    heartbeats.repeat("jobs", work, every=0, limit=60)
    assert seen == [True, True, True, False, True]
    assert words not in caplog.text


def test_the_watchdog_alerts_by_itself_and_restarts_what_hangs(sqlite_store):
    children = {name: Mock(age=600, keeps_ending=False) for name in ("relay", "scorer")}
    watchdog = Watchdog(sqlite_store, children, ANSWERING)
    beating(sqlite_store)
    beating(sqlite_store, "alerts", minutes_ago=1)
    with running_receiver() as receiver:
        add_channel(sqlite_store, COMMAND_LINE, "Team", receiver.url)
        watchdog.check()
        assert not children["relay"].kill.called
        watchdog.check()
        assert receiver.arrival.wait(10)
        wait_until(lambda: all(thread.name != "alert" for thread in threading.enumerate()))
    assert "has stopped (alerts)" in receiver.messages[0]
    assert (children["relay"].kill.called, children["scorer"].kill.called) == (True, False)


@pytest.fixture
def pings(sqlite_store):
    paths = []

    class Monitor(BaseHTTPRequestHandler):
        def do_GET(self):
            paths.append(self.path)
            self.send_error(500)

    with HTTPServer(("127.0.0.1", 0), Monitor) as server:
        url = f"http://127.0.0.1:{server.server_port}/s3cret"
        sqlite_store.environment = sqlite_store.environment.changed(heartbeat_url=SecretStr(url))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield paths
        server.shutdown()


def test_the_heartbeat_url_is_called_only_while_all_is_well(sqlite_store, pings, caplog):
    watchdog = Watchdog(sqlite_store, {}, ANSWERING)
    watchdog.check()
    assert pings == []
    beating(sqlite_store)
    watchdog.check()
    watchdog.check()
    assert pings == ["/s3cret"]
    assert "heartbeat URL failed" in caplog.text
    assert "s3cret" not in caplog.text
