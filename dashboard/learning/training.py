"""The Training page: starting a run in the background, and what came of it."""

from functools import partial

import streamlit as st

from core.scoring.learning.runs import (
    PARTS,
    ask_for_training,
    cancel_training,
    get_training,
    get_training_job,
)
from core.scoring.learning.versions import list_versions
from dashboard.admin.layout import admin_page
from dashboard.components.html import draw
from dashboard.components.jobs import follow_job
from dashboard.components.presses import once
from dashboard.components.results import draw_result
from dashboard.context import current_actor, current_store


def show() -> None:
    store, actor = current_store(), current_actor()
    training = get_training(store, actor)
    lead = "Teach the model your team's labels. Only what proves better is put to use."
    with admin_page("Training", lead):
        draw("learning/material.html", training=training, versions=list_versions(store, actor))
        draw_result()
        if unfinished := next((run.job for run in training.runs if run.job.unfinished), None):
            follow_job(
                partial(get_training_job, store, actor, unfinished.id),
                partial(cancel_training, store, actor),
            )
        elif st.button("Train now", type="primary"):
            once(ask_for_training, store, actor)
            st.rerun()
        ended = [run for run in training.runs if not run.job.unfinished]
        draw("learning/runs.html", runs=ended, parts=PARTS)
