import threading

from playwright.sync_api import expect

from core.service.job_runner import run_next_job
from tests.support.accounts import add_team, session_token
from tests.support.browser import COOKIE, running_site, stand_in_for_workers
from tests.support.learning import add_threads, give_labels
from tests.support.moderating import double_click


def test_an_admin_trains_in_the_background_and_rolls_back(sqlite_store, models, new_page, tmp_path):
    add_team(sqlite_store)
    stand_in_for_workers(sqlite_store)
    labels = add_threads(sqlite_store, models, 100, follow_ups=5)
    give_labels(sqlite_store, dict(list(labels.items())[:10]))

    with running_site(sqlite_store, tmp_path) as site:

        def visit(username, path):
            page, token = new_page(), session_token(sqlite_store, username)
            page.context.add_cookies([{"name": COOKIE, "value": token, "url": site.url}])
            page.goto(site.url + path)
            return page

        page = visit("admin", "/training")
        double_click(page.get_by_role("button", name="Train now"))
        page.get_by_role("button", name="Cancel").click()
        double_click(page.get_by_role("button", name="Stop it"))
        expect(page.get_by_text("Cancelled", exact=True)).to_be_visible()
        double_click(page.get_by_role("button", name="Train now"))
        expect(page.get_by_text("Waiting for its turn")).to_be_visible()
        run_next_job(sqlite_store, threading.Event())
        expect(page.get_by_text("Made version 1")).to_be_visible()
        expect(page.get_by_text("It takes 20 messages labelled red or crisis")).to_be_visible()

        analyst = visit("analyst", "/model")
        expect(analyst.locator(".lk-figures")).to_contain_text("10 labelled by a person")
        expect(analyst.locator(".js-plotly-plot")).to_have_count(2)
        expect(analyst.locator(".st-key-version-0")).to_be_visible()
        expect(analyst.get_by_role("button", name="Roll back to this")).to_have_count(0)

        page.get_by_role("link", name="all versions").click()
        expect(page.locator(".st-key-version-1")).to_contain_text("In use")
        page.get_by_role("button", name="Roll back to this").click()
        double_click(page.get_by_role("dialog").get_by_role("button", name="Roll back"))
        expect(page.locator(".st-key-version-0")).to_contain_text("In use")
