"""The change in triage label, from the post to the author's last comment."""

from collections import Counter
from collections.abc import Iterator, Sequence

from classifiers.labels import TRIAGE_LABELS
from core.research.charts import BLUES, COLOURS, axis, bar_chart
from core.research.findings import Chart, Column, Section, Table, interval_columns
from core.research.statistics import share
from core.research.tone.selection import Groups, Segment

PART = "Labels and silence"
_DIRECTIONS = {"Less urgent": -1, "The same": 0, "More urgent": 1}
_RANK: dict[str | None, int] = {label: rank for rank, label in enumerate(TRIAGE_LABELS)}
_MOST_CHARTED = 8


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
        table=Table.of(columns, [(*key, *figures) for key, figures in shares.items()]),
        chart=chart,
        part=PART,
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
        table=Table.of(columns, [(a, *row) for a, row in zip(TRIAGE_LABELS, grid, strict=True)]),
        chart=Chart(traces=[trace | look], layout=layout, height=300),
        part=PART,
        half=True,
    )
