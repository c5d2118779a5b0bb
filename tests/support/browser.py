"""One dashboard and one Chromium for the whole run.

Tests share the site's store, so each works in a community or on accounts of its own.
"""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from core import clock
from core.service.health import SECOND_READER, STOPPED
from core.store import Store
from db.service.health import beat
from tests.support.accounts import add_team, session_token

PATIENCE_SECONDS = 20
COOKIE = "lightkeeper_session"
_LOOPBACK_ONLY = str(Path(__file__).with_name("loopback_only"))
_CHECKOUT = str(Path(__file__).parents[2])  # the code under test, whichever copy is installed
PHONE = {"width": 390, "height": 844}


@dataclass
class Site:
    url: str
    store: Store
    log: Path
    actors: SimpleNamespace | None = None

    def client(self, username=None, **options):
        """An HTTP client, signed in if a username is given."""
        cookies = {COOKIE: session_token(self.store, username)} if username else {}
        options.setdefault("timeout", PATIENCE_SECONDS)
        return httpx.Client(base_url=self.url, cookies=cookies, trust_env=False, **options)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def running_site(store, folder, **environment):
    """The dashboard's own process, without the workers. It may reach no other host."""
    port = free_port()
    site = Site(f"http://127.0.0.1:{port}", store, folder / "dashboard.log")
    with site.log.open("w") as log:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "dashboard", "--port", str(port)],
            env={
                **os.environ,
                "LIGHTKEEPER_DB": store.url,
                "PYTHONPATH": os.pathsep.join([_LOOPBACK_ONLY, _CHECKOUT]),
                **environment,
            },
            stdout=log,
            stderr=log,
        )
    try:
        _wait_until_up(site, process)
        yield site
    finally:
        process.kill()
        process.wait()
    assert "OUTSIDE REQUEST" not in site.log.read_text()


def _wait_until_up(site, process):
    deadline = time.monotonic() + 3 * PATIENCE_SECONDS
    with site.client() as client:
        while process.poll() is None and time.monotonic() < deadline:
            try:
                client.get("/sign-in")
                return
            except httpx.TransportError:
                time.sleep(0.1)
    pytest.fail(f"The dashboard did not start:\n{site.log.read_text()}")


def stand_in_for_workers(store):
    """Heartbeats that outlast the run, so that pages carry no health banner."""
    with store.write() as session:
        beat(session, dict.fromkeys([*STOPPED, SECOND_READER]), clock.now() + timedelta(days=1))


def settle(page):
    """Wait until the page's script has run and all that it drew has loaded."""
    page.locator(".lk-banners").wait_for(state="attached")
    page.locator("[data-testid=stApp][data-test-script-state=notRunning]").wait_for()
    expect(page.get_by_test_id("stSkeleton")).to_have_count(0)


@pytest.fixture(scope="session")
def site(home, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    with Store.open(f"sqlite:///{folder}/lightkeeper.db") as store:
        actors = add_team(store)
        stand_in_for_workers(store)
        with running_site(store, folder) as running:
            running.actors = actors
            yield running


@pytest.fixture(scope="session")
def browser():
    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    with sync_playwright() as playwright:
        # Without one on the PATH, Playwright uses its own build.
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield chromium
        chromium.close()


@pytest.fixture
def new_page(browser):
    """Opens a page with cookies of its own. The test fails if it asks another host for anything."""
    contexts, outside = [], []

    def watch(url):
        if urlsplit(url).hostname not in ("127.0.0.1", "localhost", None):
            outside.append(url)

    def note_blocked(message):
        if "Content Security Policy" in message.text and "://" in message.text:
            outside.append(message.text)

    def open_page(**options):
        context = browser.new_context(**{"viewport": {"width": 1440, "height": 900}, **options})
        contexts.append(context)
        context.set_default_timeout(PATIENCE_SECONDS * 1000)
        context.on("request", lambda request: watch(request.url))
        context.on("console", note_blocked)
        page = context.new_page()
        page.on("websocket", lambda websocket: watch(websocket.url))
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert outside == []


@pytest.fixture
def visit(site, new_page):
    """`visit("moderator", "/queue")` is that page, signed in and drawn.

    Options, such as `viewport`, `color_scheme` and `timezone_id`, go to the browser's context.
    """

    def open_signed_in(username, path="/", **options):
        page = new_page(**options)
        token = session_token(site.store, username)
        page.context.add_cookies([{"name": COOKIE, "value": token, "url": site.url}])
        page.goto(site.url + path)
        settle(page)
        return page

    return open_signed_in
