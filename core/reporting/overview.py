"""The Overview page: volume, response times, unanswered posts and spot checks.

In a spot check a person labels a sampled green message, which tells how much the model misses.
The figures name nobody, so every role may see them.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta

import numpy as np
from sqlalchemy.orm import Session

from classifiers.evaluation.metrics import share_interval
from core import clock
from core.accounts.access import Actor, Permission, require
from core.cases.decisions import case_transaction, remember
from core.cases.labels import give_label
from core.cases.settings import QueueSettings
from core.cases.transaction import MERGED
from core.errors import CaseChanged, InvalidInputError, NotFoundError
from core.levels import CASE_LEVELS, label_of
from core.store import Store
from db.cases import listing
from db.reporting import overview
from db.reporting.counts import hourly_counts
from db.tables.cases import UNDONE, Level, Origin
from db.tables.reporting import SpotCheckRow

_OFFERED_FOR = timedelta(days=7)
SPOT_CHECKED = "Labelled a spot check"  # how undo names one

_LONGEST_PERIOD_DAYS = 366
_MOST_UNANSWERED = 1000  # counted no further
_NOT_CASES = (MERGED, UNDONE)


@dataclass(frozen=True, slots=True)
class HourlyVolume:
    hour: datetime
    level: str  # crisis, red, unread, amber or green
    messages: int


@dataclass(frozen=True, slots=True)
class Wait:
    """How long it took, among the cases in which it has happened."""

    cases: int
    median: timedelta
    p90: timedelta


@dataclass(frozen=True, slots=True)
class LevelFigures:
    level: str
    cases: int  # that first opened at this level
    openings: int  # that reached it, reopenings too: what the figures below are about
    answered: int
    past_deadline: int  # closed late, or late and still open
    first_claim: Wait | None
    first_staff_reply: Wait | None


@dataclass(frozen=True, slots=True)
class MissEstimate:
    """The share of the model's green messages that a person found to be red or crisis."""

    checked: int
    missed_urgent: int
    missed_amber: int
    low: float  # a 95% interval for that share
    high: float
    green_messages: int  # in the period, to turn the share into a number


@dataclass(frozen=True, slots=True)
class Overview:
    since: datetime
    until: datetime
    messages: int  # scored or not
    volume: tuple[HourlyVolume, ...]
    levels: tuple[LevelFigures, ...]
    overdue_now: int
    unanswered_posts: int
    misses: MissEstimate | None  # None until a spot check is done


@dataclass(frozen=True, slots=True)
class ListedPost:
    """A message that is listed outside its thread."""

    message_id: int
    thread_id: int
    level: str | None
    community: str | None
    written_at: datetime
    title: str = field(repr=False)
    body: str = field(repr=False)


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
            messages=overview.count_messages(session, since, _end(now)),
            volume=volume,
            levels=_level_figures(session, since, now),
            overdue_now=listing.count_open(session, [], now).overdue,
            unanswered_posts=overview.count_unanswered(session, since, bots, _MOST_UNANSWERED),
            misses=_estimate_misses(session, since, greens),
        )


def unanswered_posts(
    store: Store, actor: Actor, days: int = 7, limit: int = 20
) -> tuple[ListedPost, ...]:
    """Threads in which nobody but the author has written: most urgent first, then oldest."""
    require(store, actor, Permission.WORK_CASES)
    since = _start(clock.now(), days)
    with store.read() as session:
        bots = QueueSettings.load(session).bot_names
        found: list[int] = []
        for label in (*CASE_LEVELS, None, "green"):
            if len(found) < limit:
                found += overview.unanswered(session, since, bots, label, limit - len(found))
        return tuple(ListedPost(*row) for row in overview.posts(session, found))


def list_spot_checks(store: Store, actor: Actor, limit: int = 5) -> tuple[ListedPost, ...]:
    require(store, actor, Permission.WORK_CASES)
    with store.read() as session:
        waiting = overview.unchecked(session, clock.now() - _OFFERED_FOR, limit)
        return tuple(ListedPost(*row) for row in overview.posts(session, waiting))


def check_spot(store: Store, actor: Actor, message_id: int, label: str) -> None:
    """Label a sampled message. Anything but green opens a case."""
    require(store, actor, Permission.WORK_CASES)
    with case_transaction(store, actor) as tx:
        check = tx.session.get(SpotCheckRow, message_id)
        if check is None:
            raise NotFoundError(f"Message {message_id} is not in the sample.")
        if check.verdict == label:
            return
        if check.verdict or not overview.is_as_sampled(tx.session, message_id):
            raise CaseChanged("This message has been checked or has changed since it was shown.")
        earlier = give_label(tx, message_id, label, None, origin=Origin.SPOT_CHECK)
        remember(tx, f"{SPOT_CHECKED} {label}", earlier)


def _estimate_misses(session: Session, since: datetime, green_messages: int) -> MissEstimate | None:
    verdicts = overview.verdict_counts(session, since)
    checked = sum(verdicts.values())
    if not checked:
        return None
    missed = verdicts.get("red", 0) + verdicts.get("crisis", 0)
    low, high = share_interval(missed, checked)
    return MissEstimate(checked, missed, verdicts.get("amber", 0), low, high, green_messages)


def _start(now: datetime, days: int) -> datetime:
    if not 1 <= days <= _LONGEST_PERIOD_DAYS:
        raise InvalidInputError(f"The overview covers 1 to {_LONGEST_PERIOD_DAYS} days.")
    return now.replace(minute=0, second=0, microsecond=0) - timedelta(days=days)


def _end(now: datetime) -> datetime:
    """Of the present hour, which the hourly counts take whole."""
    return now.replace(minute=0, second=0, microsecond=0) + timedelta(hours=1)


def _level_figures(session: Session, since: datetime, now: datetime) -> tuple[LevelFigures, ...]:
    cases = overview.count_cases(session, since, _end(now))
    totals = overview.level_totals(session, since, now, _NOT_CASES)
    claims, replies = defaultdict(list), defaultdict(list)
    for level, start, claimed_at, reply_seconds in overview.response_times(
        session, since, _NOT_CASES
    ):
        if claimed_at is not None:
            claims[level].append(max(0.0, (claimed_at - start).total_seconds()))
        if reply_seconds is not None:
            replies[level].append(reply_seconds)
    return tuple(
        LevelFigures(
            label_of(level),
            cases.get(level, 0),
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
