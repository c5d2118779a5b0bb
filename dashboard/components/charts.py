"""What every Plotly chart shares."""

from typing import Any

import streamlit as st

from dashboard.components.html import draw
from dashboard.context import is_demo

NEUTRAL = "#808893"

Figure = tuple[list[dict[str, Any]], dict[str, Any]]  # traces and layout


def draw_chart(
    traces: list[dict[str, Any]], layout: dict[str, Any], *, height: int, key: str, alt: str
) -> None:
    """Draw SVG traces; WebGL ones fail under our Content-Security-Policy.

    `key` also names the file that the chart is saved as.
    """
    axes = {
        axis: {"fixedrange": True, "automargin": True, **layout.get(axis, {})}
        for axis in ("xaxis", "yaxis")
    }
    frame = {"margin": {"l": 0, "r": 0, "t": 4, "b": 0}, "height": height}
    with st.container(key=f"figure-{key}", gap=None):
        st.plotly_chart(
            {"data": traces, "layout": frame | layout | axes},
            height=height,
            key=key,
            config={"displayModeBar": False},
            alt=alt,
        )
        draw("components/save_chart.html", name=key, title=alt, fictional=is_demo())
