"""Showing what went wrong, as plain text and without anything that might quote a member."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import streamlit as st

from core.errors import LightkeeperError, StoreUnreadableError
from core.logs import explain
from dashboard.components.html import draw_notice

Value = TypeVar("Value")

UNEXPECTED = (
    "Something went wrong. Reload the page; if it happens again, tell your admin, "
    "who will find the place in the server's log."
)
_INTERRUPTED = "interrupted-by-the-store"


@contextmanager
def showing_refusals() -> Iterator[None]:
    """Show a refusal where it happens, and carry on after the block."""
    try:
        yield
    except LightkeeperError as error:
        draw_notice(str(error), problem=True)


def show_error(error: Exception) -> bool:
    """In place of whatever could not be drawn."""
    words = explain(error) or UNEXPECTED
    if isinstance(error, StoreUnreadableError):
        st.session_state[_INTERRUPTED] = True
        words += " This page will come back by itself."
    draw_notice(words, problem=True)
    return True  # tells Streamlit not to show its own


def latest_known(key: str, read: Callable[[], Value]) -> Value:
    """For a form that a timer redraws: an error in its place would take what was being typed."""
    try:
        st.session_state[key] = read()
    except StoreUnreadableError:
        if key not in st.session_state:
            raise
    value: Value = st.session_state[key]
    return value


def redraw_if_interrupted() -> None:
    """Call when the store answers. A reload would do too, but it loses what has been typed."""
    if st.session_state.pop(_INTERRUPTED, False):
        st.rerun()
