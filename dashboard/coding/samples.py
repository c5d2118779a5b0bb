"""The Samples page: those there are, and drawing another."""

import secrets

import streamlit as st

from core.threads.coding import LARGEST_SAMPLE, draw_sample, list_samples
from dashboard.coding.labelling import TASK_NAMES, show_sample
from dashboard.components import links
from dashboard.components.filters import current_filters, draw_filters
from dashboard.components.forms import Draft
from dashboard.components.html import draw, draw_notice
from dashboard.components.presses import once
from dashboard.context import current_actor, current_store
from dashboard.errors import showing_refusals

_LARGEST_SEED = 999_999


def show() -> None:
    if (sample_id := links.id_in_address("id")) is not None:
        show_sample(sample_id)
        return
    samples = list_samples(current_store(), current_actor())
    drawing = "new" in st.query_params or not samples
    draw("coding/samples.html", samples=samples, drawing=drawing, tasks=TASK_NAMES)
    if drawing:
        _draw_form()


def _draw_form() -> None:
    filters = current_filters()
    draw_filters(filters, "Label of the message")
    if filters.labels or filters.replies or filters.outcome:
        draw_notice(
            "Coders who know of a filter on labels, replies or outcomes are not fully blind."
        )
    st.session_state.setdefault("sample-seed", secrets.randbelow(_LARGEST_SEED))
    draft = Draft("sample")
    with (
        draft.form(border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        name = st.text_input("Name", placeholder="Pilot round", key=draft.field("name"), width=300)
        task = st.selectbox("To label", TASK_NAMES, format_func=TASK_NAMES.__getitem__, width=220)
        size = st.number_input("Messages", 1, LARGEST_SAMPLE, 100, width=140)
        seed = st.number_input("Seed", 0, _LARGEST_SEED, key="sample-seed", width=160)
        asked = st.form_submit_button("Draw the sample", type="primary")
    if asked:
        with showing_refusals(), st.spinner("Drawing"):
            store, actor = current_store(), current_actor()
            drawn = once(draw_sample, store, actor, name, filters, task, size, seed)
            draft.saved()
            st.query_params.from_dict({"id": str(drawn)})
            st.rerun()
