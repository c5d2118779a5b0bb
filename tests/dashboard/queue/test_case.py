from playwright.sync_api import expect

from core.cases.actions import open_case as open_a_case
from core.cases.notes import add_person_note
from core.cases.settings import Guidance
from core.scoring.scorer import score_pending
from db.tables.scoring import ScoreRow
from tests.support.browser import PHONE
from tests.support.moderating import button, double_click, expect_open, open_case, press

MARKUP = "<b>b</b> ![x](http://other.example/x.png) <img src=x> **s** :red[r] $5 or $6 {{ 7*7 }}"
INTERPRETED = "img[src='x'], img[src*='other.example'], .katex, a[href^='javascript']"


def test_members_markup_stays_text_on_every_page(forum, visit):
    whole = {"highlights": (("body", 0, len(MARKUP)), ("title", 0, 5))}
    fields = {"community": MARKUP, "url": "javascript:alert(1)", "title": MARKUP}
    post = forum.post(MARKUP, "crisis", MARKUP, score=whole, **fields)
    forum.post(MARKUP, "green", MARKUP, **fields)
    case = forum.case(post)
    add_person_note(forum.store, forum.actors.moderator, case.person_id, MARKUP)
    page = visit("moderator", "/queue")

    def expect_literal(*selectors):
        for selector in selectors:
            expect(page.locator(selector).filter(has_text=MARKUP).first).to_be_attached()
        expect(page.locator(INTERPRETED)).to_have_count(0)

    expect_literal("[data-case] b", "[data-open-case] h2", "mark", ".lk-message p", ".lk-note")
    button(page, "Filters").click()
    page.get_by_role("combobox", name="Communities").fill("<b>")
    page.get_by_role("option", name=MARKUP).click()
    page.keyboard.press("Escape")
    expect(button(page, "Filters (1)")).to_be_visible()
    expect_literal("[data-testid=stMultiSelect]")

    for link, selectors in (
        ("Hand-over", [".lk-preview"]),
        ("Overview", [".lk-row .lk-clip"]),
        ("Browse", [".lk-thread-row b"]),
    ):
        page.get_by_role("link", name=link, exact=True).click()
        expect(page.get_by_role("heading", name=link, exact=True)).to_be_visible()
        expect_literal(*selectors)
    page.locator(f"a[href='/thread?id={case.thread_id}']").click()
    expect_literal("h1", ".lk-message b", ".lk-message p")


def test_on_a_phone_with_previews_collapsed(forum, visit):
    first = forum.post("plover", "crisis", "Nobody will miss me.")
    other = forum.post("plover", "red", "Another thread.")
    page = visit("moderator", f"/queue?case={forum.case(first).id}", viewport=PHONE)
    for on_screen in (page.locator(".lk-flagged-words"), button(page, "No action needed")):
        expect(on_screen).to_be_in_viewport(ratio=1)

    double_click(button(page, "Claim all 2"))
    expect(open_case(page)).to_contain_text("You have it")
    assert forum.case(other).holder == "Mo"
    double_click(button(page, "Watch this person"))
    expect(open_case(page)).to_contain_text("Watched")
    double_click(button(page, "Stop watching"))
    expect(open_case(page)).not_to_contain_text("Watched")

    button(page, "Filters").click()
    page.get_by_text("Collapse previews").click()
    page.keyboard.press("Escape")
    expect(page.get_by_text("Show the flagged words")).to_be_visible()
    words = page.get_by_text("Nobody will").or_(page.get_by_text("Another thread"))
    expect(words.filter(visible=True)).to_have_count(0)
    page.reload()
    page.get_by_text("Show the flagged words").click()
    expect(words.filter(visible=True)).to_have_count(1)


def test_a_wrong_address_says_so(forum, visit):
    message = forum.post("wren", "red")
    page = visit("moderator", "/queue?case=99999999999999999999&after=x&section=y")

    expect(page.get_by_text("There is no such case")).to_be_visible()
    page.get_by_role("link", name="Go to the top of the queue").click()
    expect_open(page, forum.case(message))


def test_a_case_that_cannot_be_drawn_leaves_the_others_within_reach(site, forum, visit):
    broken, sound = forum.post("plover", "crisis"), forum.post("wren", "red")
    reply = forum.post("gull", "amber", to=broken)
    with forum.store.write() as session:
        session.get_one(ScoreRow, reply).highlights = [["damaged"]]
    page = visit("moderator", "/queue")

    expect(page.get_by_role("alert")).to_contain_text("Something went wrong")
    page.keyboard.press("j")
    expect_open(page, forum.case(sound))

    with forum.store.write() as session:
        session.get_one(ScoreRow, reply).highlights = []
    forum.logged = len(site.log.read_text())


def test_the_coach_judges_a_draft_and_offers_saved_words(forum, visit, models):
    # Someone who appears in no other test, since those share the store.
    post = forum.post("dunlin", None, "I lost my job on Monday and I cannot stop crying.")
    score_pending(forum.store, models)
    seen = open_a_case(forum.store, forum.actors.moderator, post)
    permissions = ["clipboard-read", "clipboard-write"]
    page = visit("moderator", f"/queue?case={seen.case_id}", permissions=permissions)
    advice, draft = page.locator(".lk-advice"), page.get_by_label("Your draft")

    press(page, "d")
    draft.fill("Nobody cares, you pathetic loser. Just kill yourself already.")
    draft.press("Control+Enter")
    expect(advice).to_contain_text("This reads as harmful")
    expect(advice).not_to_contain_text("With it")

    kind = "I'm so sorry about your job. That is a lot to take in. How are you doing today?"
    draft.fill(kind)
    button(page, "Helpline").click()
    page.get_by_role("menuitem", name="Samaritans").click()
    [samaritans] = [line for line in Guidance().helplines if line.name == "Samaritans"]
    expect(draft).to_have_value(f"{kind}\n\nSamaritans: {samaritans.contact}")
    for words in ("Likely helpful", "Without your reply", "With it", "not a promise"):
        expect(advice).to_contain_text(words)

    button(page, "Saved reply").click()
    page.get_by_role("menuitem", name="Checking in").click()
    expect(draft).to_contain_text("see how you are doing")

    button(page, "Copy").click()
    assert page.evaluate("navigator.clipboard.readText()") == draft.input_value()


def test_one_key_copies_the_draft_and_opens_the_post(forum, visit, site):
    url = f"{site.url}/healthz"  # stands in for the forum
    case = forum.case(forum.post("wren", "red", url=url))
    permissions = ["clipboard-read", "clipboard-write"]
    page = visit("moderator", f"/queue?case={case.id}", permissions=permissions)
    press(page, "d")
    draft = page.get_by_label("Your draft")
    draft.fill("Are you safe?")
    expect(page.get_by_role("link", name="Copy and open the post")).to_be_visible()
    with page.context.expect_page() as opened:
        draft.press("Alt+p")
    expect(opened.value).to_have_url(url)
    opened.value.close()
    assert page.evaluate("navigator.clipboard.readText()") == "Are you safe?"
    page.keyboard.type("!")
    expect(draft).to_have_value("Are you safe?!")


def test_the_coach_warns_and_never_praises_in_a_crisis(forum, visit):
    post = forum.post("wren", "crisis", "I am going to end my life tonight.")
    seen = open_a_case(forum.store, forum.actors.moderator, post)
    page = visit("moderator", f"/queue?case={seen.case_id}")
    advice = page.locator(".lk-advice")

    press(page, "d")
    page.get_by_label("Your draft").fill(
        "That is so hard. I respect your decision and hope you find peace. Samaritans: 116 123"
    )
    button(page, "Check").dblclick()
    for words in ("accept a decision to die", "farewell", "Before you send it"):
        expect(advice).to_contain_text(words)
    expect(advice).not_to_contain_text("Likely helpful")


def test_the_thread_sets_apart_quotations_but_not_a_writers_own_marked_lines(forum, visit):
    post = forum.post("wren", "red", "I cannot cope. Nobody knows how bad it is.")
    forum.post("moss", "green", "> Nobody knows how bad it is.\nWe do.\n> hugs", to=post)
    seen = open_a_case(forum.store, forum.actors.moderator, post)
    page = visit("moderator", f"/queue?case={seen.case_id}")
    expect(page.locator(".lk-quote")).to_have_text(["> Nobody knows how bad it is."])
