"""The Alerts and Settings pages under a hurried hand, in Chromium."""

import pytest
from playwright.sync_api import expect

from core.accounts.admin_settings import change_settings, read_settings
from core.accounts.audit import read_trail
from core.cases.alerts import channels
from core.cases.alerts.channels import Audience
from core.cases.settings import Guidance, QueueSettings
from core.ingest.forgetting.retention import RetentionSettings
from tests.support.browser import settle
from tests.support.moderating import double_click, look
from tests.support.receiver import running_receiver


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def ask(page, name):
    """Double-click a button that asks first. Only the browser hears of that."""
    look(page)
    page.get_by_role("button", name=name).dblclick()


@pytest.fixture
def stored(site):
    """Reads a group of settings. The site is shared, so each is put back afterwards."""
    groups = (QueueSettings, Guidance, RetentionSettings)
    before = [read_settings(site.store, site.actors.admin, group) for group in groups]
    yield lambda group: read_settings(site.store, site.actors.admin, group)
    with site.store.write() as session:
        for settings in before:
            settings.save(session)


def test_a_channel_is_added_tested_changed_and_removed_once_each(site, visit):
    store, admin = site.store, site.actors.admin
    page = visit("admin", "/alerts")
    with running_receiver() as receiver:
        double_click(page.get_by_role("button", name="Add a channel"))
        for label, text in (("Name", "Days *<b>"), ("URL", receiver.url)):
            page.get_by_label(label, exact=True).fill(text)
            page.mouse.click(5, 500)
        page.get_by_text("Crises only").click()
        double_click(button(page, "Add"))
        expect(page.get_by_text("No one hears of a new red case.")).to_be_visible()
        double_click(button(page, "Send a test"))
        expect(page.get_by_text("The service took the test.")).to_be_visible()
        receiver.status = 403
        double_click(button(page, "Send a test"))
        expect(page.get_by_text("Failed its test")).to_be_visible()
        look(page)
        assert receiver.tried == 2

    [channel] = channels.list_channels(store, admin)
    assert channel.name == "Days *<b>"
    double_click(button(page, "Change"))
    page.get_by_label("Name", exact=True).fill("Nights")
    page.mouse.click(5, 500)
    channels.change_channel(store, admin, channel.id, audience=Audience(second_contact=True))
    double_click(button(page, "Save"))
    expect(page.get_by_text("only a second contact, so it gets the team's")).to_be_visible()
    assert [channel.name for channel in channels.list_channels(store, admin)] == ["Nights"]

    ask(page, "Remove")
    expect(page.get_by_text("nobody will be alerted")).to_be_visible()
    assert channels.list_channels(store, admin)
    double_click(button(page, "Remove it"))
    expect(page.get_by_text("There is no channel yet")).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)


def test_settings_survive_leaving_and_save_only_what_was_changed(site, visit, stored):
    store, admin = site.store, site.actors.admin
    page = visit("admin", "/settings")
    crisis, protocol = page.get_by_label("Crisis deadline"), page.get_by_label("Crisis protocol")
    crisis.fill("7.5")
    page.get_by_text("Protocols", exact=True).click()
    expect(page.get_by_text("Not saved yet: Deadlines.")).to_be_visible()
    protocol.fill("Ring the lead.")
    page.get_by_role("link", name="Queue").click()
    expect(protocol).to_have_count(0)
    look(page)
    page.get_by_role("button", name="Admin").click()
    page.get_by_text("Settings", exact=True).click()
    expect(protocol).to_have_value("Ring the lead.")
    double_click(button(page, "Save"))
    expect(page.get_by_text("Saved.")).to_be_visible()
    assert stored(Guidance).crisis_protocol == "Ring the lead."

    change_settings(store, admin, stored(QueueSettings), {"red_minutes": 45})
    page.get_by_text("Deadlines", exact=True).click()
    double_click(button(page, "Save"))
    expect(page.get_by_role("alert")).to_contain_text("must be a whole number")
    crisis.fill("8")
    double_click(button(page, "Save"))
    expect(page.get_by_label("Red deadline")).to_have_value("45")
    assert stored(QueueSettings).crisis_minutes == 8
    latest, earlier, *_ = read_trail(store, admin)
    assert (latest.details["new"], earlier.details["new"]) == (8, 45)

    crisis.fill("9")
    ask(page, "Discard changes")
    double_click(button(page, "Discard them"))
    expect(crisis.first).to_have_value("8")
    expect(crisis).to_have_count(1)  # the old box stays for a moment below the new


def test_every_box_keeps_its_text_after_a_click_away_and_a_change_of_section(visit):
    page = visit("admin", "/settings")
    boxes = page.locator(".st-key-settings-form :is(textarea, input:not([type=checkbox]))")

    def show(title):
        page.get_by_role("radio", name=title, exact=True).click()
        page.get_by_role("heading", name=title).wait_for()
        settle(page)

    # Between them, these have a box of every kind.
    titles = ("Deadlines", "Staff", "Saved replies")
    for title in titles:
        show(title)
        for box in boxes.all():
            box.fill("3")
    for title in titles:
        show(title)
        assert {box.input_value() for box in boxes.all()} == {"3"}


def test_retention_asks_before_it_is_saved(visit, stored):
    page = visit("admin", "/settings?section=Retention")
    page.get_by_label("Days to keep").fill("36000")
    ask(page, "Save")
    expect(page.get_by_text("cannot be brought back")).to_be_visible()
    assert stored(RetentionSettings).keep_days == 0
    double_click(button(page, "Yes, save"))
    expect(page.get_by_text("Saved.")).to_be_visible()
    assert stored(RetentionSettings).keep_days == 36000
