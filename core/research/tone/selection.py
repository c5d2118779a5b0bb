"""The paper's rules for which threads are studied, and which segment of each."""

from array import array
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import Enum
from itertools import pairwise
from math import inf
from statistics import fmean

import numpy as np

from core.research.forum import ScoredThread
from core.store import Store
from db.research import dated_messages
from db.threads.filters import SHIFT

_READ_AT_ONCE = 20_000

_LONGEST_GAP = timedelta(hours=24)
_MOST_MESSAGES = 64
FEWEST_THREADS = 5
ALL = "All communities"


class Activity:
    def __init__(self, messages: Iterable[tuple[int, int, datetime]]) -> None:
        """Takes each message's writer, thread and time."""
        flat = array("d")
        for person, thread, at in messages:
            flat.extend((person, thread, at.timestamp()))
        rows = np.array(flat).reshape(-1, 3)
        in_order = rows[np.lexsort((rows[:, 2], rows[:, 0]))]
        self._people, self._threads, self._times = in_order.T.copy()
        self.end = float(self._times.max(initial=-inf))

    def next_elsewhere(self, person: int, thread: int, after: datetime) -> float:
        """The timestamp of their first later message in another thread, or infinity."""
        later = (at for at in self._later(person, after) if self._threads[at] != thread)
        return next((float(self._times[at]) for at in later), inf)

    def writes_after(self, person: int, after: datetime) -> bool:
        return bool(self._later(person, after))

    def _later(self, person: int, after: datetime) -> range:
        first, end = np.searchsorted(self._people, [float(person), person + 1.0])
        return range(
            first + np.searchsorted(self._times[first:end], after.timestamp(), "right"), end
        )


class SelectionRule(Enum):
    """In the order in which they are applied."""

    POST = "The post and its author are known"
    RETURNS = "The author comments"
    STAYS = "…before writing in another thread"
    ANSWERED = "Someone else has commented by then"
    UNBROKEN = "No gap reaches 24 hours"
    SCORED = "Its messages are scored and readable"


@dataclass(frozen=True, slots=True)
class Segment:
    """From the post to its author's last comment before they write elsewhere."""

    thread_id: int
    community: str
    author: int
    ended_at: datetime | None
    post: float
    comments: float  # the mean tone of other people's
    last: float
    earlier: float  # the mean tone of all before the last
    forecast: tuple[float, float, float] | None  # as it stood just before the last
    post_label: str | None
    last_label: str | None

    @property
    def shift(self) -> float:
        return self.last - self.post

    @property
    def rose(self) -> bool:
        """By as much as Browse asks."""
        return self.shift >= SHIFT


Groups = Mapping[str, Sequence[Segment]]  # by community; the first has every segment


def load_activity(store: Store) -> Activity:
    def messages() -> Iterable[tuple[int, int, datetime]]:
        after = 0
        while True:
            with store.read() as session:
                rows = dated_messages(session, after, _READ_AT_ONCE)
            if not rows:
                return
            yield from ((person, thread, at) for _, person, thread, at in rows)
            after = rows[-1].id

    return Activity(messages())


def select(thread: ScoredThread, activity: Activity) -> Segment | SelectionRule:
    """The segment, or the first rule that the thread fails. Unknown times break no rule."""
    post = thread.post
    if post is None:
        return SelectionRule.POST
    turns = thread.turns
    own = [
        at for at, turn in enumerate(turns) if at and turn.person == post.person and turn.has_text
    ]
    if not own:
        return SelectionRule.RETURNS
    left = activity.next_elsewhere(post.person, thread.id, post.at) if post.at else inf
    own = [at for at in own if (time := turns[at].at) is None or time.timestamp() <= left]
    if not own:
        return SelectionRule.STAYS
    before, last = turns[: own[-1]], turns[own[-1]]
    used = [turn for turn in before if turn.has_text and not turn.bot][:_MOST_MESSAGES]
    others = [turn for turn in used if turn.person != post.person]
    if not others:
        return SelectionRule.ANSWERED
    times = sorted(turn.at for turn in (*before, last) if turn.at)
    if any(later - earlier >= _LONGEST_GAP for earlier, later in pairwise(times)):
        return SelectionRule.UNBROKEN
    comments = [turn.tone for turn in others if turn.tone is not None]
    waiting = any(turn.triage is None for turn in used)
    if post.tone is None or last.tone is None or not comments or waiting:
        return SelectionRule.SCORED
    return Segment(
        thread_id=thread.id,
        community=thread.community,
        author=post.person,
        ended_at=last.at,
        post=post.tone,
        comments=fmean(comments),
        last=last.tone,
        earlier=fmean(turn.tone for turn in used if turn.tone is not None),
        forecast=next((turn.forecast for turn in reversed(before) if turn.forecast), None),
        post_label=post.triage,
        last_label=last.triage,
    )
