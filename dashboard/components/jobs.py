"""A background job's progress, on the page that asked for it."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from core.jobs.views import Job, JobState
from dashboard.components.html import draw
from dashboard.components.results import attempt


@st.fragment(run_every=1)
def follow_job(read: Callable[[], Job], cancel: Callable[[int], None]) -> None:
    """Draw an unfinished job each second, and the whole page again once it has ended."""
    job = read()
    if not job.unfinished:
        st.rerun()
    draw("components/job.html", job=job, waiting=job.state == JobState.WAITING)
    st.button(
        "Cancel",
        key=f"cancel-job-{job.id}",
        on_click=attempt,
        args=(partial(cancel, job.id), "Cancelled."),
    )
