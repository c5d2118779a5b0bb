import csv
import re

from playwright.sync_api import expect

from core.threads.search_index import index_all
from dashboard.components.presses import PAUSE_SECONDS
from tests.support.browser import settle
from tests.support.moderating import button


def download_rows(page, shown):
    expect(page.get_by_role("status").filter(has_text="row")).to_contain_text(f"{shown} row")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV").click()
    return list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))


def test_search_save_tag_label_blind_and_export(forum, visit):
    forum.post("wren", "amber", "The <b>quince</b> tree fell, wren said.")
    forum.post("gull", "green", "Quince jam day.")
    forum.post("tern", "green", "Nothing of the kind.")
    index_all(forum.store)
    page = visit("researcher", "/browse")
    matches = page.locator(".lk-found")

    page.get_by_role("textbox", name="Search").fill("quince")
    page.keyboard.press("Enter")
    expect(matches.locator("mark")).to_have_text(["Quince", "quince"])
    expect(matches.last).to_contain_text("The <b>quince</b> tree fell, •••• said.")
    expect(page).to_have_url(re.compile(r"\?q=quince$"))
    button(page, "Saved filters").click()
    page.get_by_label("Save the filters on screen as").fill("Fruit")
    page.keyboard.press("Enter")
    expect(button(page, "Fruit")).to_be_visible()
    page.keyboard.press("Escape")

    page.get_by_role("link", name="Open in thread").last.click()
    page.get_by_role("combobox", name="Tags").fill("Loss")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Tags saved.")).to_be_visible()
    page.go_back()
    expect(matches).to_have_count(2)

    page.get_by_role("link", name="Draw a sample").click()
    page.get_by_role("textbox", name="Name").fill("Orchard")
    button(page, "Draw the sample").click()
    for done in range(2):
        expect(page.get_by_text(f"you have labelled {done} of 2")).to_be_visible()
        settle(page)
        expect(page.locator(".lk-badge")).to_have_count(0)
        page.wait_for_timeout(1000 * PAUSE_SECONDS + 100)
        page.keyboard.press("4")
    expect(page.get_by_role("row", name="and the model")).to_contain_text("50%")
    sample = page.url
    page.get_by_role("link", name="Browse").first.click()
    page.get_by_role("textbox", name="Search").fill("jam")
    page.keyboard.press("Enter")
    expect(matches).to_have_count(1)
    page.evaluate(
        "to => (history.pushState(null, '', to), dispatchEvent(new PopStateEvent('popstate')))",
        sample,
    )
    page.get_by_role("link", name="Download the labels").click()
    assert [row["sample"] for row in download_rows(page, 2)] == ["Orchard"] * 2

    page.goto(page.url.partition("/samples")[0] + "/export?q=quince&tag=loss")
    page.get_by_text("Pseudonyms and masked text").click()
    expect(page.get_by_role("rowheader", name="body")).to_be_attached()
    [row] = download_rows(page, 1)
    assert row["body"] == "The <b>quince</b> tree fell, •••• said."
