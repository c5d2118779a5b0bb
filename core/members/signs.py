"""Signs that a member needs a look, and the rules that read them from one member's messages.

They are plain rules on labels and times. None predicts anything, and none opens or lowers a case.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from enum import StrEnum
from itertools import groupby, takewhile
from statistics import fmean
from typing import Self
from zoneinfo import ZoneInfo, available_timezones

from pydantic import Field, field_validator
from sqlalchemy.orm import Session

from core.cases.settings import QueueSettings
from core.levels import BY_GRAVITY, gravest, is_graver, is_urgent, label_of
from core.phrasing import counted
from core.stored_settings import StoredSettings
from db.members.signs import Written, histories
from db.tables.cases import Level

LISTED_FOR = timedelta(days=30)  # after a sign's newest message
LOOK_BACK = timedelta(weeks=8)  # before it

LATEST_DAYS = 3
SHORTEST_DECLINE = timedelta(days=10)
SHORTEST_RUN = timedelta(days=2)
LEVEL_RISE = 0.5  # on average, where green, amber, red and crisis are a step apart
TONE_FALL = 0.3
CALM_FOR = timedelta(days=14)  # a calm that has lasted longer is no longer sudden
QUIET_AFTER_GOODBYE, QUIET_AFTER_CRISIS = timedelta(days=1), timedelta(days=2)
SAME_OCCASION = timedelta(days=1)
LOAD_PERIOD = timedelta(days=14)
HEAVY_LOAD = 12  # replies, with each at night counted twice
PEOPLE_SUPPORTED = 5
NIGHT_HOURS = (23, 0, 1, 2, 3, 4, 5)
CLUSTER_PEOPLE, CLUSTER_PERIOD = 3, timedelta(days=7)

_STEPS: dict[int, int] = {Level.GREEN: 0, Level.AMBER: 1, Level.RED: 2, Level.CRISIS: 3}


class SignKind(StrEnum):
    """In the order of the list: the stored code, its heading, and its rule in words."""

    heading: str
    rule: str

    APPROACHES = (
        "approaches",
        "Approaches to children",
        "They have invited two or more children to private contact, pictures, meeting or secrecy. "
        "This stays listed, however long ago it was.",
    )
    UNDERAGE = (
        "underage",
        "Below the minimum age",
        "By what they have said, or a moderator has put, they are younger than the forum allows.",
    )
    CALM = (
        "calm",
        "Sudden calm",
        "They were getting worse, or had a run of hard days (amber or graver), and within "
        f"{CALM_FOR.days} days their messages turned green. It may be recovery. It may also follow "
        "a decision to die.",
    )
    CLUSTER = (
        "cluster",
        "Clusters",
        f"{CLUSTER_PEOPLE} or more people at red or above, in several threads within "
        f"{CLUSTER_PERIOD.days} days, whose messages read alike and share a name or an unusual "
        "word. Others who used it then are listed too, unless it is an everyday word here.",
    )
    QUIET = (
        "quiet",
        "Gone quiet",
        "They stopped writing within a day of a crisis or a goodbye, and have been silent for two "
        "days, or for one after a goodbye.",
    )
    WORSE = (
        "worse",
        "Getting worse",
        "Two of their last three days of writing were hard (amber or graver), and those days are "
        f"graver, or lower in tone, than their early ones in the last {LOOK_BACK.days // 7} weeks.",
    )
    STRAINED = (
        "strained",
        "Supporters under strain",
        f"{HEAVY_LOAD} or more replies to {PEOPLE_SUPPORTED} or more people in {LOAD_PERIOD.days} "
        "days, with each reply at night counted twice. Most were green, but one of their last "
        "five messages is amber or graver.",
    )

    def __new__(cls, code: str, heading: str = "", rule: str = "") -> Self:
        kind = str.__new__(cls, code)
        kind._value_, kind.heading, kind.rule = code, heading, rule
        return kind


@dataclass(frozen=True, slots=True, repr=False)
class Sign:
    kind: SignKind
    person_id: int
    message_id: int  # their own, and the newest evidence: with another, they need another look
    written_at: datetime
    why: str
    entry: int | None = None  # a message id that is shared by members who are listed together


class MemberSettings(StoredSettings):
    key = "members"

    time_zone: str = Field(
        "UTC", title="Most members' time zone", description="Such as Europe/London."
    )

    @field_validator("time_zone")
    @classmethod
    def _is_known(cls, typed: str) -> str:
        known = {name.casefold(): name for name in available_timezones()}
        if (name := known.get(typed.strip().casefold())) is None:
            raise ValueError("Give a time zone such as Europe/London")
        return name


@dataclass(frozen=True, slots=True)
class _Day:
    """A day on which they wrote, by its gravest label. Ten posts in one night are one hard day."""

    at: datetime
    level: int
    tone: float


def personal_signs(session: Session, now: datetime) -> Iterator[Sign]:
    zone = ZoneInfo(MemberSettings.load(session).time_zone)
    settings = QueueSettings.load(session)
    for messages in histories(session, now - LISTED_FOR - CALM_FOR, now - LISTED_FOR - LOOK_BACK):
        if not settings.is_bot(messages[0].name):
            yield from signs_in(messages, now, zone)


def signs_in(messages: Sequence[Written], now: datetime, zone: tzinfo) -> list[Sign]:
    """`messages` are one member's, oldest first."""
    signs = (*_decline_and_calm(messages, zone), _quiet(messages, now), _strain(messages, zone))
    return [sign for sign in signs if sign and now - sign.written_at <= LISTED_FOR]


def _decline_and_calm(messages: Sequence[Written], zone: tzinfo) -> Iterator[Sign]:
    own = [message for message in messages if message.level in _STEPS and not _supports(message)]
    hard = [place for place, message in enumerate(own) if _is_hard(message.level)]
    if not hard:
        return
    last_hard = own[hard[-1]]
    days = _days([m for m in own[: hard[-1] + 1] if last_hard.at - m.at <= LOOK_BACK], zone)
    # Thanks for the replies to a hard post say nothing of the days after it.
    calm = [
        message
        for message in own[hard[-1] + 1 :]
        if message.thread_id != last_hard.thread_id or message.at - last_hard.at > SAME_OCCASION
    ]
    if calm and calm[-1].at - last_hard.at > CALM_FOR:
        return
    earlier, latest = days[:-LATEST_DAYS][: len(days) // 2], days[-LATEST_DAYS:]
    is_worse = _is_worse(earlier, latest)
    if is_worse:
        lower = ", and their tone has fallen" if _has_tone_fallen(earlier, latest) else ""
        why = (
            f"Over {_length(last_hard.at - days[0].at)}, their days of writing have gone from "
            f"{_labels(earlier[:2])} at first, to {_labels(latest)} lately{lower}."
        )
        yield _sign(SignKind.WORSE, last_hard, why)
    if calm and (is_worse or _is_bad_run(days)):
        hard_days = [day for day in days if _is_hard(day.level)]
        why = (
            f"After {counted(len(hard_days), 'hard day')} in "
            f"{_length(last_hard.at - hard_days[0].at + timedelta(days=1))}, reaching "
            f"{label_of(gravest(*(day.level for day in hard_days)))}, they have suddenly written "
            f"{counted(len(calm), 'calm message')}."
        )
        yield _sign(SignKind.CALM, calm[-1], why)


def _is_worse(earlier: Sequence[_Day], latest: Sequence[_Day]) -> bool:
    if not earlier or latest[-1].at - earlier[0].at < SHORTEST_DECLINE:
        return False
    is_mostly_hard = sum(_is_hard(day.level) for day in latest) > len(latest) / 2
    rise = fmean(_STEPS[day.level] for day in latest) - fmean(_STEPS[day.level] for day in earlier)
    is_new_low = all(is_graver(latest[-1].level, day.level) for day in (*earlier, *latest[:-1]))
    sounds_lower = rise >= 0 and _has_tone_fallen(earlier, latest)
    return is_mostly_hard and (rise >= LEVEL_RISE or is_new_low or sounds_lower)


def _has_tone_fallen(earlier: Sequence[_Day], latest: Sequence[_Day]) -> bool:
    return fmean(day.tone for day in earlier) - fmean(day.tone for day in latest) >= TONE_FALL


def _is_bad_run(days: Sequence[_Day]) -> bool:
    """Hard days in a row, with an urgent one among them or over a long time."""
    run = list(takewhile(lambda day: _is_hard(day.level), reversed(days)))
    least = SHORTEST_RUN if any(is_urgent(day.level) for day in run) else SHORTEST_DECLINE
    return len(run) >= LATEST_DAYS and run[0].at - run[-1].at >= least


def _quiet(messages: Sequence[Written], now: datetime) -> Sign | None:
    last = messages[-1]
    last_words = [message for message in messages if last.at - message.at <= SAME_OCCASION]
    goodbyes = [message for message in last_words if "goodbye" in (message.reasons or ())]
    crises = [message for message in last_words if message.level == Level.CRISIS]
    for what, found, silence in (
        ("a message that reads as a goodbye", goodbyes, QUIET_AFTER_GOODBYE),
        ("a crisis", crises, QUIET_AFTER_CRISIS),
    ):
        if found and now - last.at >= silence:
            why = f"Nothing from them for {_length(now - last.at)}, after {what}."
            return _sign(SignKind.QUIET, found[-1], why)
    return None


def _strain(messages: Sequence[Written], zone: tzinfo) -> Sign | None:
    hard = [message for message in messages[-5:] if _is_hard(message.level)]
    if not hard:
        return None
    replies = [
        message
        for message in messages
        if message.answers not in (None, message.person_id)
        and message.reply not in (None, "harmful")  # None: in a thread of their own
        and hard[-1].at - message.at <= LOAD_PERIOD
    ]
    at_night = sum(reply.at.astimezone(zone).hour in NIGHT_HOURS for reply in replies)
    people = {reply.answers for reply in replies}
    is_heavy = len(replies) + at_night >= HEAVY_LOAD and len(people) >= PEOPLE_SUPPORTED
    was_coping = sum(reply.level == Level.GREEN for reply in replies) > len(replies) / 2
    if not (is_heavy and was_coping):
        return None
    levels = Counter(label_of(message.level) for message in hard if message.level is not None)
    lately = " and ".join(f"{levels[label]} {label}" for label in BY_GRAVITY if levels[label])
    why = (
        f"They wrote {len(replies)} replies to {len(people)} people in "
        f"{_length(replies[-1].at - replies[0].at)}, {at_night or 'none'} of them at night, and "
        f"their own last five messages include {lately}."
    )
    return _sign(SignKind.STRAINED, hard[-1], why)


def _is_hard(level: int | None) -> bool:
    """An unread message could be anything, so it counts neither as hard nor as calm."""
    return level in _STEPS and level is not None and is_graver(level, Level.GREEN)


def _supports(message: Written) -> bool:
    """Kind words to someone else say nothing of how their writer is."""
    return message.level == Level.GREEN and message.reply in ("specific", "generic")


def _days(messages: Sequence[Written], zone: tzinfo) -> list[_Day]:
    days = []
    for _, group in groupby(messages, lambda message: message.at.astimezone(zone).date()):
        written = list(group)
        level = gravest(*(each.level for each in written if each.level is not None))
        days.append(_Day(written[-1].at, level, fmean(each.tone or 0 for each in written)))
    return days


def _labels(days: Sequence[_Day]) -> str:
    """As in "green and amber", the mildest first."""
    found = {label_of(day.level) for day in days}
    *others, last = (label for label in reversed(BY_GRAVITY) if label in found)
    return f"{', '.join(others)} and {last}" if others else last


def _length(period: timedelta) -> str:
    days = max(1, period.days)
    return counted(days, "day") if days < 21 else counted(round(days / 7), "week")


def _sign(kind: SignKind, message: Written, why: str) -> Sign:
    return Sign(kind, message.person_id, message.id, message.at, why)
