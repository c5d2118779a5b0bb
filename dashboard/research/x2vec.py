"""The page x2vec."""

from typing import Any

import streamlit as st

from core.research.parameters import X2vecParameters
from core.threads.reading import list_communities
from dashboard.components.filters import EARLIEST, LATEST
from dashboard.context import current_actor, current_store
from dashboard.research.frame import show_analysis
from dashboard.research.scope import choose_number


def show() -> None:
    show_analysis("x2vec", _form)


def _form() -> dict[str, Any]:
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
