"""The pages Tone shifts and What helps."""

from typing import Any

import streamlit as st

from core.research.parameters import HelpsParameters, ToneParameters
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
