"""The pages Tone shifts, What helps and x2vec: each is a short form in the shared frame."""

from typing import Any

import streamlit as st

from core.research.parameters import HelpsParameters, ToneParameters, X2vecParameters
from core.threads.reading import list_communities
from dashboard.components.filters import EARLIEST, LATEST
from dashboard.context import current_actor, current_store
from dashboard.research.frame import show_analysis
from dashboard.research.scope import choose_number, choose_scope


def show_tone() -> None:
    def form() -> dict[str, Any]:
        why = "Posts newer than this are left out of the share who never write again."
        with st.container(horizontal=True):
            scope = choose_scope("tone")
            return scope | {"quiet_days": choose_number("tone", ToneParameters, "quiet_days", why)}

    show_analysis("tone", form)


def show_helps() -> None:
    def form() -> dict[str, Any]:
        why = "Language is read from a random sample. What follows is counted on all replies."
        with st.container(horizontal=True):
            scope = choose_scope("helps")
            return scope | {"sample": choose_number("helps", HelpsParameters, "sample", why)}

    show_analysis("helps", form)


def show_x2vec() -> None:
    show_analysis("x2vec", _x2vec_form)


def _x2vec_form() -> dict[str, Any]:
    with st.container(horizontal=True):
        target = st.selectbox(
            "Target community",
            list_communities(current_store(), current_actor()),
            index=None,
            placeholder="The one that most people joined",
            key="x2vec-target",
            persist_state="session",
            width=320,
        )
        cutoff = st.date_input(
            "Cut-off (UTC)",
            value=None,
            min_value=EARLIEST,
            max_value=LATEST,
            format="YYYY-MM-DD",
            help="Only earlier messages are learned from. Left empty, it is the middle message's.",
            key="x2vec-cutoff",
            persist_state="session",
            width=160,
        )
        why = "A larger forum is sampled by forest fire."
        size = choose_number("x2vec", X2vecParameters, "most_people", why)
    return {"target": target, "cutoff": cutoff, "most_people": size}
