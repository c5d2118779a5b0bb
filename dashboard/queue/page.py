"""The Queue page: the list beside the open case."""

import streamlit as st

from core.cases.concerns import CONCERNS
from core.cases.queue import explain_order
from core.cases.views import QueueFilter, QueueSection
from core.threads.reading import list_communities
from dashboard.components import links
from dashboard.components.html import draw
from dashboard.context import current_actor, current_store
from dashboard.queue.case import draw_case
from dashboard.queue.listing import draw_list
from dashboard.queue.state import QueueState, collapsed_last_time, queue_state

_NARROWINGS = ("communities", "concerns", "mine", "unclaimed", "overdue")


def show() -> None:
    state = queue_state()
    with st.container(key="workspace", gap=None):
        with st.container(key="workspace-top", horizontal=True, vertical_alignment="center"):
            sections = st.container(key="sections")
            with st.container(key="steps", width="content"):
                _draw_steps(state)
            _choose_view(state)
        with st.container(key="workspace-body", horizontal=True, wrap=False):
            with st.container(key="scroll-list", gap=None):
                sentences = explain_order(current_store(), current_actor())
                draw("queue/order.html", sentences=sentences, collapsed=state.collapsed)
                rows = st.container(gap=None)
            with st.container(key="case-pane", gap=None):
                changes = st.container(key="case-changes")
                _follow_address(state)
                draw_case()
    draw_list(sections, rows, changes)


@st.fragment
def _draw_steps(state: QueueState) -> None:
    """Outside a fragment, a press would begin a whole run, which stops every refreshing timer."""
    with st.container(horizontal=True, width="content", wrap=False):
        for label, key, by in (("Up", "K", -1), ("Down", "J", 1)):
            st.button(
                label, shortcut=key, type="tertiary", size="medium", on_click=state.step, args=(by,)
            )


def _choose_view(state: QueueState) -> None:
    store, actor = current_store(), current_actor()
    chosen = sum(bool(st.session_state.get(f"only-{name}")) for name in _NARROWINGS)
    with st.popover(
        f"Filters ({chosen})" if chosen else "Filters", size="medium", key="queue-filters"
    ):
        concerns = st.multiselect(
            "Concerns",
            CONCERNS,
            format_func=CONCERNS.__getitem__,
            placeholder="All",
            key="only-concerns",
            persist_state="session",
        )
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
        state.collapsed = st.toggle(
            "Collapse previews",
            value=collapsed_last_time(),
            key="collapsed",
            persist_state="session",
            help="Members' words stay hidden until you ask for them.",
        )
    named = st.query_params.get("section")
    section = next((section for section in QueueSection if section == named), None)
    state.view = QueueFilter(section, tuple(communities), mine, unclaimed, overdue, tuple(concerns))


def _follow_address(state: QueueState) -> None:
    """Read the address on whole runs only: a timer's run may still carry the one before."""
    state.after = st.query_params.get("after")
    state.bulk, state.done, state.problem = (), None, None
    if (case_id := links.id_in_address("case")) is None:
        state.case_id = None
        state.open_next()
    else:
        state.open(case_id)
    match st.query_params.pop("draft", None):  # from the reminder of one that was left
        case "note":
            state.tab = "Notes"
        case "escalation":
            state.question = "escalate"
