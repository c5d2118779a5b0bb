from playwright.sync_api import expect

from core.sources.live import admin, tokens
from core.sources.live.polling import poll_due
from tests.support.browser import settle
from tests.support.discourse import post, running_forum
from tests.support.reading import bodies

EXPORT = (
    "Forum export\r\nPost ID;Forum;User Name;Date;Message\r\n"
    "up-1;uploaded;Zoë;13/03/2020 10:00;![x](http://127.0.0.1:9/x.png) <b>bold</b>\r\n"
)


def button(page, name):
    return page.get_by_role("button", name=name)


def choose(page, name, text):
    box = page.get_by_role("combobox", name=name)
    box.fill("")
    box.press_sequentially(text)
    box.press("Enter")


def test_an_upload_is_previewed_put_right_and_imported(site, visit):
    page = visit("admin", "/upload")
    file = {"name": "export.csv", "mimeType": "text/csv", "buffer": EXPORT.encode("cp1252")}
    page.locator("input[type=file]").set_input_files(file)
    expect(page.locator(".lk-problems")).to_contain_text("export.csv, line 3")
    expect(page.locator(".lk-problems")).to_contain_text("“Encoding”")
    expect(button(page, "Import").last).to_be_disabled()

    page.get_by_text("How to read them").click()
    choose(page, "Encoding", "cp1252")
    expect(page.locator(".lk-sample")).to_contain_text("Zoë")
    expect(page.locator(".lk-sample")).to_contain_text("<b>bold</b>")
    expect(page.locator(".lk-sample img")).to_have_count(0)
    assert "up-1" not in bodies(site.store)

    choose(page, "Forum", "uploaded")
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_role("heading", name="Imported 1 new message")).to_be_visible()
    expect(page.get_by_text("open no cases")).to_be_visible()
    assert "up-1" in bodies(site.store)


def test_a_forum_is_added_watched_and_removed(site, visit):
    page = visit("admin", "/sources")
    with running_forum() as forum:
        forum.add(post(880_001, category_slug="polled"))
        button(page, "Add a Discourse forum").click()
        page.get_by_role("textbox", name="Name", exact=True).fill("polled")
        page.get_by_label("Address").fill("forum")
        button(page, "Save").click()
        expect(page.get_by_text("must look like")).to_be_visible()
        page.get_by_label("Address").fill(forum.url)
        button(page, "Save").click()
        expect(page.get_by_text("No poll has succeeded yet")).to_be_visible()
        poll_due(site.store)
    button(page, "Pause").click()
    expect(page.get_by_text("1 message received")).to_be_visible()
    expect(button(page, "Resume")).to_be_visible()
    settle(page)
    button(page, "Remove").click()
    button(page, "Remove the source").click()
    expect(page.get_by_text("No forum is polled yet")).to_be_visible()
    assert admin.list_feeds(site.store, site.actors.admin) == []


def test_a_token_is_shown_once_and_revoked(site, visit):
    for earlier in tokens.list_tokens(site.store, site.actors.admin):
        tokens.revoke_token(site.store, site.actors.admin, earlier.id)
    page = visit("admin", "/sources")
    button(page, "Create a token").click()
    page.get_by_role("button", name="Create", exact=True).click()
    token = page.get_by_role("textbox", name="Token").input_value()
    bearer = {"Authorization": f"Bearer {token}"}
    with site.client() as client:
        assert client.post("/api/messages", json=[], headers=bearer).status_code == 200
        page.keyboard.press("Escape")
        button(page, "Revoke").click()
        expect(button(page, "Revoke")).to_have_count(0)
        assert token not in page.content()
        assert client.post("/api/messages", json=[], headers=bearer).status_code == 401
