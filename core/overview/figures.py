"""The numbers of the Overview page. They name nobody, so every role may see them."""

from collections import defaultdict
from datetime import datetime, timedelta

import numpy as np
from sqlalchemy.orm import Session

from core import clock
from core.accounts.access import require
from core.accounts.actors import Actor
from core.accounts.permissions import Permission
from core.cases.desk import MERGED, UNDONE
from core.cases.levels import CASE_LEVELS, label_of
from core.cases.settings import QueueSettings
from core.errors import InvalidInputError
from core.overview.spot_checks import estimate_misses
from core.overview.views import HourlyVolume, LevelFigures, Overview, Post, Wait
from core.store import Store
from db.cases import listing
from db.cases.tables import Level
from db.overview import figures
from db.overview.counts import hourly_counts

LONGEST_PERIOD_DAYS = 366
MOST_UNANSWERED = 1000  # counted no further
_NOT_CASES = (MERGED, UNDONE)


def get_overview(store: Store, actor: Actor, days: int = 7) -> Overview:
    require(store, actor, Permission.VIEW_OVERVIEW)
    now = clock.now()
    since = _start(now, days)
    with store.read() as session:
        volume = tuple(HourlyVolume(*row) for row in hourly_counts(session, since, now))
        greens = sum(hour.messages for hour in volume if hour.level == "green")
        bots = QueueSettings.load(session).bot_names
        return Overview(
            since=since,
            until=now,
            volume=volume,
            levels=_level_figures(session, since, now),
            overdue_now=sum(late for *_, late in listing.count_active(session, [], now)),
            unanswered_posts=figures.count_unanswered(session, since, bots, MOST_UNANSWERED),
            misses=estimate_misses(session, since, greens),
        )


def unanswered_posts(
    store: Store, actor: Actor, days: int = 7, limit: int = 20
) -> tuple[Post, ...]:
    """Threads in which nobody but the author has written: most urgent first, then oldest."""
    require(store, actor, Permission.WORK_CASES)
    since = _start(clock.now(), days)
    with store.read() as session:
        bots = QueueSettings.load(session).bot_names
        found: list[int] = []
        for label in (*CASE_LEVELS, None, "green"):
            if len(found) < limit:
                found += figures.unanswered(session, since, bots, label, limit - len(found))
        return tuple(Post(*row) for row in figures.posts(session, found))


def _start(now: datetime, days: int) -> datetime:
    if not 1 <= days <= LONGEST_PERIOD_DAYS:
        raise InvalidInputError(f"The overview covers 1 to {LONGEST_PERIOD_DAYS} days.")
    return now.replace(minute=0, second=0, microsecond=0) - timedelta(days=days)


def _level_figures(session: Session, since: datetime, now: datetime) -> tuple[LevelFigures, ...]:
    totals = figures.level_totals(session, since, now, _NOT_CASES)
    claims, replies = defaultdict(list), defaultdict(list)
    for level, start, claimed_at, reply_seconds in figures.response_times(
        session, since, _NOT_CASES
    ):
        if claimed_at is not None:
            claims[level].append(max(0.0, (claimed_at - start).total_seconds()))
        if reply_seconds is not None:
            replies[level].append(reply_seconds)
    return tuple(
        LevelFigures(
            label_of(level),
            *totals.get(level, (0, 0, 0)),
            _wait(claims[level]),
            _wait(replies[level]),
        )
        for level in Level
        if level != Level.GREEN
    )


def _wait(seconds: list[float]) -> Wait | None:
    if not seconds:
        return None
    median, p90 = np.percentile(seconds, [50, 90])
    return Wait(len(seconds), timedelta(seconds=median), timedelta(seconds=p90))
