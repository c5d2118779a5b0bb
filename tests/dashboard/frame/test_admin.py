"""An admin's work, in Chromium."""

import re
from datetime import UTC, datetime

from playwright.sync_api import expect

from core.accounts import people
from core.accounts.access import Role
from core.accounts.admin_settings import change_settings, read_settings
from core.cases.settings import Guidance, QueueSettings
from core.scoring.second_reader.client import SecondReaderConsent
from core.stored_settings import StoredSettings
from dashboard.admin.settings import SECTIONS
from tests.support.accounts import PASSWORD, join
from tests.support.actions import core_modules
from tests.support.browser import settle

AWKWARD = "Jo ![x](http://elsewhere.example/x.png) <b>&"


def test_an_invited_moderator_joins_and_is_shut_out_while_looking(site, visit, new_page):
    admin = visit("admin", "/people")
    admin.get_by_role("button", name="Invite someone").click()
    admin.get_by_label("Name, as colleagues").fill(AWKWARD)
    admin.get_by_label("Username or email").fill("jo@example.org")
    admin.get_by_role("button", name="Create the link").click()
    link = admin.get_by_label("Link", exact=True).input_value()
    admin.get_by_role("button", name="Close").click()

    jo = new_page()
    jo.goto(link)
    jo.get_by_label("New password").fill(PASSWORD)
    jo.get_by_label("The same again").fill(PASSWORD)
    jo.get_by_role("button", name="Save and sign in").click()
    settle(jo)
    expect(jo.get_by_role("form", name="Account")).to_contain_text(AWKWARD)
    expect(jo.get_by_test_id("stHeader")).not_to_contain_text("Admin")

    admin.get_by_role("link", name=AWKWARD).click()
    admin.get_by_role("button", name="Disable").click()
    expect(jo.get_by_role("heading", name="Sign in")).to_be_visible()

    admin.get_by_role("link", name="What they did").click()
    expect(admin.get_by_role("row")).to_have_text(
        [re.compile(text) for text in ("When", "Session: sign in", "Account: set password")]
    )


def test_a_deep_link_survives_sign_in_and_a_wrong_password(site, new_page):
    join(site.store, "returning", Role.ADMIN)
    page = new_page()
    page.goto(f"{site.url}/settings?section=Saved+replies")
    page.get_by_label("Username").fill("Returning")
    for password in ("not this one", PASSWORD):
        page.get_by_label("Password").fill(password)
        page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("heading", name="Saved replies")).to_be_visible()

    page.get_by_role("link", name="Returning").click()
    page.get_by_label("Current password").fill(PASSWORD)
    page.get_by_label("New password").fill("another fine phrase")
    page.get_by_label("The same again").fill("another fine phrase")
    page.get_by_role("button", name="Change password").click()
    expect(page.get_by_text("Password changed.")).to_be_visible()


def test_a_last_day_is_the_admins_own_day_and_can_be_lifted(site, visit):
    temp = join(site.store, "temp", expires_at=datetime(2099, 6, 30, 12, tzinfo=UTC))
    page = visit("admin", f"/people?account={temp.id}", timezone_id="Pacific/Auckland")

    def saved_end():
        page.get_by_role("heading", name="Temp").click()  # closes the calendar
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_text("Saved.")).to_be_visible()
        accounts = people.list_accounts(site.store, site.actors.admin)
        return next(account.expires_at for account in accounts if account.id == temp.id)

    day = page.get_by_test_id("stDateInput")
    expect(day).to_contain_text("2099/06/30")
    day.get_by_role("spinbutton").last.click()
    page.keyboard.type("15", delay=100)
    expect(day).to_contain_text("2099/06/15", timeout=3000)
    assert saved_end() == datetime(2099, 6, 15, 12, tzinfo=UTC)
    page.reload()
    day.get_by_role("button", name="Clear").click()
    assert saved_end() is None


def test_settings_are_checked_saved_and_shown_as_stored(site, visit):
    store, admin = site.store, site.actors.admin
    page = visit("admin", "/settings")
    save = page.get_by_role("button", name="Save", exact=True)
    page.get_by_label("A claim lasts").fill("0")
    save.click()
    expect(page.get_by_role("alert")).to_contain_text("A claim lasts (minutes): ")
    page.get_by_label("A claim lasts").fill("31")
    save.click()
    expect(page.get_by_text("Saved.")).to_be_visible()
    assert read_settings(store, admin, QueueSettings).claim_minutes == 31

    page.get_by_text("Helplines").click()
    count = len(Guidance().helplines)
    expect(page.get_by_label("Region")).to_have_count(count + 1)
    for label, text in (("Region", "Campus"), ("Name", "Nightline"), ("Contact", "Call 0100")):
        page.get_by_label(label).last.fill(text)
    save.click()
    expect(page.get_by_label("Region")).to_have_count(count + 2)
    guidance = read_settings(store, admin, Guidance)
    assert guidance.helplines[-1].name == "Nightline"
    change_settings(store, admin, guidance, {"helplines": Guidance().helplines})


def test_every_stored_setting_is_on_the_settings_page():
    shown = {(s.group, name) for s in SECTIONS for name in s.names or s.group.model_fields}
    shown = {(group, name) for group, name in shown if group is not SecondReaderConsent}  # a button
    modules = {module.__name__ for module in core_modules()}
    groups = [group for group in StoredSettings.__subclasses__() if group.__module__ in modules]
    # A field without a title is the product's own bookkeeping.
    assert {(g, name) for g in groups for name, f in g.model_fields.items() if f.title} == shown


def test_a_list_on_one_line_of_watch_phrases_is_refused_and_kept_to_correct(visit):
    page = visit("admin", "/settings?section=Watch+phrases")
    phrases, save = page.get_by_label("at least red"), page.get_by_role("button", name="Save")
    phrases.fill("old mill, the weir")
    save.click()
    expect(page.get_by_text("Put each phrase on a line of its own")).to_be_visible()
    expect(phrases).to_have_value("old mill, the weir")
    phrases.fill('"old mill"\nthe weir')
    page.wait_for_timeout(600)  # or it would be the second half of a double click
    save.dblclick()
    expect(page.get_by_text("Saved.")).to_be_visible()
    expect(phrases).to_have_value("old mill\nthe weir")
