from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from dashboard.components.times import clock, due

NOW = datetime(2026, 3, 10, 23, 30, tzinfo=UTC)
TOKYO = ZoneInfo("Asia/Tokyo")


@pytest.mark.parametrize(
    ("minutes", "words"),
    [
        (0.5, "under 1 min left"),
        (14, "14 min left"),
        (-75, "1 h 15 min overdue"),
        (-600, "10 h overdue"),
        (4400, "3 days left"),
    ],
)
def test_time_to_a_deadline(minutes, words):
    assert due(NOW + timedelta(minutes=minutes), NOW) == words


@pytest.mark.parametrize(
    ("hours", "zone", "words"),
    [
        (-10, UTC, "today 13:30"),
        (-10, TOKYO, "yesterday 22:30"),
        (1, UTC, "tomorrow 00:30"),
        (-240, UTC, "28 Feb 23:30"),
        (-2400, TOKYO, "1 Dec 2025 08:30"),
    ],
)
def test_the_clock_is_the_viewers(hours, zone, words):
    assert clock(NOW + timedelta(hours=hours), NOW, zone) == words


def test_a_time_that_was_cut_to_its_day_stays_on_that_day():
    midnight = datetime(2026, 3, 10, tzinfo=UTC)

    assert clock(midnight, NOW, ZoneInfo("America/Denver"), exact=False) == "10 Mar 2026"
