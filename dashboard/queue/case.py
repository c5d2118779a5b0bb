"""The open case: why it is here, what to do about it, and what has been said."""

import logging
from time import monotonic

import streamlit as st

from core.accounts.read_log import Shown
from core.cases.detail import get_case
from core.cases.views import CaseDetail
from core.errors import NotFoundError
from core.threads.reading import get_thread
from dashboard.components.forms import mark_saved_drafts
from dashboard.components.html import draw, draw_notice
from dashboard.components.thread import draw_thread
from dashboard.context import current_actor, current_store, read_log
from dashboard.errors import show_error
from dashboard.queue.actions import draw_actions, draw_undo
from dashboard.queue.bulk import draw_bulk_close
from dashboard.queue.questions import QUESTIONS
from dashboard.queue.side import draw_side
from dashboard.queue.state import CASE_FRAGMENT, PROBLEM_FRAGMENT, QueueState, queue_state
from dashboard.queue.together import draw_together

log = logging.getLogger(__name__)

CHANGED = "This case has changed since you opened it. What you see now is the latest."


@st.fragment(key=CASE_FRAGMENT)
def draw_case() -> None:
    state = queue_state()
    try:
        if state.bulk:
            draw_bulk_close(state)
        elif state.together:
            draw_together(state)
        elif state.case_id is None:
            _draw_no_case(state)
        else:
            _draw_open_case(state, get_case(current_store(), current_actor(), state.case_id))
    except NotFoundError:
        draw("queue/missing.html")
        _draw_no_case(state)
    except Exception as error:  # one case that cannot be drawn must not take the list with it
        log.exception("Case %s could not be drawn.", state.case_id)
        state.seen = None
        state.guard.drawn(None, monotonic())
        show_error(error)
    mark_saved_drafts()


def _draw_open_case(state: QueueState, detail: CaseDetail) -> None:
    row, actor = detail.row, current_actor()
    thread = get_thread(current_store(), actor, row.thread_id, around=row.message_id)
    has_changed = state.seen not in (None, row.seen)
    state.case_id, state.seen = row.id, row.seen  # the id differs if the case has joined another
    state.person_id = row.person_id
    state.thread_seen = (thread.id, thread.message_count)
    with st.container(key="case", gap=None):
        with st.container(key="case-head"):
            draw(
                "queue/case.html",
                detail=detail,
                me=actor.id,
                collapsed=state.collapsed,
            )
        with st.container(key="case-actions", gap="xsmall"):
            with st.container(key="case-problem"):
                _draw_problem(has_changed)
            if state.question:
                QUESTIONS[state.question](row)
            else:
                draw_actions(detail, state.done)
        state.guard.drawn(row.seen, monotonic())
        with st.container(key="scroll-thread"):
            draw_thread(thread, focus=row.message_id, may_label=True, collapsed=state.collapsed)
        with st.container(key="scroll-side"):
            draw_side(detail, thread)
    flagged = [message.message_id for message in detail.flagged]
    read_log().note(
        actor,
        Shown.CASE,
        case_id=row.id,
        message_id=max(flagged, default=None),  # so that seeing a new one is a new entry
        messages=[*flagged, *(message.id for message in thread.messages)],
    )


@st.fragment(key=PROBLEM_FRAGMENT)
def _draw_problem(has_changed: bool) -> None:
    if problem := queue_state().problem or (CHANGED if has_changed else None):
        draw_notice(problem, problem=True)


def _draw_no_case(state: QueueState) -> None:
    """The list says why there is none, since that changes by itself."""
    state.seen = None
    if state.problem:
        draw_notice(state.problem, problem=True)
    with st.container(horizontal=True, horizontal_alignment="center", vertical_alignment="center"):
        draw_undo(None, state.done)
    state.guard.drawn(None, monotonic())
