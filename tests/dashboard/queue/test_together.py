"""Moderators beside each other, and a forum that keeps moving."""

from playwright.sync_api import expect

from tests.support.moderating import button, double_click, expect_open, look, open_case, press


def test_of_two_moderators_racing_one_wins_and_the_other_is_told(forum, visit):
    message = forum.post("plover", "crisis")
    pages = {"Mo": visit("moderator", "/queue"), "Sam": visit("second_moderator", "/queue")}
    for page in pages.values():
        expect_open(page, forum.case(message))
        look(page)

    for page in pages.values():
        page.keyboard.press("a")

    for page in pages.values():
        expect(open_case(page)).to_contain_text(" it until")
    winner_name = forum.case(message).holder
    winner = pages.pop(winner_name)
    [(loser_name, loser)] = pages.items()
    expect(open_case(winner)).to_contain_text("You have it")
    expect(loser.get_by_role("alert")).to_contain_text(f"{winner_name} claimed case")
    expect(loser.locator("[data-case]")).to_contain_text(f"{winner_name} has it")

    press(loser, "5")
    expect(loser.get_by_role("alert")).not_to_contain_text("claimed case")
    assert forum.case(message).closed_at is None

    winner.get_by_role("link", name="Hand-over", exact=True).click()
    expect(winner.locator("[data-case]")).to_contain_text("You have it")
    winner.get_by_label("What they should know").fill("Waiting for the duty lead")
    button(winner, "Offer the hand-over").click()
    expect(winner.get_by_text("Waiting for a colleague to accept")).to_be_visible()
    assert forum.case(message).holder == winner_name

    loser.get_by_role("link", name="Read it").click()
    expect(loser.get_by_text("Waiting for the duty lead")).to_be_visible()
    double_click(button(loser, "Accept the hand-over"))
    expect(loser.locator("[data-case]")).to_contain_text("You have it")
    assert forum.case(message).holder == loser_name


def test_news_appears_by_itself_and_cannot_be_closed_unseen(forum, visit):
    message = forum.post("wren", "red")
    page = visit("moderator", "/queue")
    press(page, "a")
    expect(open_case(page)).to_contain_text("You have it")
    press(page, "n")
    note = page.get_by_label("Note, for moderators")
    note.press_sequentially("Half a thou")

    forum.post("plover", "crisis")
    worse = forum.post("wren", "crisis", "It is much worse now.", to=message)
    forum.delete(worse)

    expect(page.locator("[data-case]")).to_have_count(2)
    expect(page.get_by_text("This case has changed.")).to_be_visible()
    expect(page.get_by_text(f"A message in case {forum.case(message).id} was")).to_be_visible()
    expect_open(page, forum.case(message))
    expect(open_case(page)).not_to_contain_text("much worse")
    expect(note).to_have_value("Half a thou")
    expect(note).to_be_focused()

    page.keyboard.press("Escape")
    press(page, "5")
    expect(page.get_by_role("alert")).to_contain_text("changed")
    expect(open_case(page)).to_contain_text("It is much worse now.")
    assert forum.case(message).closed_at is None

    page.locator("[data-case]", has_text="plover").click()
    expect(open_case(page)).to_contain_text("plover")
    page.go_back()
    expect_open(page, forum.case(message))
    press(page, "n")
    expect(note).to_have_value("Half a thou")

    page.keyboard.press("Escape")
    forum.post("tern", None, "A reply that is not scored yet.", to=message)
    expect(page.get_by_text("There is more in this thread.")).to_be_visible()
    page.keyboard.press("v")
    expect(page.locator(".lk-message").last).to_contain_text("Not scored")


def test_bulk_close_takes_only_the_amber_cases_that_were_shown(forum, visit):
    shown, risen = forum.post("ash", "amber"), forum.post("elm", "amber")
    page = visit("moderator", "/queue?section=waiting")
    button(page, "Close these 2").click()
    expect(page.get_by_role("heading", name="Close 2 amber cases")).to_be_visible()

    later = forum.post("oak", "amber")
    forum.post("elm", "crisis", to=risen)
    expect(page.get_by_text("1 crisis case is not in this list")).to_be_visible()
    page.get_by_role("combobox", name="Outcome").click()
    page.get_by_role("option", name="Supported by members").click()
    double_click(button(page, "Close 2 cases"))

    expect(page.get_by_text("Closed 1 case; 1 left open")).to_be_visible()
    outcomes = [forum.case(message).outcome for message in (shown, risen, later)]
    assert outcomes == ["Supported by members", None, None]


def test_a_members_cases_are_one_row_and_close_together_only_as_shown(forum, visit):
    abuse = {"concerns": ("abuse",)}
    posts = [forum.post("wren", "crisis", "The first."), forum.post("wren", "red", "The second.")]
    forum.post("finch", "red", score=abuse)
    page = visit("moderator", "/queue")
    expect(page.locator("[data-case]")).to_have_count(2)
    expect(open_case(page)).to_contain_text("The second.")
    press(page, "a")
    expect(page.get_by_text("Claimed 2 cases")).to_be_visible()

    press(page, "m")
    expect(page.locator(".lk-together .lk-flagged-words")).to_have_text(
        ["The first.", "The second."]
    )
    posts.append(forum.post("wren", "red", "The third."))
    press(page, "5")
    expect(page.get_by_text("Resolved 2 cases together")).to_be_visible()
    assert [bool(forum.case(post).closed_at) for post in posts] == [True, True, False]
    expect(page.get_by_role("heading", name="Abuse protocol")).to_be_visible()

    button(page, "Filters").click()
    page.get_by_role("combobox", name="Concerns").click()
    page.get_by_role("option", name="Abuse disclosed").click()
    expect(page.locator("[data-case] .lk-concerns")).to_have_text(["Abuse disclosed"])


def test_two_moderators_are_given_different_cases_but_never_a_lower_level(forum, visit):
    first, second = (forum.case(forum.post(name, "crisis")) for name in ("wren", "finch"))
    forum.post("lark", "red")
    expect_open(visit("moderator", "/queue"), first)
    expect_open(visit("second_moderator", "/queue"), second)
    expect_open(visit("admin", "/queue"), first)
