"""The Upload page, in a hurried hand."""

import re
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from core import clock
from core.accounts.access import COMMAND_LINE
from core.sources.advice import UPLOAD_TERMS
from core.sources.options import ReadOptions
from core.sources.taking_back import list_imports
from core.sources.uploads import Upload, import_uploads, preview_uploads
from tests.support.forum import judge
from tests.support.moderating import double_click, look
from tests.support.reading import stored

HEADER = "Entry ref,Penned by,Sent,Message,Staff note\n"
NOTE = "I moved this here from the other board because it fits better."


def upload(page, text):
    file = {"name": "export.csv", "mimeType": "text/csv", "buffer": text.encode()}
    page.locator("input[type=file]").set_input_files(file)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def type_and_leave(page, role, name, text):
    look(page)
    field = page.get_by_role(role, name=name, exact=True)
    field.fill("")
    field.press_sequentially(text)
    page.locator(".st-key-admin h1").click(force=True)
    look(page)
    expect(field).to_have_value(text)


def imports_into(site, source):
    return [past for past in list_imports(site.store, COMMAND_LINE) if past.source == source]


def test_what_is_typed_and_left_is_used_once_and_remembered(site, visit):
    written = (clock.now() - timedelta(hours=1)).replace(second=0, microsecond=0)
    in_tokyo = f"{written + timedelta(hours=9):%d/%m/%Y %H:%M}"
    page = visit("admin", "/upload")
    upload(page, f"{HEADER}typed-1,kit,{in_tokyo},<b>Hello</b>,{NOTE}\n")
    expect(page.locator(".lk-warnings")).to_contain_text("author=Penned by in “Columns”")
    type_and_leave(page, "combobox", "Forum", "typed")
    page.get_by_text("How to read them", exact=True).click()
    type_and_leave(page, "combobox", "Order of dates", "day-first")
    type_and_leave(page, "textbox", "Columns", "id=Entry ref, author=Penned by, created_at=Sent")
    expect(page.locator(".lk-warnings")).to_contain_text("Dated in the future: 1 message")
    type_and_leave(page, "combobox", "Time zone", "Asia/Tokyo")
    type_and_leave(page, "combobox", "Markup", "html")
    type_and_leave(page, "combobox", "Encoding", "latin-1")
    expect(page.locator(".lk-warnings")).to_have_count(0)
    page.get_by_role("textbox", name="Ignore columns").fill("Staff note")
    double_click(button(page, "Import"))
    expect(page.get_by_role("heading", name="Imported 1 new message")).to_be_visible()
    expect(page.locator(".lk-problems")).to_have_count(0)
    first = stored(site.store)["typed-1"]
    assert (first.author, first.created_at, first.body) == ("kit", written, "Hello")
    assert len(imports_into(site, "typed")) == 1

    double_click(button(page, "Upload more"))
    upload(page, f"{HEADER}typed-2,jo,{in_tokyo},<b>Again</b>,{NOTE}\n")
    type_and_leave(page, "combobox", "Forum", "typed")
    expect(page.locator(".lk-sample")).to_contain_text("jo")
    page.get_by_text("How to read them", exact=True).click()
    expect(page.get_by_role("textbox", name="Columns", exact=True)).to_have_value(
        re.compile("Sent")
    )
    double_click(button(page, "Import"))
    expect(page.get_by_role("heading", name="Imported 1 new message")).to_be_visible()
    second = stored(site.store)["typed-2"]
    assert (second.created_at, second.body) == (written, "Again")
    double_click(button(page, "Review or take back"))
    expect(page.locator(".lk-take-back")).to_contain_text("not scored yet: 1")
    double_click(page.get_by_role("button", name=re.compile(r"\bBack$")))
    expect(page.get_by_role("heading", name="Earlier imports")).to_be_visible()


def test_a_forum_typed_just_before_import_is_the_one_used(site, visit):
    file = Upload("first.csv", b"id,body\nfirst-1,Hello.\n")
    import_uploads(site.store, COMMAND_LINE, [file], ReadOptions(), source="hurried and old")
    page = visit("admin", "/upload")
    upload(page, "id,body\nhurried-1,Hello.\n")
    type_and_leave(page, "combobox", "Forum", "hurried and old")
    place = button(page, "Import").bounding_box()
    page.get_by_role("combobox", name="Forum").fill("hurried")
    page.mouse.click(place["x"] + 5, place["y"] + place["height"] - 5, delay=80)
    expect(page.get_by_role("heading", name="Imported 1 new message")).to_be_visible()
    assert len(imports_into(site, "hurried")) == 1


def test_taking_back_shows_what_goes_asks_and_keeps_an_urgent_case(site, visit):
    file = Upload("wrong.csv", b"id,body\nwrong-1,Goodbye.\nwrong-2,Hello.\n")
    import_uploads(site.store, COMMAND_LINE, [file], ReadOptions(), source="wrong")
    judge(site.store, {stored(site.store)["wrong-1"].id: "crisis"})

    def left():
        return [name for name in sorted(stored(site.store)) if name.startswith("wrong-")]

    page = visit("admin", "/upload")
    double_click(button(page, "Review").first)
    expect(page.locator(".lk-take-back")).to_contain_text(re.compile("Will stay.*1 open red", re.S))
    look(page)
    page.get_by_role("button", name="Take back").dblclick()
    expect(page.get_by_text("This removes 1 message, for good.")).to_be_visible()
    double_click(button(page, "Cancel"))
    assert left() == ["wrong-1", "wrong-2"]
    look(page)
    page.get_by_role("button", name="Take back").click()
    double_click(button(page, "Take it back"))
    expect(page.locator(".lk-take-back")).to_contain_text(
        re.compile(r"Removed\s+1 message.*Kept", re.S)
    )
    assert left() == ["wrong-1"]

    double_click(button(page, "Upload more"))
    double_click(button(page, "Review").first)
    look(page)
    page.get_by_text("Also remove the urgent cases").click()
    look(page)
    page.get_by_role("button", name="Take back").click()
    expect(page.get_by_text("1 message and 1 open red or crisis case")).to_be_visible()
    double_click(button(page, "Take it back"))
    expect(page.get_by_role("heading", name="Taken back")).to_be_visible()
    assert left() == []


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"a,b\n1,2\n", "body=COLUMN in “Columns”"),
        (b"body,body\nx,y\n", "body=1 in “Columns”"),
        (f"title,Kit's story\nHi,{NOTE}\n".encode(), "body=Kit's story in “Columns”"),
        (f"body,Kit's note\nHi,{NOTE}\n".encode(), "Kit's note in “Ignore columns”"),
        (b"date,body\n03/04/2026,Hi\n", "“Order of dates”"),
        (b"date,body\n3 March 2026 10:00 IST,Hi\n", "“Time zone”"),
        (b"topic_id,post_number,raw,user_id\n1,1,Hi,3\n", "“Include private messages”"),
        (b"SQLite format 3\0", "Sources page"),
        (b'{"body": "Hi" "id": 1}\n', "not valid JSON at character 15."),
        (b"\x1f\x8b\x08" + bytes(range(40)), "damaged, and cannot be unpacked."),
    ],
)
def test_problems_are_put_in_the_pages_own_words(sqlite_store, content, expected):
    preview = preview_uploads(sqlite_store, COMMAND_LINE, [Upload("f", content)], ReadOptions())
    said = " ".join(map(UPLOAD_TERMS.reword, preview.report.problems))
    assert expected in said
    assert "--" not in said
