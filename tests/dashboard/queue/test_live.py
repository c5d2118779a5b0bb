"""The whole product at once: `serve`, the shipped models, a browser and an alert receiver."""

from datetime import timedelta

from playwright.sync_api import expect

from core import clock
from core.cases.alerts.channels import add_channel
from core.message import Message
from core.threads.reading import describe_store
from tests.support.browser import PATIENCE_SECONDS
from tests.support.forum import take_in
from tests.support.moderating import open_case, open_queue, running_serve, send_live
from tests.support.receiver import running_receiver
from tests.support.scoring import wait_until

ARCHIVE = 3000
CALM = "We walked along the river and had soup afterwards, which was lovely. " * 30
CRISIS = "I am going to kill myself tonight. I have written my note. Goodbye, everyone."


def test_a_crisis_overtakes_an_archive_to_the_screen_and_the_alert(sqlite_store, models, new_page):
    store, page = sqlite_store, new_page()
    with running_receiver() as receiver, running_serve(store) as site:
        add_channel(store, site.actors.admin, "Hook", receiver.url)
        open_queue(page, site)
        expect(page.get_by_text("No messages yet")).to_be_visible()

        def pending():
            return describe_store(store, site.actors.admin).pending

        then = clock.now() - timedelta(days=400)
        old = [Message(id=str(n), created_at=then, body=f"{n}. {CALM}") for n in range(ARCHIVE)]
        for start in range(0, ARCHIVE, 500):
            take_in(store, *old[start : start + 500], live=False)
        expect(page.get_by_text("already old when imported")).to_be_visible()
        wait_until(lambda: pending() < ARCHIVE)

        send_live(site, id="new", author="plover", body=CRISIS)

        expect(open_case(page).locator(".lk-badge").first).to_contain_text("Crisis")
        expect(open_case(page)).to_contain_text("plover")
        assert receiver.arrival.wait(PATIENCE_SECONDS)
        assert pending() > 0
        assert receiver.messages == [f"Crisis: a new case. {page.url}"]
