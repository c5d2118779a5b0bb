"""The tones of post, comments and last comment, two at a time."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
from scipy.ndimage import gaussian_filter

from classifiers.arrays import Floats
from classifiers.evaluation.metrics import correlation
from core.research.charts import BLUES, COLOURS, axis
from core.research.findings import Chart, Column, Section, Table
from core.research.tone.selection import Groups, Segment

TONES = {"post": "Post", "comments": "Others' comments", "last": "Author's last comment"}
PAIRS = (("post", "comments"), ("post", "last"), ("comments", "last"))
_QUADRANTS = ((1, 1), (-1, 1), (-1, -1), (1, -1))
_PART = "Joint densities"
_MOST_CHARTED = 9
_EDGES = np.linspace(-1, 1, 26)
_CENTRES = ((_EDGES[:-1] + _EDGES[1:]) / 2).round(2)


def density_sections(groups: Groups) -> Iterator[Section]:
    for number, (name, segments) in enumerate(islice(groups.items(), _MOST_CHARTED), 1):
        yield _densities(number, name, segments)
    rows = [
        (name, TONES[across], TONES[up], len(own), *quadrants(x, y), correlation(x, y))
        for name, own in groups.items()
        for across, up in PAIRS
        for x, y in [(_tones(own, across), _tones(own, up))]
    ]
    columns = [
        Column("community", "Community"),
        Column("first", "First"),
        Column("second", "Second"),
        Column("threads", "Threads", "count"),
        Column("both_positive", "+ then +", "share"),
        Column("negative_then_positive", "− then +", "share"),
        Column("both_negative", "− then −", "share"),
        Column("positive_then_negative", "+ then −", "share"),
        Column("neutral", "Either is 0", "share"),
        Column("correlation", "Correlation", "signed"),
    ]
    yield Section(
        name="quadrants",
        title="Quadrant shares",
        text="A message with no emotional word has a tone of exactly 0, and is in no quadrant.",
        table=Table.of(columns, rows),
        part=_PART,
    )


def quadrants(x: Floats, y: Floats) -> list[float]:
    """The share in each, anticlockwise from the top right, and then on an axis."""
    shares = [np.mean((np.sign(x) == a) & (np.sign(y) == b)) for a, b in _QUADRANTS]
    return [*map(float, shares), float(np.mean((x == 0) | (y == 0)))]


def density(x: Floats, y: Floats) -> Floats:
    """A binned Gaussian estimate by Scott's rule, reflected at ±1. Rows are x."""
    counts, _, _ = np.histogram2d(x, y, _EDGES, density=True)
    widths = np.array([x.std(ddof=1), y.std(ddof=1)]) * len(x) ** (-1 / 6)
    return np.asarray(gaussian_filter(counts, widths / (_EDGES[1] - _EDGES[0]), mode="reflect"))


def _tones(segments: Sequence[Segment], which: str) -> Floats:
    return np.array([getattr(segment, which) for segment in segments])


def _densities(number: int, name: str, segments: Sequence[Segment]) -> Section:
    traces, rows = [], []
    layout: dict[str, Any] = {
        "grid": {"rows": 1, "columns": 3, "pattern": "independent", "xgap": 0.25},
        "annotations": [],
    }
    for panel, (across, up) in zip(("", "2", "3"), PAIRS, strict=True):
        x, y = _tones(segments, across), _tones(segments, up)
        grid = density(x, y).round(4)
        rows += [(across, up, _CENTRES[i], _CENTRES[j], z) for (i, j), z in np.ndenumerate(grid)]
        traces.append(
            {"type": "contour", "x": _CENTRES, "y": _CENTRES, "z": grid.T}
            | {"xaxis": f"x{panel}", "yaxis": f"y{panel}", "colorscale": BLUES, "showscale": False}
            | {"ncontours": 10, "line": {"width": 0}, "hoverinfo": "skip"}
        )
        frame = {"range": [-1, 1], "dtick": 0.5, "showgrid": False, "showline": False}
        frame |= {"zeroline": True, "zerolinecolor": COLOURS[4], "automargin": True}
        layout[f"xaxis{panel}"] = axis(TONES[across], fixedrange=True, **frame)
        layout[f"yaxis{panel}"] = axis(TONES[up], fixedrange=True, **frame)
        layout["annotations"] += [
            {"x": 0.8 * a, "y": 0.88 * b, "xref": f"x{panel}", "yref": f"y{panel}"}
            | {"text": f"{part:.0%}", "showarrow": False, "font": {"size": 14}}
            for (a, b), part in zip(_QUADRANTS, quadrants(x, y), strict=False)
        ]
    columns = [
        Column("first", "First"),
        Column("second", "Second"),
        Column("first_tone", "First's tone", "signed"),
        Column("second_tone", "Second's tone", "signed"),
        Column("density", "Density", "number"),
    ]
    return Section(
        name=f"densities-{number}",
        title=name,
        text=f"{len(segments):,} threads. The stronger the blue, the more of them lie there; the "
        "corners give each quadrant's share.",
        table=Table.of(columns, rows),
        chart=Chart(traces=traces, layout=layout, height=320),
        part=_PART,
    )
