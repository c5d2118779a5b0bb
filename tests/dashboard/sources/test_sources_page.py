"""The Sources page under a hurried hand: every button is double-clicked."""

import pytest
from playwright.sync_api import expect

from core.sources.live import admin, tokens
from core.sources.live.polling import poll_due
from tests.support.browser import settle
from tests.support.discourse import post, running_forum
from tests.support.moderating import double_click, look


@pytest.fixture(autouse=True)
def no_sources(site):
    def clear():
        for token in tokens.list_tokens(site.store, site.actors.admin):
            tokens.revoke_token(site.store, site.actors.admin, token.id)
        for state in feeds(site):
            admin.remove_feed(site.store, site.actors.admin, state.source)

    clear()
    yield
    clear()


def feeds(site):
    return admin.list_feeds(site.store, site.actors.admin)


def button(page, name):
    return page.get_by_role("button", name=name, exact=name == "Create")


def press(page, name):
    double_click(button(page, name).last)


def ask_to(page, name):
    look(page)
    button(page, name).dblclick(delay=40)


def fill_in(page, values):
    """Types in each field, and clicks beside the dialog after each."""
    for label, text in values.items():
        page.get_by_role("dialog").get_by_label(label).and_(
            page.locator("input, textarea")
        ).first.fill(text)
        page.mouse.click(5, 450)
    expect(page.get_by_role("dialog")).to_be_visible()


def test_a_forum_is_added_watched_and_removed(site, visit):
    page = visit("admin", "/sources")
    with running_forum() as forum:
        forum.add(post(880_001, category_slug="polled"), post(880_002, created_at="never"))
        press(page, "Add a Discourse forum")
        typed = {
            "Name": "polled",
            "Address": "forum",
            "Username of the API key": "reader",
            "Variable with the webhook secret": "LIGHTKEEPER_SECRET_HOOK",
            "Restricted categories to read": "members",
            "Seconds between polls": "25",
        }
        fill_in(page, typed)
        press(page, "Save")
        expect(page.get_by_text("must look like")).to_be_visible()
        fill_in(page, {"Address": forum.url})
        press(page, "Save")
        expect(page.get_by_text("No poll has succeeded yet")).to_be_visible()
        [state] = feeds(site)
        assert (state.config.restricted_categories, state.config.every_seconds) == ("members", 25)
        poll_due(site.store)
    press(page, "Pause")
    expect(page.get_by_text("1 message received")).to_be_visible()
    expect(page.get_by_label("What this source does not read")).to_contain_text("unlisted topics")
    expect(page.get_by_text("Message 880002: created_at is not a date")).to_be_visible()
    settle(page)
    assert feeds(site)[0].status == "Paused"
    press(page, "I have read these")
    expect(page.get_by_text("Message 880002")).to_have_count(0)
    press(page, "Resume")
    expect(button(page, "Pause")).to_be_visible()
    ask_to(page, "Remove")
    expect(page.get_by_text("Those already here stay")).to_be_visible()
    assert len(feeds(site)) == 1
    press(page, "Remove the source")
    expect(page.get_by_text("No forum is polled yet")).to_be_visible()
    assert feeds(site) == []


def test_a_stale_form_changes_only_what_was_changed_in_it(site, visit, tmp_path):
    config = {"kind": "database", "address": f"sqlite:///{tmp_path}/a.db", "cursor_column": "id"}
    admin.save_feed(site.store, site.actors.admin, "ours", config | {"query": "SELECT 1"})
    page = visit("admin", "/sources")
    press(page, "Settings")
    typed = {
        "Variable with the password": "LIGHTKEEPER_SECRET_DB",
        "Cursor column": "changed",
        "Minutes that a row may commit late": "3",
        "Columns with unusual names": "body=story",
        "Columns to ignore": "signature",
        "Time zone": "Europe/London",
    }
    fill_in(page, typed)
    admin.save_feed(site.store, site.actors.admin, "ours", {"query": "SELECT 2"}, replace=True)
    press(page, "Save")
    expect(page.get_by_role("dialog")).to_have_count(0)
    saved = feeds(site)[0].config.model_dump()
    assert saved["query"] == "SELECT 2"
    assert set(typed.values()) <= set(map(str, saved.values()))

    press(page, "Settings")
    expect(page.get_by_role("textbox", name="Query")).to_have_value("SELECT 2")
    fill_in(page, {"Query": "SELECT 3"})
    press(page, "Cancel")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert feeds(site)[0].config.query == "SELECT 2"


def test_a_token_for_scoring_is_chosen_by_its_purpose(site, visit):
    page = visit("admin", "/sources")
    press(page, "Create a token")
    page.get_by_text("Scoring only").click()
    press(page, "Create")
    press(page, "Done")
    expect(page.get_by_text("Scoring only: nothing is stored. Created")).to_be_visible()
    [listed] = tokens.list_tokens(site.store, site.actors.admin)
    assert listed.kind is tokens.TokenKind.SCORE


def test_one_token_is_made_shows_what_it_refused_and_asks_before_it_goes(site, visit):
    page = visit("admin", "/sources")
    press(page, "Create a token")
    fill_in(page, {"Name of the forum": "posting"})
    press(page, "Create")
    token = page.get_by_role("textbox", name="Token").input_value()
    page.mouse.click(5, 450)
    settle(page)
    [listed] = tokens.list_tokens(site.store, site.actors.admin)
    assert (listed.source, listed.ending) == ("posting", token[-4:])
    bearer = {"Authorization": f"Bearer {token}"}
    with site.client() as client:
        bad = {"id": "<b>9</b>", "body": "Hello", "created_at": "03/04/2026 10:00"}
        assert client.post("/api/messages", json=bad, headers=bearer).status_code == 422
        press(page, "Done")
        refused = page.get_by_label("Messages that were not scored")
        expect(refused).to_contain_text("Message <b>9</b>")
        expect(refused).to_contain_text("Send times like")
        assert token not in page.content()
        press(page, "I have read these")
        expect(refused).to_have_count(0)

        ask_to(page, "Revoke")
        press(page, "Cancel")
        expect(button(page, "Revoke the token")).to_have_count(0)
        assert client.post("/api/messages", json=[], headers=bearer).status_code == 200
        ask_to(page, "Revoke")
        press(page, "Revoke the token")
        expect(button(page, "Revoke")).to_have_count(0)
        assert client.post("/api/messages", json=[], headers=bearer).status_code == 401
