"""People, account links and Export, used in a hurry."""

import csv
from datetime import UTC, datetime
from pathlib import Path

import httpx
from playwright.sync_api import expect

from core.accounts import people
from core.accounts.permissions import Role
from core.audit.reading import read_trail
from core.export.orders import Order
from core.threads.filters import Filters
from tests.support.accounts import PASSWORD, join
from tests.support.browser import settle
from tests.support.exports import rows_of
from tests.support.forum import add, post
from tests.support.moderating import button


def account_named(site, username):
    accounts = people.list_accounts(site.store, site.actors.admin)
    return next(account for account in accounts if account.username == username)


def done_to(site, account):
    trail = read_trail(site.store, site.actors.admin, topic="account")[::-1]
    return [e.action.partition(".")[2] for e in trail if e.details.get("account") == account.id]


def press_twice(page, name):
    page.wait_for_timeout(550)  # or it would be the third half of the last double click
    button(page, name).dblclick()


def test_each_action_on_an_account_happens_once(site, visit, new_page):
    page = visit("admin", "/people")
    press_twice(page, "Invite someone")
    for label, text in (("Name, as colleagues", "Hasty"), ("Username or email", "hasty")):
        page.get_by_label(label).fill(text)
        page.get_by_text("Role", exact=True).last.click()
    press_twice(page, "Create the link")
    link = page.get_by_label("Link", exact=True).input_value()
    hasty = new_page()
    hasty.goto(link)
    for label in ("New password", "The same again"):
        hasty.get_by_label(label).fill(PASSWORD)
    press_twice(hasty, "Save and sign in")
    expect(hasty.get_by_role("form", name="Account")).to_contain_text("Hasty")

    account = account_named(site, "hasty")
    page.goto(f"{site.url}/people?account={account.id}")
    page.get_by_role("textbox", name="Name").fill("Hasty H.")
    page.get_by_role("heading", name="Hasty").click()
    for name, said in (
        ("Reset link", "Send this link"),
        ("Sign out everywhere", "Signed out everywhere."),
        ("Save", "Saved."),
        ("Disable", "Disabled, and"),
        ("Enable", "Enabled."),
    ):
        press_twice(page, name)
        expect(page.get_by_text(said)).to_be_visible()
    assert done_to(site, account) == [
        "invite",
        "reset",
        "end_sessions",
        "rename",
        "disable",
        "enable",
    ]
    page.get_by_role("link", name="What they did").click()
    expect(page.get_by_role("cell", name="Hasty (now Hasty H.)")).to_have_count(2)


def test_a_new_password_that_is_sent_twice_still_signs_in(site):
    link = people.invite(site.store, site.actors.admin, "twice", "Twice", Role.ANALYST, site.url)
    form = {"token": httpx.URL(link).params["token"], "username": "twice"}
    statuses = []
    for password in (PASSWORD, PASSWORD, "someone else's phrase"):
        with site.client() as client:
            sent = form | {"password": password, "again": password}
            statuses.append(client.post("/welcome", data=sent).status_code)
    assert statuses == [303, 303, 401]


def test_an_older_tab_does_not_give_a_role_back(site, visit):
    lowered = join(site.store, "lowered", Role.ADMIN)
    page = visit("admin", f"/people?account={lowered.id}")
    people.update_account(site.store, site.actors.admin, lowered.id, role=Role.ANALYST)
    page.get_by_role("textbox", name="Name").fill("Lo")
    button(page, "Save").click()
    expect(page.get_by_text("Saved.")).to_be_visible()
    expect(page.get_by_role("radio", name="Analyst")).to_be_checked()
    account = account_named(site, "lowered")
    assert (account.name, account.role) == ("Lo", Role.ANALYST)


def test_a_download_is_made_from_what_has_just_been_typed(site, visit):
    days = [datetime(2026, 2, day, 12, tzinfo=UTC) for day in (1, 10, 20)]
    add(
        site.store,
        *(
            post(f"day{n}", thread=f"day{n}", community="Days", created_at=day)
            for n, day in enumerate(days)
        ),
    )
    page = visit("analyst", "/export?community=Days")
    downloads = []
    page.on("download", lambda download: downloads.append(download))

    def download():
        page.wait_for_timeout(550)
        with page.expect_download() as started:
            page.get_by_role("link", name="Download CSV").dblclick()
        settle(page)
        return list(csv.DictReader(Path(started.value.path()).read_text("utf-8-sig").splitlines()))

    expect(page.get_by_text("3 rows.")).to_be_visible()
    page.get_by_role("textbox", name="Study").fill("Harbour")
    wanted = rows_of(site.store, Order(filters=Filters(communities=("Days",)), study="harbour"))
    assert [row["id"] for row in download()] == [row["id"] for row in wanted]

    for place, day, keys, rows in ((0, "20260205", ["Enter"], 2), (1, "20260215", [], 1)):
        page.get_by_test_id("stDateInput").nth(place).get_by_role("spinbutton").first.click()
        page.keyboard.type(day, delay=30)
        for key in keys:
            page.keyboard.press(key)
        assert len(download()) == rows
        expect(page.get_by_role("status").filter(has_text="Pseudonyms of")).to_contain_text(
            f"{rows} row"
        )
    assert len(downloads) == 3
