"""Every action is pressed twice, and every field is typed in and left."""

from datetime import timedelta

from playwright.sync_api import expect

from core import clock
from core.accounts.audit import case_trail
from core.cases.actions import claim_case, resolve_case
from core.cases.handover import waiting_handovers
from core.cases.notes import escalate_case
from db.tables.cases import CaseRow
from tests.support.browser import PHONE
from tests.support.moderating import (
    button,
    double_click,
    expect_open,
    look,
    open_case,
    press,
)

# The buttons that lead to it, what is typed, the action's own button, and its line in the log.
ACTIONS = [
    ([], {}, "Take over", "Taken over from a colleague"),
    ([], {}, "Release", "Released"),
    ([], {}, "Claim", "Claimed"),
    ([], {}, "◆ Crisis", "Labelled crisis (was crisis)"),
    (["Escalate"], {"Who was told": "Duty lead"}, "Record", "Escalated"),
    (["Notes"], {"What happened": "She rang"}, "Record", "Recorded what came of an escalation"),
    ([], {"Note, for moderators": "Safe for now"}, "Add to the case", "Note added"),
    (["Notes", "Delete"], {}, "Delete for good", "Note deleted"),
    (["Follow up"], {}, "Tomorrow", "Follow-up set for "),
    (["Follow up"], {}, "No follow-up", "Follow-up cleared"),
    (["Snooze"], {}, "15 minutes", "Snoozed until "),
    ([], {}, "Undo", "Undid “Snoozed case "),
    ([], {}, "No action needed", "Resolved: No action needed"),
]


def trail(forum, case):
    return case_trail(forum.store, forum.actors.moderator, case.id)


def test_each_action_on_a_case_is_done_once_and_logged_as_what_it_was(forum, visit):
    first, second = (forum.case(forum.post(name, "crisis")) for name in ("wren", "tern"))
    claim_case(forum.store, forum.actors.second_moderator, first.seen)
    page = visit("moderator", f"/queue?case={first.id}")
    status = page.locator(".st-key-last-action")

    for leading, typed, name, _ in ACTIONS:
        said = status.text_content()
        for each in leading:
            button(page, each).click()
        for label, text in typed.items():
            page.get_by_label(label).fill(text)
        double_click(button(page, name))
        expect(status).not_to_have_text(said)
        expect(page.get_by_role("alert")).to_have_text([])

    expect_open(page, second)
    look(page)
    expect(status).to_contain_text(f"Resolved case {first.id}")
    assert [entry.action for entry in trail(forum, second)] == ["case.open"]
    page.go_back()
    expect_open(page, first)
    page.keyboard.press("l")
    logged = ["Opened as crisis", "Claimed", *(line for *_, line in ACTIONS)]
    expect(page.locator(".st-key-side-L b")).to_have_count(len(logged))
    expect(page.locator(".st-key-side-L b")).to_contain_text(logged)


def test_a_double_tap_on_a_phone_resolves_one_case(forum, visit):
    first, second = (forum.case(forum.post(name, "crisis")) for name in ("wren", "tern"))
    page = visit("moderator", f"/queue?case={first.id}", viewport=PHONE, has_touch=True)
    look(page)
    box = button(page, "No action needed").bounding_box()
    for across in (20, 30):
        page.touchscreen.tap(box["x"] + across, box["y"] + 10)
        page.wait_for_timeout(200)

    expect_open(page, second)
    expect(page.get_by_role("alert")).to_have_count(0)
    assert len(trail(forum, second)) == 1
    double_click(button(page, "Skip"))
    expect(page.get_by_text(f"Skipped case {second.id}")).to_be_visible()
    assert len(trail(forum, second)) == 2


def test_typed_text_comes_back_and_is_pointed_to_until_it_is_saved(forum, visit):
    message, other = forum.post("wren", "crisis"), forum.post("tern", "red")
    case = forum.case(message)
    escalate_case(forum.store, forum.actors.moderator, case.seen, "Duty lead")
    page = visit("moderator", f"/queue?case={case.id}", timezone_id="UTC")
    reminder, elsewhere = page.locator(".lk-unsaved"), page.locator("[data-case]", has_text="tern")

    def leave_the_case():
        elsewhere.click()
        expect_open(page, forum.case(other))

    button(page, "Reply coach").click()
    page.get_by_label("Your draft").press_sequentially(" ")  # no words, so no model is loaded
    leave_the_case()
    page.go_back()
    expect_open(page, case)
    button(page, "Reply coach").click()
    expect(page.get_by_label("Your draft")).to_have_value(" ")

    for opener, label, about, save in (
        ("Notes", "What happened", "what came of escalating", "Record"),
        ("Escalate", "Who was told", "your escalation", "Record"),
        ("Notes", "Note, for moderators", "your note", "Add to the case"),
    ):
        button(page, opener).click()
        if opener == "Escalate":
            page.get_by_role("spinbutton").first.click()
            page.keyboard.type("202001020930")
        page.get_by_label(label).fill(f"Half of {about}")
        if label.startswith("Note"):
            look(page)
            button(page, "No action needed").click()
            expect_open(page, forum.case(other))
        else:
            leave_the_case()
        reminder.get_by_role("link", name=about).click()
        expect(page.get_by_label(label)).to_have_value(f"Half of {about}")
        button(page, save).last.click()
        expect(page.locator(".st-key-scroll-side")).to_contain_text(f"Half of {about}")
        expect(reminder).to_be_empty()

    page.get_by_role("link", name="Hand-over", exact=True).click()
    note = page.get_by_label("What they should know")
    page.get_by_role("combobox", name="Hand over to").click()
    page.get_by_role("option", name="Sam").click()
    note.fill("Ring back at nine")
    page.locator("[data-case]").first.click()
    reminder.get_by_role("link", name="your hand-over note").click()
    expect(note).to_have_value("Ring back at nine")
    double_click(button(page, "Offer the hand-over"))
    expect(page.get_by_text("Waiting for Sam to accept")).to_be_visible()
    double_click(button(page, "Withdraw"))
    expect(note).to_have_value("Ring back at nine")
    assert waiting_handovers(forum.store, forum.actors.moderator) == ()

    page.locator("[data-case]").first.click()
    expect(reminder).to_contain_text("your hand-over note")
    with page.expect_event("dialog") as leaving:
        page.evaluate("setTimeout(() => location.reload(), 100)")
    leaving.value.dismiss()
    page.once("dialog", lambda question: question.accept())
    button(page, "Discard").click()
    expect(reminder).to_be_empty()

    detail = forum.detail(message)
    assert [note.text for note in detail.notes] == ["Half of your note"]
    assert [(each.told, each.result) for each in detail.escalations] == [
        ("Half of your escalation", ""),
        ("Duty lead", "Half of what came of escalating"),
    ]
    assert f"{detail.escalations[0].told_at:%F %H:%M}" == "2020-01-02 09:30"


def test_what_is_typed_at_once_after_a_key_that_asks_is_its_answer(forum, visit):
    first, second = forum.post("wren", "red"), forum.post("tern", "red")
    page = visit("moderator", f"/queue?case={forum.case(first).id}")

    look(page)
    page.keyboard.type("z4")
    expect_open(page, forum.case(second))
    look(page)
    page.keyboard.type("nas 5 said")
    expect(page.get_by_label("Note, for moderators")).to_have_value("as 5 said")

    assert forum.case(first).snoozed_until > clock.now() + timedelta(hours=23)
    assert forum.message(first).triage_human is None
    assert len(trail(forum, forum.case(second))) == 1


def test_follow_ups_are_listed_with_their_time_and_ended_only_when_due(forum, visit):
    message, store = forum.post("wren", "red"), forum.store
    due = clock.now() + timedelta(days=3)
    seen = resolve_case(
        store, forum.actors.moderator, forum.case(message).seen, "No action needed", None, due
    )
    page = visit("moderator", "/queue?section=follow_up", timezone_id="UTC")

    page.get_by_role("link", name="Not due yet").click()
    row = page.locator(f"[data-case='{seen.case_id}']")
    expect(row).to_contain_text(f"{due:%H:%M}")
    row.click()
    expect(button(page, "Reopen")).to_be_visible()
    expect(button(page, "No action needed")).to_have_count(0)

    with store.write() as session:
        session.get_one(CaseRow, seen.case_id).follow_up_at = due - timedelta(days=4)
    press(page, "o")
    expect(open_case(page)).to_contain_text("Reopened")
    page.get_by_role("link", name="Hand-over", exact=True).click()
    expect(row).to_contain_text(["left", f"follow up yesterday {due:%H:%M}"])
    row.last.click()
    expect(page.get_by_text("Resolve, with follow-up done")).to_be_visible()
    press(page, "5")
    expect(page.get_by_text(f"Resolved case {seen.case_id} and its follow-up")).to_be_visible()
    assert forum.case(message).follow_up_at is None


def test_a_small_laptop_shows_every_section_and_action_and_room_for_the_thread(forum, visit):
    first = forum.post("wren", "crisis", "Some words that go on. " * 40)
    forum.post("wren", "red", "And more of them. " * 40, to=first)
    page = visit("moderator", "/queue", viewport={"width": 1024, "height": 640})

    expect(button(page, "No action needed")).to_be_visible()
    for control in page.locator(".lk-sections-bar a, .st-key-row-tabs button:visible").all():
        expect(control).to_be_in_viewport(ratio=0.99)
    expect(button(page, "No action needed")).to_be_in_viewport(ratio=0.99)
    assert page.locator(".st-key-scroll-thread").bounding_box()["height"] >= 200
