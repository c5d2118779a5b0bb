"""Beside the thread: who this person is, what to do at this level, and what the team has done."""

from collections.abc import Callable
from functools import partial
from time import monotonic

import streamlit as st

from core.cases.notes import unwatch_person, watch_person
from core.cases.views import CaseDetail
from core.members.page import member_history
from core.threads.reading import recent_messages
from core.threads.views import Thread
from dashboard.components.html import draw
from dashboard.components.tone import draw_person_tone, draw_tone
from dashboard.context import current_actor, current_store
from dashboard.queue.actions import button_row
from dashboard.queue.coach import draw_coach
from dashboard.queue.log import draw_log
from dashboard.queue.notes import draw_notes
from dashboard.queue.state import perform, queue_state

CHART_HEIGHT = 130
MESSAGES_ELSEWHERE = 4


@st.fragment
def draw_side(detail: CaseDetail, thread: Thread) -> None:
    """Buttons stand in for Streamlit's tabs, which can have no keys."""
    state = queue_state()
    tabs: dict[str, tuple[str, Callable[[], None]]] = {
        "Context": ("I", partial(_draw_context, detail, thread)),
        "Notes": ("N", partial(draw_notes, detail)),
        "Reply coach": ("D", partial(draw_coach, detail)),
        "Log": ("L", partial(draw_log, detail.row.id)),
    }
    chosen = state.tab or "Context"

    def choose(name: str) -> None:
        state.tab = name
        state.guard.pressed_at = monotonic()  # what is typed before the field appears does nothing

    with button_row("tabs"):
        for name, (key, _) in tabs.items():
            st.button(
                name,
                key=f"tab-{key}-chosen" if name == chosen else f"tab-{key}",
                shortcut=key,
                type="tertiary",
                size="medium",
                on_click=choose,
                args=(name,),
            )
    with st.container(key=f"side-{tabs[chosen][0]}"):
        tabs[chosen][1]()


def _draw_context(detail: CaseDetail, thread: Thread) -> None:
    store, actor, row = current_store(), current_actor(), detail.row
    collapsed = queue_state().collapsed
    messages = recent_messages(store, actor, row.person_id)
    on_screen = {each.message_id for each in detail.other_cases}
    on_screen |= {each.message_id for each in detail.child_safety.made}
    elsewhere = [m for m in messages if m.thread_id != row.thread_id and m.id not in on_screen]
    draw(
        "queue/history.html",
        detail=detail,
        history=member_history(store, actor, row.person_id, row.id),
        elsewhere=elsewhere[:MESSAGES_ELSEWHERE],
        collapsed=collapsed,
    )
    draw("queue/context.html", detail=detail)
    with st.container(gap="xsmall"):
        if any(m.by_thread_author and m.person_id == row.person_id for m in thread.messages):
            draw_tone(thread, height=CHART_HEIGHT)
        else:
            draw_person_tone(messages, height=CHART_HEIGHT)
    st.button(
        "Stop watching this person" if detail.watched else "Watch this person",
        key=f"watch-{row.person_id}-{detail.watched}",
        size="medium",
        help="While someone is watched, each new message of theirs opens a case.",
        on_click=perform,
        args=(
            partial(
                unwatch_person if detail.watched else watch_person, store, actor, row.person_id
            ),
        ),
    )
