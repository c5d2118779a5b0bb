from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from sqlalchemy import literal, select

from db.tables.base import UTCDateTime


def test_the_hour_that_repeats_in_autumn_is_stored_as_two_hours(store):
    first = datetime(2026, 10, 25, 1, 30, tzinfo=ZoneInfo("Europe/London"))
    times = [first, first.replace(fold=1), first.astimezone(UTC), None]
    with store.read() as session:
        stored = session.execute(select(*(literal(time, UTCDateTime) for time in times))).one()
    assert [time and time.hour for time in stored] == [0, 1, 0, None]
