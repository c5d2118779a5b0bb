import socket

import httpx
import psutil
import pytest

from core.accounts.access import COMMAND_LINE
from core.cases.alerts.channels import add_channel
from core.cases.watch_phrases import WatchPhrases
from core.errors import InvalidInputError
from core.service.address import ListenAddress
from core.settings import Environment
from tests.support.commands import first_link, free_port, is_running, started
from tests.support.forum import add, post
from tests.support.receiver import running_receiver
from tests.support.scoring import wait_until


def test_serve_outlives_its_workers_and_they_do_not_outlive_it(sqlite_store, models, tmp_path):
    for package in ("core", "db", "dashboard", "classifiers"):
        (tmp_path / f"{package}.py").write_text("raise SystemExit('a stray file was imported')")
    with sqlite_store.write() as session:
        WatchPhrases(crisis=("the blue door",)).save(session)
    port = free_port()
    with (
        running_receiver() as receiver,
        started(sqlite_store.url, "serve", "--port", port, cwd=tmp_path) as serve,
    ):
        add_channel(sqlite_store, COMMAND_LINE, "Team", receiver.url)
        assert httpx.get(first_link(serve)).status_code == 200
        assert httpx.get(f"http://127.0.0.1:{port}/healthz").json() == {"ok": True, "problems": []}

        supervisor = psutil.Process(serve.pid)
        [scorer] = [child for child in supervisor.children() if "scorer" in child.cmdline()]
        scorer.kill()
        add(sqlite_store, post("1", None, "I am going through the blue door."))
        assert receiver.arrival.wait(60)
        assert receiver.messages == [f"Crisis: a new case. http://127.0.0.1:{port}/queue?case=1"]

        children = supervisor.children()
        assert len(children) == 4
        serve.kill()
        wait_until(lambda: not any(map(is_running, children)))


def test_a_port_in_use_is_explained():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = ListenAddress("127.0.0.1", taken.getsockname()[1])
        with pytest.raises(InvalidInputError, match=r"in use.*--port"):
            address.check_free()


def test_links_use_an_address_that_can_be_reached(monkeypatch):
    assert ListenAddress("0.0.0.0", 80).public_url == "http://127.0.0.1:80"
    assert ListenAddress("::", 80).public_url == "http://[::1]:80"
    monkeypatch.setenv("LIGHTKEEPER_PUBLIC_URL", "https://Triage.example.org/")
    assert (
        ListenAddress("0.0.0.0", 80, Environment().public_url).public_url
        == "https://triage.example.org"
    )
