"""Resolving a member's cases together. All their flagged words are shown first, and frozen."""

from time import monotonic

import streamlit as st

from core.cases.actions import resolve_cases
from core.phrasing import counted
from dashboard.components.html import draw, draw_notice
from dashboard.context import current_actor, current_store
from dashboard.queue.actions import button_row, draw_outcomes
from dashboard.queue.state import QueueState, redraw

# With more, the outcomes have no keys: they are reached by scrolling past every message.
MESSAGES_ON_A_SCREEN = 4


def draw_together(state: QueueState) -> None:
    details, state.seen = state.together, None
    first, shown = details[0], [detail.row.seen for detail in details]

    def resolve(outcome: str) -> None:
        state.together = ()  # if it is refused, the case comes back as it now stands
        resolve_cases(current_store(), current_actor(), shown, outcome)

    def cancel() -> None:
        state.together = ()
        redraw()

    done = f"Resolved {counted(len(shown), 'case')} together"
    fits = sum(len(detail.waiting) for detail in details) <= MESSAGES_ON_A_SCREEN
    with st.container(key="scroll-bulk"):
        draw("queue/together.html", details=details, collapsed=state.collapsed)
        if state.problem:
            draw_notice(state.problem, problem=True)
        with button_row("together", f"Resolve all {len(shown)}"):
            draw_outcomes(first.row.seen, first.outcomes, resolve, done, "resolve-all", keys=fits)
            st.button("Cancel", shortcut="Esc", size="medium", on_click=cancel)
    state.guard.drawn(first.row.seen, monotonic())
