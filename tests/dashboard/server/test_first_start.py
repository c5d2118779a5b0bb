"""A second site: new, fictional, behind TLS at a configured address, and with single sign-on."""

from dataclasses import replace

import httpx
import pytest
from playwright.sync_api import expect

from core.accounts import links, people
from core.accounts.access import COMMAND_LINE, Role
from core.demo_marker import DemoMarker
from core.store import Store
from tests.support.accounts import PASSWORD
from tests.support.browser import free_port, running_site, settle
from tests.support.nginx import running_nginx
from tests.support.oidc import PROVIDERS_OWN_WARNINGS, running_provider

pytestmark = PROVIDERS_OWN_WARNINGS


@pytest.fixture(scope="module")
def url():
    return f"https://localhost:{free_port()}"


@pytest.fixture(scope="module")
def direct(home, tmp_path_factory, url):
    folder = tmp_path_factory.mktemp("proxied")
    with (
        Store.open(f"sqlite:///{folder}/lightkeeper.db") as store,
        running_provider(f"{url}/sign-in/oidc/callback") as provider,
    ):
        with store.write() as session:
            DemoMarker(fictional=True).save(session)
        environment = {
            "LIGHTKEEPER_PUBLIC_URL": url,
            "LIGHTKEEPER_OIDC_ISSUER": provider.issuer,
            "LIGHTKEEPER_OIDC_CLIENT_ID": provider.client_id,
            "LIGHTKEEPER_OIDC_CLIENT_SECRET": provider.client_secret,
        }
        with running_site(store, folder, **environment) as site:
            yield site


@pytest.fixture(scope="module")
def proxied(direct, url):
    with running_nginx(httpx.URL(url).port, httpx.URL(direct.url).port):
        yield replace(direct, url=url)


def test_the_first_link_makes_the_admin_and_the_demos_signs_in(proxied, new_page):
    page = new_page(ignore_https_errors=True)
    page.goto(proxied.url)
    expect(page.get_by_text("There is no admin yet")).to_be_visible()

    link = links.setup_link(proxied.store, proxied.url)
    page.goto(link)
    page.get_by_label("Your name").fill("Kit")
    page.get_by_label("Username").fill("kit")
    for again in ("a slip of the hand", PASSWORD):
        page.get_by_label("New password").fill(PASSWORD)
        page.get_by_label("The same again").fill(again)
        page.get_by_role("button", name="Save and sign in").click()
        if again != PASSWORD:
            expect(page.get_by_role("alert")).to_have_text("The two passwords differ.")
    settle(page)
    expect(page.get_by_role("form", name="Account")).to_contain_text("Kit")
    [cookie] = [cookie for cookie in page.context.cookies() if "session" in cookie["name"]]
    assert cookie["name"].startswith("__Host-") and cookie["secure"] and cookie["httpOnly"]

    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_text("demo of a fictional forum")).to_be_visible()
    page.goto(link)
    expect(page.get_by_text("This link has been used")).to_be_visible()

    page.goto(links.demo_link(proxied.store, proxied.url))
    expect(page.get_by_text("Fictional forum.")).to_be_visible()


def test_single_sign_on_leads_to_the_page_that_was_wanted(proxied):
    link = people.invite(proxied.store, COMMAND_LINE, "lee", "Lee", Role.ANALYST, proxied.url)

    def sign_on(**query):
        with proxied.client(verify=False, follow_redirects=True) as client:
            assert "single sign-on" in client.get("/sign-in").text
            at_provider = client.get("/sign-in/oidc", params=query).url
            return client.post(at_provider, data={"sub": "lee-at-the-provider"})

    assert sign_on().status_code == 401
    assert ">Lee<" in sign_on(token=httpx.URL(link).params["token"]).text
    reply = sign_on(next="/account?from=alert")
    assert (reply.status_code, reply.url) == (200, f"{proxied.url}/account?from=alert")


def test_signing_in_around_the_proxy_names_the_right_address(direct, url):
    headers = {"host": "192.0.2.7:8501", "origin": "http://192.0.2.7:8501"}
    with direct.client(headers=headers) as client:
        assert f"Sign in at {url}" in client.post("/sign-in").text
