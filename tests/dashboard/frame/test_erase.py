"""Erasing from the dashboard, in Chromium."""

from playwright.sync_api import expect

from core.accounts.audit import read_trail
from core.cases.notes import add_case_note
from tests.support.moderating import button, double_click

WORDS = "The <b>lantern</b> is out and I am going tonight."


def test_an_admin_sees_what_goes_erases_once_and_open_pages_follow(forum, visit):
    post = forum.post("sanderling", "crisis", WORDS)
    reply = forum.post("knot", "red", "Please stay, sanderling.", to=post)
    for note in (
        "Frightened for sanderling. Ring at nine.",
        "Her lamp is out and I am going to ring",
    ):
        add_case_note(forum.store, forum.actors.moderator, forum.case(reply).id, note)
    thread = visit("moderator", f"/thread?id={forum.message(post).thread_id}")
    queue = visit("moderator", f"/queue?case={forum.case(post).id}")
    for page in (thread, queue):
        expect(page.locator("body")).to_contain_text("lantern")

    erasures = len(read_trail(forum.store, forum.actors.admin, topic="erase"))
    page = visit("admin", "/erase")
    for name, said in (("Sanderling", "No one has that name"), ("sanderling", "What will stay")):
        page.get_by_label("Name on the forum").fill(name)
        page.get_by_role("heading", name="Erase a member").click()
        double_click(button(page, "See what would go"))
        expect(page.get_by_text(said)).to_be_visible()
    expect(page.get_by_role("alert")).to_contain_text("open red or crisis case")
    expect(page.get_by_role("cell", name="Frightened for (erased). Ring at nine.")).to_be_visible()
    page.get_by_role("button", name="Erase", exact=True).dblclick()
    double_click(button(page, "Cancel"))
    assert forum.message(post).has_text

    page.wait_for_timeout(550)
    page.get_by_role("button", name="Erase", exact=True).click()
    double_click(button(page, "erase for good"))
    expect(page.get_by_text("Erased 1 message")).to_be_visible()
    expect(page.get_by_role("link", name=f"Note on case #{forum.case(reply).id}")).to_be_visible()
    expect(page.get_by_label("Name on the forum")).to_have_value("")
    expect(page.get_by_role("alert")).to_have_count(0)
    assert len(read_trail(forum.store, forum.actors.admin, topic="erase")) == erasures + 1

    for page in (thread, queue):
        expect(page.get_by_text("Erased on request.").first).to_be_visible()
        expect(page.locator("body")).not_to_contain_text("going tonight")
        expect(page.locator("body")).not_to_contain_text("on the forum since")
