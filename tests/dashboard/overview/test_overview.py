from datetime import UTC, datetime, timedelta
from types import SimpleNamespace
from zoneinfo import ZoneInfo

from playwright.sync_api import expect

from core.cases.settings import QueueSettings
from core.reporting.overview import HourlyVolume, check_spot, list_spot_checks
from dashboard.overview.volume import volume_figure
from tests.support.moderating import button, double_click, press


def sample_greens(store, percent):
    with store.write() as session:
        QueueSettings(spot_check_percent=percent).save(session)


def test_a_spot_check_that_finds_a_crisis_opens_a_case(forum, visit):
    store, moderator = forum.store, forum.actors.moderator
    for post in list_spot_checks(store, moderator, limit=100):
        check_spot(store, moderator, post.message_id, "green")
    sample_greens(store, 100)
    missed = forum.post("wren", "green", "I have given the cat to my sister.")
    sample_greens(store, QueueSettings().spot_check_percent)
    page = visit("moderator", "/overview")

    expect(page.locator(".st-key-spot-check")).to_contain_text("given the cat")
    expect(page.locator(".js-plotly-plot")).to_contain_text("Green:")
    double_click(button(page, "● Green"))
    expect(page.get_by_text("Checked.", exact=True)).to_be_visible()
    double_click(button(page, "Undo"))
    expect(page.get_by_text("Label it again")).to_be_visible()
    expect(page.locator(".st-key-spot-check")).to_contain_text("given the cat")
    press(page, "1")

    expect(page.get_by_text("1 proved red or crisis")).to_be_visible()
    expect(page.get_by_text("No spot check is waiting")).to_be_visible()
    assert forum.case(missed).level == "crisis"


def test_no_message_is_lost_in_the_hour_when_the_clocks_go_back():
    start = datetime(2026, 10, 25, tzinfo=UTC)
    volume = [HourlyVolume(start + timedelta(hours=n), "crisis", n + 1) for n in range(3)]
    overview = SimpleNamespace(since=start, until=start + timedelta(hours=3), volume=volume)

    [crises, *_], _ = volume_figure(overview, ZoneInfo("Europe/London"))

    assert (crises["x"], crises["y"]) == (["2026-10-25 01:00", "2026-10-25 02:00"], [3, 3])


def test_the_monthly_report_shows_how_the_team_responded_with_the_rest(forum, visit):
    forum.post("ash", "crisis")
    page = visit("analyst", "/report")
    expect(page.get_by_text("Messages and people, by label")).to_be_visible()
    expect(page.get_by_role("heading", name="How the team responded")).to_be_visible()
