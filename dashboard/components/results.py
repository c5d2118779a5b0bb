"""What came of a button, kept from its callback until the page has a place to say it."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from math import inf
from time import monotonic

import streamlit as st

from core.errors import LightkeeperError, UnavailableError
from dashboard.components.html import draw_notice
from dashboard.components.presses import PressGuard, last_action, once

# A second press draws the page again, and must not wipe out what was said of the first.
_OUTLASTS_SECONDS = 1.5


@dataclass(slots=True)
class _Result:
    text: str = ""
    problem: bool = False
    until: float = -inf


def _result() -> _Result:
    result: _Result = st.session_state.setdefault("last-result", _Result())
    return result


def attempt(action: Callable[[], object], done: str | None = None) -> None:
    """Without `done`, the action returns its own words."""
    result = _result()  # first: a run that is overtaken stops when it next touches the state
    try:
        said = once(action)
        result.text, result.problem = done or str(said), False
    except UnavailableError as error:
        result.text, result.problem = f"That did not work. {error}", True
    except LightkeeperError as refusal:
        result.text, result.problem = str(refusal), True
    result.until = inf


def attempt_on_item(guard: PressGuard, item: Hashable, action: Callable[[], object]) -> None:
    """For a page that brings up one item after another. A refused press leaves it as it was."""
    with last_action().lock:
        if guard.allows(item, monotonic()):
            attempt(action)


def draw_result() -> None:
    result = _result()
    with st.container(key="result"):
        if monotonic() < result.until:
            draw_notice(result.text, problem=result.problem)
            result.until = min(result.until, monotonic() + _OUTLASTS_SECONDS)
