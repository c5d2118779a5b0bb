"""What the page of every analysis has: its form, its runs, and the chosen run's findings."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from core.jobs import JobState
from core.reporting.files import REPORT
from core.research.analysis import Parameters
from core.research.runs import (
    AnalysisRun,
    cancel_run,
    find_analysis,
    get_findings,
    get_run,
    list_runs,
    start_run,
)
from dashboard.components.html import draw, draw_notice
from dashboard.components.jobs import follow_job
from dashboard.components.links import id_in_address
from dashboard.components.presses import once
from dashboard.context import current_actor, current_store
from dashboard.errors import showing_refusals
from dashboard.research.findings import draw_findings
from dashboard.server.downloads import research_url

Form = Callable[[], dict[str, Any]]  # draws the widgets, and returns the parameters but the seed


def show_analysis(name: str, form: Form) -> None:
    store, actor = current_store(), current_actor()
    analysis, runs = find_analysis(name), list_runs(store, actor, name)
    draw("research/heading.html", analysis=analysis)
    wanted = id_in_address("run")
    run = next(iter(runs), None) if wanted is None else get_run(store, actor, name, wanted)
    settled = run is not None and (run.job.unfinished or run.job.state == JobState.DONE)
    # Keyed by the run, so that the form folds away as one starts.
    with st.expander("New run", expanded=not settled, key=f"form-{run and run.job.id}-{settled}"):
        _draw_form(name, form)
    if run:
        _draw_run(name, run, runs)


@st.fragment
def _draw_form(name: str, form: Form) -> None:
    values = form()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        seed = st.number_input(
            "Seed",
            min_value=0,
            max_value=2**31 - 1,
            value=Parameters().seed,
            key=f"{name}-seed",
            persist_state="session",
            width=150,
        )
        pressed = st.button("Run", type="primary", key="run-analysis")
    if pressed:
        with showing_refusals():
            store, actor = current_store(), current_actor()
            run_id = once(start_run, store, actor, name, values | {"seed": seed})
            st.query_params["run"] = str(run_id)
            st.rerun()


def _draw_run(name: str, run: AnalysisRun, runs: list[AnalysisRun]) -> None:
    store, actor, job = current_store(), current_actor(), run.job
    file_url = partial(research_url, name, job.id)
    report_url = file_url(REPORT) if job.state == JobState.DONE else None
    draw("research/run.html", run=run, runs=runs, report_url=report_url)
    if job.unfinished:
        cancel = partial(cancel_run, store, actor, name)
        follow_job(lambda: get_run(store, actor, name, job.id).job, cancel)
    elif job.state == JobState.DONE:
        draw_findings(get_findings(store, actor, name, job.id), file_url)
    else:
        draw_notice(job.problem or "This run was cancelled.", problem=bool(job.problem))
