"""Who never writes again. The paper's selection leaves out most of these very people."""

from collections import defaultdict
from datetime import datetime, timedelta

from classifiers.labels import TRIAGE_LABELS
from core.research.charts import interval_chart
from core.research.findings import Column, Section, Table, interval_columns
from core.research.statistics import share
from core.research.threads import Thread
from core.research.tone.activity import Activity
from core.research.tone.labels import PART
from core.research.tone.selection import FEWEST_THREADS, Segment

_FIRST = (
    "After any post",
    *(f"After a post labelled {label}" for label in reversed(TRIAGE_LABELS)),
    "After a last comment that rose in tone",
    "After a last comment that did not",
)
_MOST_CHARTED = 16


class Silences:
    def __init__(self, activity: Activity, days: int) -> None:
        self._activity = activity
        self._days = days
        self._silent: dict[str, list[bool]] = defaultdict(list)

    def add_post(self, thread: Thread) -> None:
        if post := thread.post:
            groups = [_FIRST[0], f"After a post in {thread.community}"]
            if post.triage in TRIAGE_LABELS:
                groups.append(f"After a post labelled {post.triage}")
            self._add(groups, post.person, post.at)

    def add_segment(self, segment: Segment) -> None:
        self._add([_FIRST[-2 if segment.shift > 0 else -1]], segment.author, segment.ended_at)

    def _add(self, groups: list[str], person: int, at: datetime | None) -> None:
        if at and (at + timedelta(days=self._days)).timestamp() <= self._activity.end:
            silent = not self._activity.writes_after(person, at)
            for group in groups:
                self._silent[group].append(silent)

    def section(self) -> Section:
        title = "The share who never write again"
        rest = sorted(
            self._silent.keys() - _FIRST, key=lambda name: (-len(self._silent[name]), name)
        )
        names = [name for name in (*_FIRST, *rest) if len(self._silent[name]) >= FEWEST_THREADS]
        wait = f"{self._days} {'day' if self._days == 1 else 'days'}"
        if not names:
            text = (
                f"This needs {FEWEST_THREADS} posts from at least {wait} before the store's last "
                f"message, and has {len(self._silent[_FIRST[0]])}."
            )
            return Section(name="silence", title=title, text=text, part=PART)
        shares = [share(self._silent[name]) for name in names]
        columns = [
            Column("group", "Group"),
            Column("threads", "Threads", "count"),
            *interval_columns("never_again", "Never again", "share"),
        ]
        rows = [(n, len(self._silent[n]), *each) for n, each in zip(names, shares, strict=True)]
        series = {"Never again": shares[:_MOST_CHARTED]}
        return Section(
            name="silence",
            title=title,
            text="No later message by the author anywhere in the store. Posts of all threads count "
            f"here, selected or not, once they are {wait} old. Silence says nothing of why, "
            "and a store that holds only a sample of the forum overstates it.",
            table=Table.of(columns, rows),
            chart=interval_chart(names[:_MOST_CHARTED], series, "Share, with 95% interval", ".0%"),
            part=PART,
        )
