from datetime import timedelta

from playwright.sync_api import expect

from core import clock
from core.cases.queue import list_cases
from core.cases.settings import QueueSettings
from tests.support.browser import settle
from tests.support.moderating import button, expect_open, look, open_case, press

OUTCOMES = QueueSettings().outcomes


def queue(forum):
    return list_cases(forum.store, forum.actors.moderator).rows


def test_twenty_cases_with_the_keyboard_alone(forum, visit):
    messages = [forum.post(f"member{n}", "crisis" if n < 3 else "red") for n in range(20)]
    outcome_keys = dict(zip(["5", "6", "7", "8", "9", "0", "Shift+5"], OUTCOMES, strict=True))
    keys = ([*outcome_keys, "4"] * 3)[:20]
    page = visit("moderator", "/queue")

    for message, key in zip(messages, keys, strict=True):
        expect_open(page, forum.case(message))
        press(page, key)

    expect(page.get_by_text("The queue is clear")).to_be_visible()
    for message, key in zip(messages, keys, strict=True):
        assert forum.case(message).closed_at
        assert forum.message(message).triage_human == ("green" if key == "4" else None)
        assert key == "4" or forum.case(message).outcome == outcome_keys[key]

    press(page, "u")
    expect_open(page, forum.case(messages[-1]))
    assert [row.person for row in queue(forum)] == ["member19"]


def test_each_way_of_handling_a_case_has_a_key(forum, visit):
    first, second, third = (forum.post(name, "red") for name in ("ash", "elm", "oak"))
    page = visit("moderator", "/queue", timezone_id="Asia/Kathmandu")

    press(page, "a")
    expect(open_case(page)).to_contain_text("You have it")
    local = forum.case(first).claimed_until + timedelta(hours=5, minutes=45)
    expect(open_case(page)).to_contain_text(f"{local:%H:%M}")

    press(page, "e")
    expect(page.get_by_label("Who was told")).to_be_focused()
    page.keyboard.type("Duty lead 5")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Mo told Duty lead 5")).to_be_visible()

    press(page, "n")
    expect(page.get_by_label("Note, for moderators")).to_be_focused()
    page.keyboard.type("Asked about 4 things")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(open_case(page)).to_contain_text("1 note")
    press(page, "n")
    expect(page.get_by_label("Note, for moderators")).to_be_empty()
    look(page)
    expect(page.get_by_label("Note, for moderators")).to_be_focused()
    page.keyboard.press("Escape")

    for key, shown in (("f", "Tomorrow"), ("2", "Release"), ("x", "Claim"), ("z", "1 hour")):
        press(page, key)
        expect(button(page, shown)).to_be_visible()
    press(page, "2")
    expect_open(page, forum.case(second))
    press(page, "s")
    expect_open(page, forum.case(third))
    press(page, "k")
    expect_open(page, forum.case(second))

    detail = forum.detail(first)
    assert [note.text for note in detail.notes] == ["Asked about 4 things"]
    assert round((detail.row.snoozed_until - clock.now()) / timedelta(hours=1)) == 1
    assert round((detail.row.follow_up_at - clock.now()) / timedelta(hours=1)) == 24
    assert forum.message(first).triage_human is None
    assert [row.person for row in queue(forum)] == ["elm", "oak"]


def test_a_held_or_stray_key_decides_nothing_unseen(forum, visit):
    messages = [forum.post(f"member{n}", "crisis") for n in range(6)]
    page = visit("moderator", "/queue")

    def hold(first_repeat_ms):
        look(page)
        page.keyboard.down("5")
        page.wait_for_timeout(first_repeat_ms)
        for _ in range(40):
            page.keyboard.down("5")
            page.wait_for_timeout(30)
        page.keyboard.up("5")
        look(page)

    hold(first_repeat_ms=1200)
    expect_open(page, forum.case(messages[1]))
    assert len(queue(forum)) == 5

    button(page, "Filters").click()
    expect(page.get_by_role("dialog")).to_be_visible()
    press(page, "5")
    look(page)
    assert len(queue(forum)) == 5

    # The server's own guard, for a browser in which our script does not run.
    page.route(
        "**/assets/pages.js", lambda route: route.fulfill(body="", content_type="text/javascript")
    )
    page.reload()
    settle(page)
    hold(first_repeat_ms=30)
    expect_open(page, forum.case(messages[2]))
    expect(page.get_by_role("alert")).to_have_count(0)
    assert len(queue(forum)) == 4


def test_the_list_goes_on_refreshing_after_a_step(forum, visit):
    _, second = forum.post("plover", "crisis"), forum.post("wren", "red")
    page = visit("moderator", "/queue")
    press(page, "j")
    expect_open(page, forum.case(second))
    look(page)
    forum.post("gull", "crisis")
    expect(page.locator("[data-case]")).to_have_count(3)
