import threading

from playwright.sync_api import expect

from core.accounts.access import COMMAND_LINE
from core.scoring.learning.sensitivity import get_sensitivity
from core.service.job_runner import run_next_job
from tests.support.accounts import add_team, session_token
from tests.support.browser import COOKIE, running_site, stand_in_for_workers
from tests.support.forum import add, judge, post
from tests.support.learning import add_threads, borderline, give_labels
from tests.support.moderating import double_click


def visit(site, page, username, path):
    token = session_token(site.store, username)
    page.context.add_cookies([{"name": COOKIE, "value": token, "url": site.url}])
    page.goto(site.url + path)
    return page


def test_an_admin_trains_in_the_background_and_rolls_back(sqlite_store, models, new_page, tmp_path):
    add_team(sqlite_store)
    stand_in_for_workers(sqlite_store)
    labels = add_threads(sqlite_store, models, 100, follow_ups=5)
    give_labels(sqlite_store, dict(list(labels.items())[:10]))

    with running_site(sqlite_store, tmp_path) as site:
        page = visit(site, new_page(), "admin", "/training")
        double_click(page.get_by_role("button", name="Train now"))
        page.get_by_role("button", name="Cancel").click()
        double_click(page.get_by_role("button", name="Stop it"))
        expect(page.get_by_text("Cancelled", exact=True)).to_be_visible()
        double_click(page.get_by_role("button", name="Train now"))
        expect(page.get_by_text("Waiting for its turn")).to_be_visible()
        run_next_job(sqlite_store, threading.Event())
        expect(page.get_by_text("Made version 1")).to_be_visible()
        expect(page.get_by_text("It takes 20 messages labelled red or crisis")).to_be_visible()

        analyst = visit(site, new_page(), "analyst", "/model")
        expect(analyst.locator(".lk-figures")).to_contain_text("10 labelled by a person")
        expect(analyst.locator(".js-plotly-plot")).to_have_count(2)
        expect(analyst.locator(".st-key-version-0")).to_be_visible()
        expect(analyst.get_by_role("button", name="Roll back to this")).to_have_count(0)

        page.get_by_role("link", name="all versions").click()
        expect(page.locator(".st-key-version-1")).to_contain_text("In use")
        page.get_by_role("button", name="Roll back to this").click()
        double_click(page.get_by_role("dialog").get_by_role("button", name="Roll back"))
        expect(page.locator(".st-key-version-0")).to_contain_text("In use")


def test_an_admin_tries_the_sensitivities_and_is_asked_before_losing_a_crisis(
    sqlite_store, models, new_page, tmp_path
):
    add_team(sqlite_store)
    stand_in_for_workers(sqlite_store)
    plain, slight = add(sqlite_store, post("1"), post("2", 1, "A <b>quiet</b> farewell.")).values()
    judge(sqlite_store, {plain: "crisis", slight: borderline("standard")})
    give_labels(sqlite_store, {plain: "crisis", slight: "crisis"})

    with running_site(sqlite_store, tmp_path) as site:
        analyst = visit(site, new_page(), "analyst", "/model")
        expect(analyst.locator(".lk-miss")).to_contain_text("A person said")
        expect(analyst.get_by_text("farewell")).to_have_count(0)
        expect(analyst.get_by_role("button", name="Use Low")).to_have_count(0)

        page = visit(site, new_page(), "admin", "/model")
        low = page.locator(".st-key-sensitivity-low")
        expect(low).to_contain_text("1 of 2 crises found")
        expect(page.locator(".lk-miss")).to_contain_text("A <b>quiet</b> farewell.")
        page.get_by_role("button", name="Use Low").click()
        expect(page.get_by_role("dialog")).to_contain_text("Low loses 1 crisis.")
        assert get_sensitivity(sqlite_store, COMMAND_LINE) == "standard"
        double_click(page.get_by_role("button", name="Accept the risk"))
        expect(low).to_contain_text("In use")

        page.get_by_text("Your own file").click()
        content = b"body,verdict\nI had a lovely day planting lettuces with my family.,crisis\n"
        page.locator("input[type=file]").set_input_files(
            {"name": "own.csv", "mimeType": "text/csv", "buffer": content}
        )
        expect(page.get_by_text("label=COLUMN in “Columns”")).to_be_visible()
        page.get_by_text("How to read it").click()
        page.get_by_label("Columns").fill("label=verdict")
        page.keyboard.press("Enter")
        expect(low).to_contain_text("0 of 1 crises found", timeout=60_000)
        expect(page.locator(".lk-miss")).to_contain_text("lettuces")
