"""Kinds of chart that several analyses draw."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

from core.reporting.findings import Chart

# Told apart with any colour vision, on a light or a dark page, and none is a triage label's.
COLOURS = ("#3b82d6", "#e0802b", "#22a39a", "#9a6fd0", "#808893", "#b8a11c")
BLUES = [[0, "rgba(59,130,214,0.03)"], [1, "rgba(59,130,214,0.75)"]]  # the page shows through
LEGEND = {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "traceorder": "normal"}

Interval = tuple[float, float, float]  # the estimate, its low end and its high end


def axis(title: str, **more: Any) -> dict[str, Any]:
    return {"title": {"text": title}, **more}


def bar_chart(
    labels: Sequence[str], series: Mapping[str, Sequence[float]], title: str, ticks: str = ",~r"
) -> Chart:
    """Level bars, with the first label on top. `ticks` is a d3 format."""
    traces = [
        {"type": "bar", "orientation": "h", "name": name, "x": values, "y": labels}
        | {"marker": {"color": colour}}
        for (name, values), colour in zip(series.items(), cycle(COLOURS))
    ]
    return _rows_chart(traces, len(labels), axis(title, tickformat=ticks))


def interval_chart(
    labels: Sequence[str], series: Mapping[str, Sequence[Interval]], title: str, ticks: str = ".2f"
) -> Chart:
    """A dot and a whisker for each label in each series."""
    traces = [
        {
            "type": "scatter",
            "mode": "markers",
            "orientation": "h",
            "name": name,
            "x": [estimate for estimate, _, _ in rows],
            "y": labels,
            "error_x": whiskers(rows, colour),
            "marker": {"color": colour, "size": 8},
        }
        for (name, rows), colour in zip(series.items(), cycle(COLOURS))
    ]
    x_axis = axis(title, tickformat=ticks, zeroline=True, zerolinecolor=COLOURS[4])
    return _rows_chart(traces, len(labels), x_axis)


def whiskers(intervals: Sequence[Interval], colour: str) -> dict[str, Any]:
    return {
        "array": [high - estimate for estimate, _, high in intervals],
        "arrayminus": [estimate - low for estimate, low, _ in intervals],
        "width": 0,
        "color": colour,
    }


def _rows_chart(traces: list[dict[str, Any]], rows: int, x_axis: dict[str, Any]) -> Chart:
    layout = {
        "xaxis": x_axis | {"showgrid": True},
        "yaxis": {"type": "category", "range": [rows - 0.5, -0.5], "dtick": 1, "showgrid": False},
        "scattermode": "group",
        "scattergap": 0.4,
        "showlegend": len(traces) > 1,
        "legend": LEGEND,
    }
    return Chart(traces=traces, layout=layout, height=90 + rows * (14 + 9 * len(traces)))
