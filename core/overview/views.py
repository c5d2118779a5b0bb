"""What the Overview page is given."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta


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
    cases: int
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
    volume: tuple[HourlyVolume, ...]
    levels: tuple[LevelFigures, ...]
    overdue_now: int
    unanswered_posts: int
    misses: MissEstimate | None  # None until a spot check is done


@dataclass(frozen=True, slots=True)
class Post:
    """A message that is listed outside its thread."""

    message_id: int
    thread_id: int
    level: str | None
    community: str | None
    written_at: datetime
    title: str = field(repr=False)
    body: str = field(repr=False)
