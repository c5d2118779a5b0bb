"""Showing what went wrong, as plain text and without anything that might quote a member."""

from collections.abc import Iterator
from contextlib import contextmanager

from core.errors import LightkeeperError
from dashboard.components.html import draw_notice

UNEXPECTED = (
    "Something went wrong. Reload the page; if it happens again, tell your admin, "
    "who will find the place in the server's log."
)


@contextmanager
def reporting() -> Iterator[None]:
    """Show a refusal where it happens, and carry on after the block."""
    try:
        yield
    except LightkeeperError as error:
        show_error(error)


def show_error(error: Exception) -> bool:
    message = str(error) if isinstance(error, LightkeeperError) else UNEXPECTED
    draw_notice(message, problem=True)
    return True  # tells Streamlit not to show its own
