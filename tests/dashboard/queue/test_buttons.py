"""The buttons that an ordinary shift seldom needs."""

from datetime import timedelta

from playwright.sync_api import expect

from core import clock
from core.cases.actions import claim_case, follow_up_case, resolve_case, snooze_case
from core.cases.notes import escalate_case, list_notices
from tests.support.moderating import button, double_click, expect_open, open_case, press


def test_wake_take_over_clear_a_follow_up_and_reopen(forum, visit):
    store, mo, sam = forum.store, forum.actors.moderator, forum.actors.second_moderator
    message, tomorrow = forum.post("wren", "red"), clock.now() + timedelta(days=1)
    seen = follow_up_case(store, sam, forum.case(message).seen, tomorrow)
    claim_case(store, sam, snooze_case(store, sam, seen, tomorrow))
    page = visit("moderator", f"/queue?case={seen.case_id}")

    press(page, "w")
    expect(page.locator("[data-case]")).to_contain_text("Sam has it")
    press(page, "t")
    expect(open_case(page)).to_contain_text("You have it")
    assert ["taken over" in notice.text for notice in list_notices(store, sam)] == [True]

    press(page, "f")
    expect(button(page, "No follow-up")).to_be_visible()
    press(page, "0")
    expect(open_case(page)).not_to_contain_text("Follow up")
    assert forum.case(message).closed_at is None  # outside the question, 0 resolves

    taken = claim_case(store, sam, forum.case(message).seen, take_over=True)
    resolve_case(store, sam, taken, "No action needed")
    double_click(button(page, "Dismiss"))
    expect(page.get_by_text("has taken over")).to_have_count(0)
    assert list_notices(store, mo) == ()
    button(page, "Show the latest").click()
    expect(button(page, "Reopen")).to_be_visible()
    double_click(button(page, "Reopen"))
    expect(page.locator("[data-case]")).to_contain_text("Reopened")

    press(page, "z")
    button(page, "Cancel").click()
    expect(button(page, "Snooze")).to_be_visible()
    row = forum.case(message)
    assert (row.level, row.closed_at, row.snoozed_until) == ("red", None, None)


def test_notes_results_and_second_thoughts(forum, visit):
    message, other = forum.post("wren", "amber"), forum.post("tern", "amber")
    case = forum.case(message)
    escalate_case(forum.store, forum.actors.moderator, case.seen, "Duty lead", "")
    forum.post("teal", "amber")  # an escalated case no longer waits, so this makes two
    page = visit("moderator", f"/queue?section=waiting&case={case.id}")

    button(page, "Close these 2").click()
    button(page, "Cancel").click()
    expect_open(page, case)

    button(page, "Notes").click()
    page.get_by_label("What happened").fill("She rang them")
    button(page, "Record").click()
    expect(button(page, "Record")).to_have_count(0)
    page.get_by_label("Note, for moderators").fill("Prefers mornings")
    button(page, "Add to the person").click()
    expect(open_case(page)).to_contain_text("1 note")
    button(page, "Notes").click()
    button(page, "Delete").click()
    button(page, "Delete for good").click()
    expect(open_case(page)).not_to_contain_text("1 note")
    detail = forum.detail(message)
    assert (detail.notes, detail.escalations[0].result) == ((), "She rang them")
    button(page, "Log").click()
    expect(page.locator(".st-key-side-L")).to_contain_text("scalated")

    page.get_by_role("link", name="Hand-over", exact=True).click()
    button(page, "Offer the hand-over").click()
    double_click(button(page, "Withdraw"))
    expect(button(page, "Offer the hand-over")).to_be_visible()
    assert forum.case(other).closed_at is None
