import csv
import re
from datetime import UTC, datetime
from urllib.parse import urlencode, urljoin

import numpy as np
from playwright.sync_api import expect

from core.threads.search_index import index_all
from dashboard.components.presses import PAUSE_SECONDS
from db.tables.scoring import ReadingRow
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
    while page.url != sample:
        page.go_back()
    page.get_by_role("link", name="Download the labels").click()
    assert [row["sample"] for row in download_rows(page, 2)] == ["Orchard"] * 2

    page.goto(urljoin(sample, "/export?q=quince&tag=loss"))
    page.get_by_text("Pseudonyms and masked text").click()
    expect(page.get_by_role("rowheader", name="body")).to_be_attached()
    [row] = download_rows(page, 1)
    assert row["body"] == "The <b>quince</b> tree fell, •••• said."


def test_a_download_holds_what_was_on_screen(forum, visit):
    days = [datetime(2021, 5, day, tzinfo=UTC) for day in (1, 2, 3, 4)]
    ids = [forum.post("gull", "green", created_at=day) for day in days]
    with forum.store.write() as session:
        mean = np.float16([1, 0]).tobytes()
        reading = {"fingerprint": "test", "mean": mean, "deciding": mean, "cues": {}, "tone": 0}
        session.add_all(ReadingRow(message_id=id_, **reading) for id_ in ids)
    page = visit("researcher", f"/browse?{urlencode({'community': forum.community})}")
    expect(page.get_by_text("4 threads")).to_be_visible()

    def type_day(field, digits):
        page.locator(f".st-key-filter-{field}").get_by_role("spinbutton").first.click()
        page.keyboard.type(digits)

    type_day("since", "20210502")
    page.get_by_role("link", name="Download these").click()
    expect(page.get_by_text("3 rows.")).to_be_visible()
    type_day("until", "20210503")
    page.keyboard.press("Enter")
    assert [row["started_at"] for row in download_rows(page, 2)] == ["2021-05-02", "2021-05-03"]

    page.get_by_role("link", name="Browse").first.click()
    page.locator(".lk-thread-row").first.click()
    page.get_by_role("link", name="Similar messages").click()
    expect(page.locator(".lk-rows .lk-found")).to_have_count(1)
    page.get_by_role("link", name="Download these").click()
    assert [row["created_at"] for row in download_rows(page, 1)] == ["2021-05-02"]
