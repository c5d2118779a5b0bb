"""Figures of tone: joint densities of post and comments, and forecasts against their outcomes."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
from scipy.ndimage import gaussian_filter

from classifiers.arrays import Floats
from classifiers.evaluation.metrics import correlation
from core.accounts.pseudonyms import load_pseudonyms
from core.reporting.charts import BLUES, COLOURS, axis, whiskers
from core.reporting.findings import Chart, Column, Holds, ResultTable, Section
from core.research.tone.selection import FEWEST_THREADS, Groups, Segment
from core.store import Store
from db.research import thread_names

_TONES = {"post": "Post", "comments": "Others' comments", "last": "Author's last comment"}
_PAIRS = (("post", "comments"), ("post", "last"), ("comments", "last"))
_QUADRANTS = ((1, 1), (-1, 1), (-1, -1), (1, -1))
_DENSITY_PART = "Joint densities"
_MOST_CHARTED = 9
_EDGES = np.linspace(-1, 1, 26)
_CENTRES = ((_EDGES[:-1] + _EDGES[1:]) / 2).round(2)

_FORECAST_PART = "Forecast and outcome"
_MOST_LISTED = 500


def density_sections(groups: Groups) -> Iterator[Section]:
    for number, (name, segments) in enumerate(islice(groups.items(), _MOST_CHARTED), 1):
        yield _densities(number, name, segments)
    rows = [
        (name, _TONES[across], _TONES[up], len(own), *quadrants(x, y), correlation(x, y))
        for name, own in groups.items()
        for across, up in _PAIRS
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
        table=ResultTable.of(columns, rows),
        part=_DENSITY_PART,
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


def forecast_sections(store: Store, groups: Groups) -> Iterator[Section]:
    groups = {name: [s for s in own if s.forecast] for name, own in groups.items()}
    everything = next(iter(groups.values()))
    if len(everything) < FEWEST_THREADS:
        text = f"This needs {FEWEST_THREADS} threads with a forecast, and has {len(everything)}."
        yield Section(
            name="forecast", title="Forecast against outcome", text=text, part=_FORECAST_PART
        )
        return
    yield _against_outcome(everything)
    yield _errors({name: own for name, own in groups.items() if len(own) >= FEWEST_THREADS})
    yield _far_below(store, everything)


def _tones(segments: Sequence[Segment], which: str) -> Floats:
    return np.array([getattr(segment, which) for segment in segments])


def _densities(number: int, name: str, segments: Sequence[Segment]) -> Section:
    traces, rows = [], []
    layout: dict[str, Any] = {
        "grid": {"rows": 1, "columns": 3, "pattern": "independent", "xgap": 0.25},
        "annotations": [],
    }
    for panel, (across, up) in zip(("", "2", "3"), _PAIRS, strict=True):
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
        layout[f"xaxis{panel}"] = axis(_TONES[across], fixedrange=True, **frame)
        layout[f"yaxis{panel}"] = axis(_TONES[up], fixedrange=True, **frame)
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
        table=ResultTable.of(columns, rows),
        chart=Chart(traces=traces, layout=layout, height=320),
        part=_DENSITY_PART,
    )


def _columns(segments: Sequence[Segment]) -> Floats:
    """The outcome, and the forecast's low end, median and high end."""
    return np.array([(s.last, *s.forecast) for s in segments if s.forecast]).T


def _against_outcome(segments: Sequence[Segment]) -> Section:
    outcome, _, forecast, _ = _columns(segments)
    bins = np.array_split(
        np.argsort(forecast, kind="stable"), min(10, len(segments) // FEWEST_THREADS)
    )
    means = [forecast[rows].mean() for rows in bins]
    spreads = [tuple(np.quantile(outcome[rows], [0.5, 0.1, 0.9])) for rows in bins]
    traces = [
        {"type": "scatter", "mode": "lines", "x": [-1, 1], "y": [-1, 1], "hoverinfo": "skip"}
        | {"line": {"color": COLOURS[4], "dash": "dot", "width": 1}},
        {"type": "scatter", "mode": "markers", "name": "", "x": means, "y": [s[0] for s in spreads]}
        | {"error_y": whiskers(spreads, COLOURS[0]), "marker": {"color": COLOURS[0], "size": 8}},
    ]
    layout = {
        "xaxis": axis("Forecast", range=[min(means) - 0.1, max(means) + 0.1]),
        "yaxis": axis("Tone of the last comment", range=[-1.05, 1.05]),
        "showlegend": False,
    }
    columns = [
        Column("forecast", "Mean forecast", "signed"),
        Column("threads", "Threads", "count"),
        Column("outcome_median", "Median outcome", "signed"),
        Column("outcome_p10", "10th percentile", "signed"),
        Column("outcome_p90", "90th percentile", "signed"),
    ]
    rows = [(m, len(own), *spread) for m, own, spread in zip(means, bins, spreads, strict=True)]
    return Section(
        name="forecast",
        title="Forecast against outcome",
        text="Threads in equal groups by forecast. Each dot is a group's median outcome, and its "
        "bar holds the middle 80%. A true forecast puts the dots on the dotted line.",
        table=ResultTable.of(columns, rows),
        chart=Chart(traces=traces, layout=layout),
        part=_FORECAST_PART,
        half=True,
    )


def _errors(groups: Groups) -> Section:
    rows = []
    for name, own in groups.items():
        outcome, low, forecast, high = _columns(own)
        guesses = forecast, np.array([s.post for s in own]), np.array([s.earlier for s in own])
        errors = [abs(outcome - guess).mean() for guess in guesses]
        inside = np.mean((low <= outcome) & (outcome <= high))
        rows.append((name, len(own), correlation(outcome, forecast), *errors, inside))
    columns = [
        Column("community", "Community"),
        Column("threads", "Threads", "count"),
        Column("correlation", "r", "signed"),
        Column("error", "Error", "number"),
        Column("error_unchanged", "Post's tone", "number"),
        Column("error_mean", "Thread's mean", "number"),
        Column("inside_interval", "Inside the 80%", "share"),
    ]
    return Section(
        name="forecast-errors",
        title="How far off it was",
        text="The forecast's correlation with the outcome and its mean absolute error, beside the "
        "errors of two plain guesses. Its interval should hold 80% of outcomes.",
        table=ResultTable.of(columns, rows),
        part=_FORECAST_PART,
        half=True,
    )


def _far_below(store: Store, segments: Sequence[Segment]) -> Section:
    short = [(s, s.forecast) for s in segments if s.forecast and s.last < s.forecast[1]]
    short.sort(key=lambda pair: (pair[0].last >= pair[1][0], pair[0].last - pair[1][1]))
    below = sum(s.last < low for s, (low, _, _) in short)
    listed = short[: min(max(below, FEWEST_THREADS), _MOST_LISTED)]
    nearest = " The next lowest are listed too." if len(listed) > below else ""
    ids = [s.thread_id for s, _ in listed]
    with store.read() as session:
        names = thread_names(session, ids)
    pseudonym = load_pseudonyms(store).thread
    rows = [
        (
            pseudonym(*names[s.thread_id]),
            s.community,
            s.ended_at and s.ended_at.date().isoformat(),
            *(s.post, median, low, s.last, s.last - median),
            *(s.post_label, s.last_label),
        )
        for s, (low, median, _) in listed
        if s.thread_id in names  # unless it has since been merged into another
    ]
    columns = [
        Column("thread_id", "Thread"),
        Column("community", "Community"),
        Column("day", "Day (UTC)"),
        Column("post_tone", "Post", "signed"),
        Column("forecast", "Forecast", "signed"),
        Column("forecast_low", "Its low end", "signed"),
        Column("last_tone", "Last comment", "signed"),
        Column("shortfall", "Against forecast", "signed"),
        Column("post_label", "Post's label"),
        Column("last_label", "Last label"),
    ]
    return Section(
        name="far-below-forecast",
        title="Threads that ended far below their forecast",
        text=f"{below:,} of {len(segments):,} ended below the forecast's 80% interval, where "
        f"one in ten would by chance. The furthest come first, up to {_MOST_LISTED}.{nearest}",
        table=ResultTable.of(columns, rows, [id_ for id_ in ids if id_ in names]),
        part=_FORECAST_PART,
        holds=Holds.THREADS,
    )
