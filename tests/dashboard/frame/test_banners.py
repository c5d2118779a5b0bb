from datetime import timedelta

from playwright.sync_api import expect

from core import clock
from core.cases.alerts.channels import list_channels
from core.service.health import STOPPED
from db.service.health import beat
from tests.support.accounts import join
from tests.support.browser import settle, stand_in_for_workers
from tests.support.moderating import look
from tests.support.receiver import running_receiver


def test_a_stopped_scorer_shows_by_itself_on_an_open_page_and_on_healthz(site, visit):
    join(site.store, "leaving-soon", expires_at=clock.now() + timedelta(minutes=10))
    page = visit("leaving-soon", "/account")
    expect(page.get_by_text("Your sign-in ends in 9 min")).to_be_visible()
    expect(page.get_by_text(STOPPED["scorer"])).to_have_count(0)
    try:
        with site.store.write() as session:
            beat(session, {"scorer": None}, clock.now() - timedelta(minutes=1))
        with site.client() as anyone:
            reply = anyone.get("/healthz")
        assert (reply.status_code, STOPPED["scorer"] in reply.json()["problems"]) == (503, True)
        expect(page.get_by_text(STOPPED["scorer"])).to_be_visible()
    finally:
        stand_in_for_workers(site.store)


def test_a_page_says_so_when_its_server_falls_silent(visit):
    page, line = visit("moderator", "/account"), {"up": True}

    def relay(browser):
        browser.connect_to_server().on_message(lambda data: line["up"] and browser.send(data))

    page.route_web_socket("**/_stcore/stream", relay)
    page.clock.install()
    page.reload()
    settle(page)
    warning = page.get_by_text("This page has stopped updating.")
    line["up"] = False
    page.clock.run_for(20_000)
    expect(warning).to_be_hidden()
    page.clock.run_for(12_000)
    expect(warning).to_be_visible()
    line["up"] = True
    page.clock.run_for(5_000)
    expect(warning).to_be_hidden()


def test_the_reminder_stays_until_a_channel_passes_its_test(site, visit):
    page = visit("admin", "/account")
    reminder = page.get_by_text("No alert channel has been tested.")
    page.get_by_role("link", name="Set up alerts").click()
    with running_receiver() as receiver:
        page.get_by_role("button", name="Add a channel").click()
        page.get_by_label("Name").fill("Night team")
        page.get_by_label("URL", exact=True).fill(receiver.url)
        page.get_by_role("button", name="Add", exact=True).click()

        receiver.status = 403
        page.get_by_role("button", name="Send a test").click()
        expect(page.get_by_role("alert")).to_contain_text("403")
        expect(reminder).to_be_visible()

        receiver.status = 200
        look(page)
        page.get_by_role("button", name="Send a test").click()
        expect(page.get_by_text("The service took the test.")).to_be_visible()
        expect(reminder).to_have_count(0)
    assert receiver.messages[0].endswith(f"{site.url}/queue")
    assert "s3cret" not in page.content() + site.log.read_text()

    page.get_by_role("button", name="Remove").click()
    page.get_by_role("button", name="Remove it").click()
    expect(reminder).to_be_visible()
    assert list_channels(site.store, site.actors.admin) == []
