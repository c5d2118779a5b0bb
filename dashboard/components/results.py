"""What came of a button, kept from its callback until the page has a place to say it."""

from collections.abc import Callable

import streamlit as st

from core.errors import LightkeeperError, UnavailableError
from dashboard.components.html import draw_notice
from dashboard.components.presses import once

_RESULT = "last-result"


def attempt(action: Callable[[], object], done: str | None = None) -> None:
    """Without `done`, the action returns its own words."""
    try:
        said = once(action)
        st.session_state[_RESULT] = (done or str(said), False)
    except UnavailableError as error:
        st.session_state[_RESULT] = (f"That did not work. {error}", True)
    except LightkeeperError as refusal:
        st.session_state[_RESULT] = (str(refusal), True)


def draw_result() -> None:
    with st.container(key="result"):
        if result := st.session_state.pop(_RESULT, None):
            text, problem = result
            draw_notice(text, problem=problem)
