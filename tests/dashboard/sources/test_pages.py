from playwright.sync_api import expect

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
