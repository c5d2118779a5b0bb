from dataclasses import replace

from playwright.sync_api import expect

from core.accounts.access import COMMAND_LINE
from core.scoring.scorer import score_pending
from tests.support.forum import erase_regardless
from tests.support.moderating import button, open_case, press

GOODBYE = "I am going to kill myself tonight. Goodbye everyone."
MARKUP = "The soup was <b>lovely</b>, thank you for the recipe."


def test_a_goodbye_that_was_deleted_at_once_is_shown_again_after_undo(forum, visit, models):
    post = forum.post("plover", None, GOODBYE)
    forum.delete(post)
    score_pending(forum.store, models)
    page = visit("moderator", f"/queue?case={forum.case(post).id}")
    expect(open_case(page)).to_contain_text(GOODBYE)
    expect(open_case(page)).to_contain_text("Deleted on the forum since")

    page.wait_for_timeout(600)
    button(page, "No action needed").click()
    expect(open_case(page)).to_have_count(0)
    press(page, "u")
    expect(open_case(page)).to_contain_text(GOODBYE)


def test_a_held_post_and_a_wording_in_doubt_are_shown_as_such(forum, visit, models):
    post = forum.post("wren", None, MARKUP, held=True)
    forum.add(replace(forum.sent[post], body=GOODBYE, created_at=None), live=False)
    score_pending(forum.store, models)
    page = visit("moderator", f"/queue?case={forum.case(post).id}")
    expect(open_case(page)).to_contain_text("Held for approval")
    message = page.locator(".lk-message")
    expect(message).to_contain_text("Held for approval")
    message.get_by_text("1 other wording came under this id").click()
    expect(message.get_by_text(MARKUP)).to_be_visible()


def test_a_case_tells_an_erased_member_from_an_unknown_one(forum, visit, models):
    posts = [forum.post(name, None, GOODBYE) for name in ("plover", None)]
    score_pending(forum.store, models)
    cases = [forum.case(post).id for post in posts]
    erase_regardless(forum.store, COMMAND_LINE, "plover", source=forum.community)
    for case, heading in zip(cases, ("Erased member", "Unknown member"), strict=True):
        page = visit("moderator", f"/queue?case={case}")
        expect(open_case(page).locator("h2")).to_have_text(heading)
