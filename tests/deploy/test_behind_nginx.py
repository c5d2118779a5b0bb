"""`serve` behind a real nginx with docs/deploy/nginx.conf, used as a team would use it."""

import json
import os
from types import SimpleNamespace

import httpx
import psutil
import pytest
from playwright.sync_api import expect

from core.accounts.access import COMMAND_LINE
from core.accounts.sessions import PER_USERNAME_AND_ADDRESS
from core.cases.alerts.channels import add_channel
from core.service.processes import GRACE_SECONDS
from core.sources import limits
from core.sources.live.tokens import create_token
from core.store import Store
from tests.support.accounts import PASSWORD, join, token_in
from tests.support.browser import COOKIE, PATIENCE_SECONDS, settle
from tests.support.commands import first_link, free_port, is_running, started
from tests.support.moderating import open_case, press
from tests.support.nginx import running_nginx
from tests.support.receiver import running_receiver
from tests.support.scoring import wait_until

WORD = "sandpiper"  # stands for all that a member writes, or that someone searches for
CRISIS = f"I am going to kill myself tonight. I have written my note. Goodbye, {WORD}."


@pytest.fixture(scope="module")
def site(models, tmp_path_factory):
    port, inner_port = free_port(), free_port()
    url = f"https://localhost:{port}"
    with (
        Store.open(f"sqlite:///{tmp_path_factory.mktemp('nginx')}/lightkeeper.db") as store,
        started(store.url, "serve", "--port", inner_port, LIGHTKEEPER_PUBLIC_URL=url) as serve,
        running_nginx(port, inner_port) as nginx,
    ):
        link = first_link(serve)
        token = create_token(store, COMMAND_LINE, "live")
        yield SimpleNamespace(url=url, store=store, link=link, token=token, nginx=nginx)

        children = psutil.Process(serve.pid).children(recursive=True)
        serve.terminate()  # as systemd and Docker stop it
        assert serve.wait(GRACE_SECONDS) == 0
        assert not any(map(is_running, children))
        assert "Traceback" not in (log := serve.stdout.read()) and WORD not in log


@pytest.fixture(autouse=True)
def nginx_keeps_nothing(site):
    yield
    with client(site.url) as visitor:
        visitor.get("/sign-in", params={"q": WORD}, headers={"Referer": site.link})
    wait_until(lambda: "GET /sign-in" in site.nginx.logs())
    logs = site.nginx.logs()
    assert [kept for kept in (WORD, site.token, token_in(site.link)) if kept in logs] == []
    assert site.nginx.temporary_files() == []


def client(url, address="127.0.0.1", **options):
    transport = httpx.HTTPTransport(verify=False, local_address=address)
    return httpx.Client(base_url=url, transport=transport, timeout=PATIENCE_SECONDS, **options)


def send(site, content, token=None):
    with client(site.url, headers={"Authorization": f"Bearer {token or site.token}"}) as forum:
        return forum.post("/api/messages", content=content)


def test_from_the_first_link_to_a_decision_an_export_and_an_upload(site, new_page, tmp_path):
    page = new_page(ignore_https_errors=True)
    page.goto(site.link)
    page.get_by_label("Your name").fill("Kit")
    page.get_by_label("Username").fill("kit")
    page.get_by_label("New password").fill(PASSWORD)
    page.get_by_label("The same again").fill(PASSWORD)
    page.get_by_role("button", name="Save and sign in").click()
    settle(page)
    [cookie] = [cookie for cookie in page.context.cookies() if COOKIE in cookie["name"]]
    assert cookie["secure"] and cookie["httpOnly"]

    with running_receiver() as receiver:
        add_channel(site.store, COMMAND_LINE, "Team", receiver.url)
        # Longer than nginx would hold in memory.
        message = {"id": "1", "author": "plover", "body": CRISIS, "ignored": WORD * 20_000}
        assert send(site, json.dumps(message)).status_code == 200
        assert receiver.arrival.wait(3 * PATIENCE_SECONDS)
    assert receiver.messages == [f"Crisis: a new case. {site.url}/queue?case=1"]
    expect(open_case(page)).to_contain_text(WORD)
    press(page, "5")
    expect(page.get_by_role("button", name="Undo")).to_be_visible()

    page.goto(f"{site.url}/export")
    page.get_by_text("Identified", exact=True).click()
    link = page.locator("a[href*='identified=yes']", has_text="Download CSV")
    with page.expect_download() as download:
        link.click()
    assert CRISIS in download.value.path().read_text()

    largest = tmp_path / "largest.csv"
    largest.write_text("id,body\n" + "".join(f"{n},{WORD}\n" for n in range(100_000)))
    os.truncate(largest, 200_000_000)
    page.goto(f"{site.url}/upload")
    page.locator("input[type=file]").set_input_files(largest)
    expect(page.get_by_text("found in the first rows")).to_be_visible()


def test_guesses_count_against_the_address_that_made_them(site):
    join(site.store, "lee")

    def sign_in(address, password, claimed):
        with client(site.url, address, headers={"X-Forwarded-For": claimed}) as visitor:
            return visitor.post("/sign-in", data={"username": "lee", "password": password})

    for guess in range(PER_USERNAME_AND_ADDRESS):
        assert sign_in("127.0.0.2", "a guess", f"192.0.2.{guess}").status_code == 401
    assert sign_in("127.0.0.2", PASSWORD, "192.0.2.99").status_code == 429
    assert "; Secure" in sign_in("127.0.0.1", PASSWORD, "127.0.0.2").headers["set-cookie"]


def test_a_monitor_a_long_address_and_plain_http_are_answered(site):
    with client(site.url, headers={"Accept": "text/html"}) as visitor:
        assert visitor.get("/healthz").json() == {"ok": True, "problems": []}
        long_search = visitor.get("/browse", params={"q": f"{WORD}é" * 400})
        assert long_search.headers["location"].startswith("/sign-in?next=")
        plain = visitor.get(site.link.replace(site.url, site.nginx.plain_url))
        assert plain.headers["location"].startswith("https://localhost/welcome?token=")


def test_a_sender_is_told_why_it_is_refused(site):
    assert send(site, b" " * limits.REQUEST_BYTES, token="mistyped").status_code == 401
    assert send(site, b" " * (limits.REQUEST_BYTES + 1)).status_code == 413


def test_a_link_opened_while_serve_is_down_is_not_logged(site):
    port = free_port()
    with running_nginx(port, free_port()) as nginx, client(f"https://localhost:{port}") as visitor:
        assert visitor.get(site.link.removeprefix(site.url)).status_code == 502
        wait_until(lambda: "GET /welcome" in nginx.logs())
        assert token_in(site.link) not in nginx.logs()
