"""A background job's progress, on the page that asked for it."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from core.jobs import Job, JobState
from dashboard.components.html import draw
from dashboard.components.presses import confirmed
from dashboard.components.results import attempt


@st.fragment(run_every=1)
def follow_job(read: Callable[[], Job], cancel: Callable[[int], None]) -> None:
    """Draw an unfinished job each second, and the whole page again once it has ended."""
    job = read()
    if not job.unfinished:
        st.rerun()
    draw("components/job.html", job=job, waiting=job.state == JobState.WAITING)
    confirmed(
        "Cancel",
        "Once stopped, it can only be started again from the beginning.",
        "Stop it",
        way_out="Let it run",
        key=f"cancel-job-{job.id}",
        on_click=partial(attempt, partial(cancel, job.id), "Cancelled."),
    )
