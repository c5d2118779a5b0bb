"""Drawing findings: headlines, and then one part at a time."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from importlib.resources import files

import streamlit as st

from core.reporting.findings import Findings, Section, shown
from dashboard.components.charts import draw_chart
from dashboard.components.html import draw

FileUrl = Callable[[str], str]  # from a file's name, such as "selection.csv"


def draw_findings(findings: Findings, file_url: FileUrl) -> None:
    st.html(_styles())
    draw("research/headlines.html", findings=findings)
    parts = findings.parts()
    if len(parts) > 1 and "" not in parts:
        chosen = st.pills(
            "Part",
            list(parts),
            default=next(iter(parts)),
            required=True,
            key="part",
            bind="query-params",
            label_visibility="collapsed",
        )
        parts = {"": parts[chosen]}
    for heading, sections in parts.items():
        if heading and len(parts) > 1:  # it follows sections that belong to no part
            st.header(heading, anchor=False)
        for row in _rows(sections):
            for column, section in zip(st.columns(len(row), gap="large"), row, strict=True):
                with column:
                    _draw_section(section, file_url)


def _draw_section(section: Section, file_url: FileUrl) -> None:
    draw("research/section.html", section=section)
    if chart := section.chart:
        key = f"chart-{section.name}"
        draw_chart(*chart.figure(), height=chart.height, key=key, alt=section.title)
    if section.table:
        url = file_url(f"{section.name}.csv")
        draw("research/table.html", section=section, shown=shown, url=url)


def _rows(sections: Sequence[Section]) -> Iterator[list[Section]]:
    waiting = list(sections)
    while waiting:
        size = 2 if all(section.half for section in waiting[:2]) else 1
        yield waiting[:size]
        del waiting[:size]


@cache
def _styles() -> str:
    """Those that the report has too."""
    return f"<style>{(files('core.reporting') / 'templates/findings.css').read_text()}</style>"
