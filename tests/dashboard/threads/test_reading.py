from playwright.sync_api import expect

from classifiers.records import Forecast
from core.accounts.access import COMMAND_LINE
from tests.support.forum import erase_regardless
from tests.support.moderating import button, double_click


def reply(kind, helpfulness, *reasons, forecast=0.0):
    ahead = Forecast(forecast - 0.4, forecast, forecast + 0.4, forecast)
    return {"reply": kind, "helpfulness": helpfulness, "reply_reasons": reasons, "forecast": ahead}


def test_browse_to_a_thread_sort_its_replies_and_correct_it(forum, visit):
    opening = {"tone": -0.6, "forecast": Forecast(-0.4, 0.0, 0.4, 0.0)}
    post = forum.post("wren", "red", title="A bad week", score=opening)
    weak = forum.post("gull", "green", to=post, score=reply("unhelpful", 0.1234, "brief"))
    forum.post("tern", "green", to=post, score=reply("specific", 0.9, "question", forecast=0.3))
    forum.post("skua", None, to=post)
    for number in range(26):
        forum.post("knot", "green", title=f"Quiet day {number}")
    page = visit("moderator", "/browse")
    rows, messages = page.locator(".lk-thread-row"), page.locator(".lk-message")

    expect(rows).to_have_count(25)
    double_click(button(page, "Older"))
    expect(rows.first).to_contain_text("Quiet day 0")
    button(page, "▲ Red").click()
    expect(rows.first).to_contain_text("A bad week")
    rows.first.click()

    expect(messages).to_contain_text(
        ["wren", "Unlikely to help · Very brief", "Likely helpful · Asks a question", "Not scored"]
    )
    expect(page.locator(".lk-thread")).not_to_contain_text("0.12")
    expect(page.get_by_text("+0.3, likely between −0.1 and +0.7")).to_be_visible()
    expect(page.get_by_text("#3 by tern moved it most")).to_be_visible()
    expect(page.locator(".js-plotly-plot .textpoint")).to_have_text(["Red"])

    page.get_by_role("link", name="Most helpful first").click()
    expect(messages).to_contain_text(["wren", "tern", "gull", "skua"])

    page.get_by_role("link", name="#2 · Label").click()
    double_click(button(page, "■ Amber"))
    expect(messages.nth(2)).to_contain_text("Labelled by a person; the model said green")
    button(page, "Helpful, generic").click()
    expect(page.get_by_text("Marked #2")).to_be_visible()
    marked = messages.filter(has_text="Helpful, generic · Marked by a person")
    expect(marked).to_contain_text("gull")
    expect(marked).not_to_contain_text("Unlikely to help")
    double_click(button(page, "Open a case"))
    expect(page.get_by_text("#2 has a case")).to_be_visible()
    assert forum.case(weak).section == "amber"  # it awaits no replies

    page.locator(f".st-key-resolve-{forum.case(post).id}-{forum.case(post).version}").get_by_role(
        "button"
    ).click()
    double_click(page.get_by_role("menuitem", name="Contacted privately"))
    expect(page.get_by_text(f"Resolved case {forum.case(post).id}")).to_be_visible()
    assert forum.case(post).outcome == "Contacted privately"

    page.get_by_role("link", name="Browse", exact=True).click()
    expect(rows.first).to_contain_text("A bad week")


def test_lists_and_headings_tell_an_erased_member_from_an_unknown_one(forum, visit):
    for name in (None, "turnstone"):
        forum.post(name, "green")
    erase_regardless(forum.store, COMMAND_LINE, "turnstone")
    page = visit("moderator", "/browse")
    rows = page.locator(".lk-thread-row")
    expect(rows).to_contain_text(["Erased member", "Unknown member"])
    rows.filter(has_text="Erased member").click()
    expect(page.locator(".st-key-case-head")).to_contain_text("Erased member")
