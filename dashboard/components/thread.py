"""A conversation, drawn as one block."""

from collections.abc import Sequence

from core.threads.views import Thread, ThreadMessage
from dashboard.components.html import draw

_BANDS_IN_ORDER = ("high", "middle", "low", "harmful", None)


def draw_thread(
    thread: Thread,
    *,
    focus: int | None,
    may_label: bool,
    by_helpfulness: bool = False,
    collapsed: bool = False,
) -> None:
    draw(
        "components/thread.html",
        thread=thread,
        messages=most_helpful_first(thread.messages) if by_helpfulness else thread.messages,
        in_order=not by_helpfulness,
        focus=focus,
        may_label=may_label,
        collapsed=collapsed,
    )


def most_helpful_first(messages: Sequence[ThreadMessage]) -> list[ThreadMessage]:
    """The opening post, the scored replies from the most helpful down, then the rest in order."""
    return sorted(
        messages,
        key=lambda message: (
            not message.opens,
            _BANDS_IN_ORDER.index(message.band),
            -message.credit,
        ),
    )
