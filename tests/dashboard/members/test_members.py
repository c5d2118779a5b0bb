"""From the queue to the list, a member's page, and back to a case with their plan beside it."""

from datetime import timedelta

from playwright.sync_api import expect

from core import clock
from core.members.looks import refresh_signs
from tests.support.moderating import button, double_click, expect_open

NAME = "<b>rowan</b> ![x](https://example.org/x.png)"


def test_a_quiet_member_is_found_and_given_a_plan(forum, visit):
    earlier = clock.now() - timedelta(days=3)
    case = forum.case(forum.post(NAME, "crisis", "<i>Farewell</i>", created_at=earlier))
    refresh_signs(forum.store)

    page = visit("moderator", "/queue")
    page.get_by_role("link", name="Need a look").click()
    expect(page.locator("[data-sign=quiet]")).to_contain_text("Nothing from them for 3 days")
    page.get_by_label("Find a member by name").fill("ROWAN</b>")
    page.keyboard.press("Enter")
    page.get_by_label("Members found").get_by_role("link", name=NAME).click()
    timeline = page.get_by_label("Timeline, newest first")
    expect(timeline).to_contain_text("<i>Farewell</i>")

    button(page, "Mark as looked at").click()
    expect(page.locator("[data-member]")).to_contain_text("looked, today")
    page.get_by_role("link", name="Write a plan").click()
    page.get_by_role("textbox", name="Care plan").fill("Ring <u>first</u>.")
    double_click(button(page, "Save the plan"))
    expect(timeline.get_by_text("Care plan written")).to_have_count(1)

    timeline.get_by_role("link", name=f"Case {case.id}").click()
    expect_open(page, case)
    headings = page.locator(".st-key-scroll-side h3")
    expect(headings.first).to_have_text("Care plan")
    expect(headings.last).to_contain_text("Tone")
    expect(page.locator(".lk-plan")).to_contain_text("Ring <u>first</u>.")
    page.locator("[data-open-case]").get_by_role("link", name=NAME).click()
    expect(page.locator("[data-member]")).to_be_visible()

    thread = visit("researcher", f"/thread?id={case.thread_id}")
    expect(thread.get_by_label("Conversation")).to_contain_text("Farewell")
    expect(thread.locator("a[href*='/member']")).to_have_count(0)
