"""The Monthly report page."""

from datetime import date
from functools import partial

import streamlit as st

from core.reporting.files import REPORT
from core.reporting.monthly import LEAD, list_months, monthly_report
from core.typed_input import zone_names
from dashboard.components.html import draw
from dashboard.context import current_actor, current_store
from dashboard.research.findings import draw_findings
from dashboard.server.downloads import report_url


def show() -> None:
    store, actor = current_store(), current_actor()
    draw("reports/heading.html", lead=LEAD)
    months, usual = list_months(store, actor)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        month = _choose("Month", "month", {each: _in_words(each) for each in months}, usual)
        # Not the viewer's own zone, or two colleagues would see different figures.
        zone = _choose("Time zone", "zone", {name: name for name in zone_names()}, "UTC")
        with st.spinner("Counting"):
            report = monthly_report(store, actor, month, zone)
        draw("reports/download.html", report=report, address=report_url(month, zone, REPORT))
    draw_findings(report.findings, partial(report_url, month, zone))


def _choose(label: str, name: str, choices: dict[str, str], usual: str) -> str:
    key, asked = f"report-{name}", st.query_params.get(name, "")
    chosen = st.session_state[key] = asked if asked in choices else usual
    st.selectbox(
        label,
        choices,
        format_func=choices.__getitem__,
        key=key,
        on_change=lambda: st.query_params.update({name: st.session_state[key]}),
        width=220,
    )
    return chosen


def _in_words(month: str) -> str:
    return f"{date.fromisoformat(f'{month}-01'):%B %Y}"
