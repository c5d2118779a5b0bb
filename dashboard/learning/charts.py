"""The Model page's charts."""

from datetime import timedelta
from typing import Any

from core.scoring.learning.agreement import ModelAgreement
from core.scoring.learning.versions import ModelVersions
from dashboard.components.charts import NEUTRAL, Figure

BLUE = "#3b82d0"  # like NEUTRAL, at least 3:1 against both the light and the dark page
_SHARES = {"range": [-0.04, 1.06], "tickformat": ".0%", "dtick": 0.25, "zeroline": False}
_GUIDE = {"color": NEUTRAL, "width": 1, "dash": "dot"}


def agreement_figure(agreement: ModelAgreement, versions: ModelVersions, side: str) -> Figure:
    days, tallies = list(agreement.periods), agreement.periods.values()
    period = timedelta(agreement.period_days)
    lines = (
        (f"Agree on {side} or not", [t.same_side / t.labels for t in tallies], BLUE, "circle"),
        ("Same label", [t.same / t.labels for t in tallies], NEUTRAL, "square"),
    )
    traces = [
        {
            "type": "scatter",
            "mode": "lines+markers",
            "name": name,
            "x": days,
            "y": shares,
            "customdata": [tally.labels for tally in tallies],
            "marker": {"color": colour, "symbol": symbol, "size": 7},
            "hovertemplate": "%{x|%e %b}: %{y:.0%} of %{customdata:,} labels<extra></extra>",
        }
        for name, shares, colour, symbol in lines
    ]
    first, last = min(days[0], days[-1] - 6 * period) - period / 2, days[-1] + 1.5 * period
    adoptions = [
        {
            "type": "line",
            "x0": made,
            "x1": made,
            "yref": "paper",
            "y0": 0,
            "y1": 1,
            "line": _GUIDE,
            "label": {"text": f" v{version.number}", "textangle": 0, "xanchor": "left"},
        }
        for version in versions.all
        if version.created_at and first <= (made := version.created_at.date()) <= last
    ]
    layout: dict[str, Any] = {
        "xaxis": {"type": "date", "range": [first - timedelta(1), last], "tickformat": "%e %b"},
        "yaxis": _SHARES,
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "itemclick": False},
        "shapes": adoptions,
    }
    return traces, layout


def calibration_figure(agreement: ModelAgreement, side: str) -> Figure:
    """A dot's area follows its number of messages, so that a thin bin does not alarm."""
    bins = agreement.calibration
    most = max((each.messages for each in bins), default=1)
    dots = {
        "type": "scatter",
        "mode": "markers",
        "x": [each.predicted for each in bins],
        "y": [each.observed for each in bins],
        "customdata": [each.messages for each in bins],
        "marker": {"color": BLUE, "size": [5 + 17 * (b.messages / most) ** 0.5 for b in bins]},
        "hovertemplate": "Model %{x:.0%}, people %{y:.0%}, of %{customdata:,}<extra></extra>",
    }
    layout = {
        "showlegend": False,
        "xaxis": _SHARES | {"title": {"text": f"The model's chance of {side}"}},
        "yaxis": _SHARES | {"title": {"text": f"Labelled {side}"}},
        "shapes": [{"type": "line", "x0": 0, "y0": 0, "x1": 1, "y1": 1, "line": _GUIDE}],
    }
    return [dots], layout
