"""What came of a button, kept from its callback until the page has a place to say it."""

from collections.abc import Callable, Hashable
from time import monotonic

import streamlit as st

from core.errors import LightkeeperError, UnavailableError
from dashboard.components.html import draw_notice
from dashboard.components.presses import PressGuard, once

_RESULT = "last-result"
_SAID = "last-result-said"


def attempt(action: Callable[[], object], done: str | None = None) -> None:
    """Without `done`, the action returns its own words."""
    try:
        said = once(action)
        st.session_state[_RESULT] = (done or str(said), False)
    except UnavailableError as error:
        st.session_state[_RESULT] = (f"That did not work. {error}", True)
    except LightkeeperError as refusal:
        st.session_state[_RESULT] = (str(refusal), True)


def attempt_on_item(guard: PressGuard, item: Hashable, action: Callable[[], object]) -> None:
    """For a page that brings up one item after another. A refused press leaves it as it was."""
    if guard.allows(item, monotonic()):
        attempt(action)
    else:
        st.session_state.setdefault(_RESULT, st.session_state.get(_SAID))


def draw_result() -> None:
    with st.container(key="result"):
        result = st.session_state[_SAID] = st.session_state.pop(_RESULT, None)
        if result:
            text, problem = result
            draw_notice(text, problem=problem)
