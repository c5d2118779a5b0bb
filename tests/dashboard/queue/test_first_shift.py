import csv
from pathlib import Path

from playwright.sync_api import expect

from core.accounts.credentials import hash_new_password
from db.accounts import account_named
from tests.support.accounts import PASSWORD
from tests.support.moderating import button, expect_open, look, open_case


def test_sign_in_correct_the_top_crisis_and_download_the_csv(site, forum, new_page):
    forum.post("wren", "red")
    body = "A long day. I have decided that tonight is the end. Thanks, all."
    why = {"highlights": (("body", 12, 51),), "reasons": ("goodbye",)}
    crisis = forum.post("plover", "crisis", body, score=why)
    with site.store.write() as session:
        account_named(session, "moderator").password_hash = hash_new_password(PASSWORD, "moderator")

    page = new_page()
    page.goto(site.url)
    page.get_by_label("Username").fill("moderator")
    page.get_by_label("Password").fill(PASSWORD)
    button(page, "Sign in").click()

    expect_open(page, forum.case(crisis))
    expect(page.locator("[data-case]")).to_contain_text(["plover", "wren"])
    expect(open_case(page).locator("mark")).to_have_text("I have decided that tonight is the end.")
    expect(open_case(page)).to_contain_text("Reads as a goodbye")
    for on_screen in (open_case(page).locator("mark"), button(page, "No action needed")):
        expect(on_screen).to_be_in_viewport(ratio=1)

    look(page)
    button(page, "▲ Red").click()
    expect(open_case(page)).to_contain_text("labelled red by a person")

    page.get_by_role("link", name="Export", exact=True).click()
    page.get_by_role("combobox", name="Communities").fill(forum.community)
    page.get_by_role("option", name=forum.community).click()
    page.keyboard.press("Escape")
    expect(page.locator("a[href*='.csv?community']")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV").click()

    text = Path(download.value.path()).read_text("utf-8-sig")
    labels = [
        (row["triage"], row["triage_model"], row["triage_human"])
        for row in csv.DictReader(text.splitlines())
    ]
    assert sorted(labels) == [("red", "crisis", "red"), ("red", "red", "")]
    assert "plover" not in text
    assert "tonight" not in text
