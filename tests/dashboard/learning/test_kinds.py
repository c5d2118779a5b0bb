from playwright.sync_api import expect
from sqlalchemy import delete

from core.accounts.audit import read_trail
from core.cases.languages import change_languages, list_languages
from db.tables.scoring import HeadsRow
from tests.support.learning import add_retired_version
from tests.support.moderating import button, double_click, look, open_case

CRUEL = "Sending hugs. Nobody would miss you."


def test_a_moderator_sees_the_concern_the_harm_and_the_language(forum, visit):
    grave = {"concerns": ("suicide",), "marks": ("imminent", "minor"), "language": "es"}
    post = forum.post("farol", "crisis", "Esta noche me quito la vida.", score=grave)
    harmful = {"reply": "harmful", "helpfulness": 0.1, "harms": ("encourages",)}
    forum.post("stoat", "green", CRUEL, post, harmful | {"harmful_sentence": ("body", 14, 36)})
    forum.post("mali", "unread", "วันนี้อากาศดี", post, {"language": "th"})
    page = visit("moderator", f"/queue?case={forum.case(post).id}")

    expect(page.locator("[data-case] .lk-concerns")).to_have_text(
        [
            "Imminent · Suicidal thoughts · Received a harmful reply",
            "Harmful reply",
            "Needs reading",
        ]
    )
    expect(page.locator("[data-case] .lk-reasons")).to_have_text(
        ["Says they are under 18", "Encourages suicide, self-harm or starving"]
    )
    expect(page.locator("[data-case]")).to_contain_text(["In Spanish", "stoat", "In Thai"])
    first, reply, unread = (page.locator(".lk-message").nth(number) for number in range(3))
    words = ["Suicidal thoughts", "Happening now", "Says they are under 18", "In Spanish"]
    for place in (open_case(page).locator(".lk-flagged"), first):
        expect(place.locator(".lk-chip")).to_contain_text(words)
    for place in (open_case(page), reply):
        expect(place).to_contain_text("Encourages suicide, self-harm or starving")
        expect(place.locator("mark")).to_have_text("Nobody would miss you.")
    expect(unread).to_contain_text("In Thai, so a person must read it")


def test_the_model_page_says_that_a_version_was_retired(site, visit):
    add_retired_version(site.store, "older")
    try:
        page = visit("analyst", "/model")
        notice = page.get_by_role("status").filter(has_text="is no longer in use")
        expect(notice).to_contain_text("will be learned again automatically")
        expect(page.locator(".st-key-version-0")).to_contain_text("In use")
        expect(page.get_by_text("For an earlier encoder")).to_be_visible()
    finally:
        with site.store.write() as session:
            session.execute(delete(HeadsRow))


def test_an_admin_accepts_a_language_without_undoing_a_colleagues_choice(site, visit):
    store, admin = site.store, site.actors.admin
    page = visit("admin", "/settings?section=Languages")
    page.get_by_role("combobox").fill("Welsh")
    page.get_by_role("option", name="Welsh (not measured)").click()
    page.keyboard.press("Escape")
    change_languages(store, admin, accept=["es"])
    try:
        double_click(button(page, "Save"))
        expect(page.get_by_role("row", name="Welsh")).to_contain_text("Not measured")
        look(page)
        expect(page.get_by_text("Saved.")).to_be_visible()
        assert [each.code for each in list_languages(store, admin) if each.accepted] == ["es", "cy"]
        latest, before, *_ = read_trail(store, admin, topic="settings")
        assert (before.details["new"], latest.details["new"]) == (["es"], ["cy", "es"])
    finally:
        change_languages(store, admin, withdraw=["es", "cy"])
