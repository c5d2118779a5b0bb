"""Messages by level and hour, as one row of bars for each level."""

from collections import Counter
from datetime import datetime, timedelta, tzinfo
from typing import Any

from core.levels import BY_GRAVITY
from core.reporting.overview import Overview
from dashboard.components.charts import Figure
from dashboard.components.labels import LOOKS, label_text

HOUR_MS = 3_600_000


def volume_figure(overview: Overview, zone: tzinfo) -> Figure:
    """Each level has a scale of its own: stacked, a few crises would vanish under the greens."""

    def local(moment: datetime) -> str:
        return f"{moment.astimezone(zone):%Y-%m-%d %H:%M}"

    traces: list[dict[str, Any]] = []
    layout: dict[str, Any] = {
        "showlegend": False,
        "annotations": [],
        "xaxis": {
            "type": "date",
            "anchor": f"y{len(BY_GRAVITY)}",
            "range": [local(overview.since), local(overview.until + timedelta(hours=1))],
        },
    }
    for number, level in enumerate(BY_GRAVITY, 1):
        # Summed, since a night on which the clocks go back has one hour twice.
        hours: Counter[str] = Counter()
        for entry in overview.volume:
            if entry.level == level:
                hours[local(entry.hour)] += entry.messages
        axis = "" if number == 1 else str(number)
        top, most = 1 - (number - 1) / len(BY_GRAVITY), max(hours.values(), default=1)
        traces.append(
            {
                "type": "bar",
                "x": list(hours) or [local(overview.since)],
                "y": list(hours.values()) or [0],
                "yaxis": f"y{axis}",
                "width": HOUR_MS * 0.85,
                "offset": 0,
                "marker": {"color": LOOKS[level].colour, "line": {"width": 0}},
                "hovertemplate": f"%{{x|%a %H:%M}}: %{{y}} {level}<extra></extra>",
            }
        )
        layout[f"yaxis{axis}"] = {
            "domain": [max(top - 1 / len(BY_GRAVITY), 0), top - 0.07],
            "range": [0, most],
            "tickvals": [most],
            "fixedrange": True,
        }
        layout["annotations"].append(
            {
                "text": f"{label_text(level)}: {hours.total():,}",
                "xref": "paper",
                "yref": "paper",
                "x": 0,
                "y": top,
                "yanchor": "top",
                "showarrow": False,
            }
        )
    return traces, layout
