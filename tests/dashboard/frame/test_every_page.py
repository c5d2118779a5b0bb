"""What holds on all pages. The fixtures also fail on any request to another host."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from core import clock
from core.accounts.disclosure import disclose
from core.cases.actions import resolve_case
from core.cases.detail import thread_cases
from core.cases.notes import add_case_note
from core.cases.settings import QueueSettings
from core.message import Message
from core.threads.reading import list_threads
from dashboard.errors import UNEXPECTED
from dashboard.navigation import PAGES
from db.threads.filters import Filters
from tests.support.browser import PHONE, settle
from tests.support.forum import add, judge, judgement

BODY = "Marram grass. ![x](http://other.example/x) <img src=//other.example/y> dun@example.org"
URL = "https://forum.example/t/17"
CONTRAST = {"runOnly": ["color-contrast"], "resultTypes": ["violations"]}


def poor_contrast(page):
    violations = Axe().run(page, options=CONTRAST).response["violations"]
    return [(node["html"], node["any"][0]["message"]) for v in violations for node in v["nodes"]]


@pytest.fixture(scope="module")
def queries(site):
    """A crisis, a reply and a note for pages to show; and the query that shows them on each."""
    shared = {"thread_id": "frame", "community": "frame", "url": URL, "created_at": clock.now()}
    ids = add(
        site.store,
        Message(id="frame", author="Dunlin_7", title="A title on sleet", body=BODY, **shared),
        Message(id="frame-2", author="Knot_3", body="I am here, Dunlin_7.", **shared),
    )
    reply = judgement(reply="generic", helpfulness=0.7, p_harmful=0.0)
    judge(site.store, {ids["frame"]: "crisis", ids["frame-2"]: reply})
    moderator = site.actors.moderator
    [thread] = list_threads(site.store, moderator, Filters(communities=("frame",))).rows
    [case] = thread_cases(site.store, moderator, thread.id)
    seen = add_case_note(site.store, moderator, case.id, "Rang their warden")
    yield {"queue": f"?case={case.id}", "thread": f"?id={thread.id}"}
    resolve_case(site.store, moderator, seen, QueueSettings().outcomes[0])


def go(page, entry, queries):
    """As a link within the app does, without loading it again."""
    page.evaluate(
        "path => history.pushState(null, '', path)", f"/{entry.path}{queries.get(entry.path, '')}"
    )
    page.evaluate("dispatchEvent(new PopStateEvent('popstate'))")
    expect(page).to_have_title(f"{entry.title} · Lightkeeper")
    settle(page)


@pytest.mark.parametrize(
    "look",
    [{"color_scheme": "light"}, {"color_scheme": "dark", "viewport": PHONE}],
    ids=["light", "dark-phone"],
)
def test_each_page_draws_readably_within_the_screen(visit, queries, look):
    page = visit("admin", "/account", **look)
    for entry in PAGES:
        go(page, entry, queries)
        expect(page.get_by_text(UNEXPECTED)).to_have_count(0)
        assert poor_contrast(page) == [], entry.path
        overflow = page.get_by_test_id("stMain").evaluate("e => e.scrollWidth - e.clientWidth")
        assert overflow <= 0, entry.path
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    assert poor_contrast(page) == []


@pytest.mark.parametrize(
    ("username", "expected"),
    [
        ("moderator", {"sleet", "Marram", "Dunlin_7", "Knot_3", "dun@example", URL, "warden"}),
        ("researcher", {"sleet", "Marram"}),
        ("analyst", set()),
    ],
)
def test_a_browser_is_sent_only_what_its_role_may_read(site, visit, queries, username, expected):
    page, frames = visit(username, "/account"), []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda f: frames.append(f)))
    page.reload()
    settle(page)
    for entry in PAGES:
        if getattr(site.actors, username).can(entry.permission):
            go(page, entry, queries)
            expect(page.get_by_text(UNEXPECTED)).to_have_count(0)
    private = ("sleet", "Marram", "Dunlin_7", "Knot_3", "dun@example", URL, "warden")
    assert {words for words in private if words.encode() in b"".join(frames)} == expected


def test_an_admin_follows_a_pseudonym_to_its_thread(site, visit, queries):
    page = visit("admin", "/reveal")
    pseudonym = disclose(site.store, site.actors.analyst).name("forum", "Dunlin_7")
    page.get_by_label("Pseudonym").fill(pseudonym)
    page.get_by_role("button", name="Reveal").click()
    expect(page.get_by_role("heading", name="Dunlin_7")).to_be_visible()
    page.get_by_role("link", name="sleet").click()
    expect(page.get_by_text("I am here, Dunlin_7.")).to_be_visible()
