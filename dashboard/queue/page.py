"""The Queue page: the list beside the open case."""

import streamlit as st

from core.cases.queue import explain_order
from core.cases.views import QueueFilter, Section
from core.threads.reading import list_communities
from dashboard.components import links
from dashboard.components.html import draw
from dashboard.context import current_actor, current_store
from dashboard.queue.case import draw_case
from dashboard.queue.desk import Desk, collapsed_last_time, current_desk
from dashboard.queue.listing import draw_list

_NARROWINGS = ("communities", "mine", "unclaimed", "overdue")


def show() -> None:
    desk = current_desk()
    with st.container(key="desk", gap=None):
        with st.container(key="desk-top", horizontal=True, vertical_alignment="center"):
            sections = st.container(key="sections")
            with st.container(key="steps", width="content"):
                _draw_steps(desk)
            _choose_view(desk)
        with st.container(key="desk-body", horizontal=True, wrap=False):
            with st.container(key="scroll-list", gap=None):
                sentences = explain_order(current_store(), current_actor())
                draw("queue/order.html", sentences=sentences, collapsed=desk.collapsed)
                rows = st.container(gap=None)
            with st.container(key="case-pane", gap=None):
                changes = st.container(key="case-changes")
                _follow_address(desk)
                draw_case()
    draw_list(sections, rows, changes)


@st.fragment
def _draw_steps(desk: Desk) -> None:
    """Outside a fragment, a press would begin a whole run, which stops every refreshing timer."""
    with st.container(horizontal=True, width="content", wrap=False):
        for label, key, by in (("Up", "K", -1), ("Down", "J", 1)):
            st.button(
                label, shortcut=key, type="tertiary", size="medium", on_click=desk.step, args=(by,)
            )


def _choose_view(desk: Desk) -> None:
    store, actor = current_store(), current_actor()
    chosen = sum(bool(st.session_state.get(f"only-{name}")) for name in _NARROWINGS)
    with st.popover(
        f"Filters ({chosen})" if chosen else "Filters", size="medium", key="queue-filters"
    ):
        communities = st.multiselect(
            "Communities",
            list_communities(store, actor),
            placeholder="All",
            key="only-communities",
            persist_state="session",
        )
        mine = st.checkbox("Claimed by me", key="only-mine", persist_state="session")
        unclaimed = st.checkbox("Unclaimed", key="only-unclaimed", persist_state="session")
        overdue = st.checkbox("Past deadline", key="only-overdue", persist_state="session")
        desk.collapsed = st.toggle(
            "Collapse previews",
            value=collapsed_last_time(),
            key="collapsed",
            persist_state="session",
            help="Members' words stay hidden until you ask for them.",
        )
    named = st.query_params.get("section")
    section = next((section for section in Section if section == named), None)
    desk.view = QueueFilter(section, tuple(communities), mine, unclaimed, overdue)


def _follow_address(desk: Desk) -> None:
    """Read the address on whole runs only: a timer's run may still carry the one before."""
    desk.after = st.query_params.get("after")
    desk.bulk, desk.done, desk.problem = (), None, None
    if (case_id := links.id_in_address("case")) is None:
        desk.case_id = None
        desk.open_next()
    else:
        desk.open(case_id)
    match st.query_params.pop("draft", None):  # from the reminder of one that was left
        case "note":
            desk.tab = "Notes"
        case "escalation":
            desk.question = "escalate"
