"""What became of a thread's author: how their label changed, and whether they wrote again.

The paper's selection leaves out most of those who never do.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from classifiers.labels import TRIAGE_LABELS
from core.reporting.charts import BLUES, COLOURS, axis, bar_chart, interval_chart
from core.reporting.findings import Chart, Column, ResultTable, Section, interval_columns
from core.research.forum import ScoredThread
from core.research.statistics import share
from core.research.tone.selection import FEWEST_THREADS, Activity, Groups, Segment

_PART = "Labels and silence"
_DIRECTIONS = {"Less urgent": -1, "The same": 0, "More urgent": 1}
_RANK: dict[str | None, int] = {label: rank for rank, label in enumerate(TRIAGE_LABELS)}
_MOST_CHARTED = 8

_MAIN_GROUPS = (
    "After any post",
    *(f"After a post labelled {label}" for label in reversed(TRIAGE_LABELS)),
    "After a last comment that rose in tone",
    "After a last comment that did not",
)
_MOST_SILENCES_CHARTED = 16


class Silences:
    def __init__(self, activity: Activity, days: int) -> None:
        self._activity = activity
        self._days = days
        self._silent: dict[str, list[bool]] = defaultdict(list)

    def add_post(self, thread: ScoredThread) -> None:
        if post := thread.post:
            groups = [_MAIN_GROUPS[0], f"After a post in {thread.community}"]
            if post.triage in TRIAGE_LABELS:
                groups.append(f"After a post labelled {post.triage}")
            self._add(groups, post.person, post.at)

    def add_segment(self, segment: Segment) -> None:
        self._add([_MAIN_GROUPS[-2 if segment.rose else -1]], segment.author, segment.ended_at)

    def _add(self, groups: list[str], person: int, at: datetime | None) -> None:
        if at and (at + timedelta(days=self._days)).timestamp() <= self._activity.end:
            silent = not self._activity.writes_after(person, at)
            for group in groups:
                self._silent[group].append(silent)

    def section(self) -> Section:
        title = "The share who never write again"
        rest = sorted(
            self._silent.keys() - _MAIN_GROUPS, key=lambda name: (-len(self._silent[name]), name)
        )
        names = [
            name for name in (*_MAIN_GROUPS, *rest) if len(self._silent[name]) >= FEWEST_THREADS
        ]
        wait = f"{self._days} {'day' if self._days == 1 else 'days'}"
        if not names:
            text = (
                f"This needs {FEWEST_THREADS} posts from at least {wait} before the store's last "
                f"message, and has {len(self._silent[_MAIN_GROUPS[0]])}."
            )
            return Section(name="silence", title=title, text=text, part=_PART)
        shares = [share(self._silent[name]) for name in names]
        columns = [
            Column("group", "Group"),
            Column("threads", "Threads", "count"),
            *interval_columns("never_again", "Never again", "share"),
        ]
        rows = [(n, len(self._silent[n]), *each) for n, each in zip(names, shares, strict=True)]
        series = {"Never again": shares[:_MOST_SILENCES_CHARTED]}
        return Section(
            name="silence",
            title=title,
            text="No later message by the author anywhere in the store. Posts of all threads count "
            f"here, selected or not, once they are {wait} old. Silence says nothing of why, "
            "and a store that holds only a sample of the forum overstates it.",
            table=ResultTable.of(columns, rows),
            chart=interval_chart(
                names[:_MOST_SILENCES_CHARTED], series, "Share, with 95% interval", ".0%"
            ),
            part=_PART,
        )


def label_sections(groups: Groups) -> Iterator[Section]:
    yield _moves(next(iter(groups.values())))
    shares = {}
    for name, own in groups.items():
        pairs = [(s.post_label, s.last_label) for s in own]
        steps = [_RANK[last] - _RANK[post] for post, last in pairs if {post, last} <= _RANK.keys()]
        signs = [(step > 0) - (step < 0) for step in steps]
        for direction, sign in _DIRECTIONS.items():
            shares[name, direction] = signs.count(sign), *share([each == sign for each in signs])
    columns = [
        Column("community", "Community"),
        Column("change", "Last label"),
        Column("threads", "Threads", "count"),
        *interval_columns("share", "Share", "share"),
    ]
    charted = list(groups)[:_MOST_CHARTED]
    series = {way: [shares[name, way][1] for name in charted] for way in _DIRECTIONS}
    chart = bar_chart(charted, series, "Share of threads", ".0%")
    for trace, colour in zip(chart.traces, (COLOURS[0], COLOURS[4], COLOURS[1]), strict=True):
        trace["marker"]["color"] = colour
    yield Section(
        name="label-changes",
        title="Which way the label moved",
        text="A short thank-you is green whatever its writer feels, so a less urgent label does "
        "not show that someone is safer.",
        table=ResultTable.of(columns, [(*key, *figures) for key, figures in shares.items()]),
        chart=chart,
        part=_PART,
        half=True,
    )


def _moves(segments: Sequence[Segment]) -> Section:
    counts = Counter((s.post_label, s.last_label) for s in segments)
    grid = [[counts[post, last] for last in TRIAGE_LABELS] for post in TRIAGE_LABELS]
    trace = {"type": "heatmap", "x": TRIAGE_LABELS, "y": TRIAGE_LABELS, "z": grid, "zmin": 0}
    look = {"colorscale": BLUES, "showscale": False, "hoverinfo": "skip", "xgap": 2, "ygap": 2}
    layout = {
        "xaxis": axis("Author's last comment", showgrid=False),
        "yaxis": axis("Post", showgrid=False),
        "annotations": [
            {"x": last, "y": post, "text": f"{counts[post, last]:,}", "showarrow": False}
            for post in TRIAGE_LABELS
            for last in TRIAGE_LABELS
        ],
    }
    columns = [
        Column("post_label", "Post"),
        *(Column(f"last_{label}", f"Ended {label}", "count") for label in TRIAGE_LABELS),
    ]
    return Section(
        name="label-moves",
        title="The label of the post, and of the last comment",
        text="Selected threads. A moderator's label is used where there is one, else the model's.",
        table=ResultTable.of(
            columns, [(a, *row) for a, row in zip(TRIAGE_LABELS, grid, strict=True)]
        ),
        chart=Chart(traces=[trace | look], layout=layout, height=300),
        part=_PART,
        half=True,
    )
