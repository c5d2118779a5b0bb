"""Closing amber cases together. The list is frozen first, so no later arrival is closed unseen."""

import streamlit as st

from core.cases.actions import close_amber_cases
from core.cases.detail import get_case
from core.phrasing import counted
from dashboard.components.html import draw, draw_notice
from dashboard.context import current_actor, current_store
from dashboard.queue.state import QueueState, perform, redraw


def draw_bulk_close(state: QueueState) -> None:
    store, actor = current_store(), current_actor()
    rows, state.seen = state.bulk, None
    state.guard.drawn(rows, 0)

    def close(outcome: str) -> str:
        closed = close_amber_cases(store, actor, [row.seen for row in rows], outcome)
        state.bulk, state.case_id = (), None
        left = len(rows) - closed
        return f"Closed {counted(closed, 'case')}" + (
            f"; {left} left open, changed or held" if left else ""
        )

    def confirm(outcome: str) -> None:
        if state.bulk is not rows:  # a second press
            redraw()
        perform(lambda: close(outcome), onward=True)

    def cancel() -> None:
        state.bulk = ()
        redraw()

    with st.container(key="scroll-bulk"):
        draw("queue/bulk.html", rows=rows, collapsed=state.collapsed)
    if state.problem:
        draw_notice(state.problem, problem=True)
    with st.container(key="bulk-actions", horizontal=True, vertical_alignment="bottom"):
        outcomes = get_case(store, actor, rows[0].id).outcomes
        outcome = st.selectbox("Outcome", outcomes, index=None, width=320)
        st.button(
            f"Close {counted(len(rows), 'case')}",
            type="primary",
            disabled=outcome is None,
            on_click=confirm,
            args=(outcome,),
        )
        st.button("Cancel", shortcut="Esc", on_click=cancel)
