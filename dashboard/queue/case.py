"""The open case: why it is here, what to do about it, and what has been said."""

import logging
from time import monotonic

import streamlit as st

from core.cases.detail import get_case
from core.cases.views import CaseDetail, FlaggedMessage
from core.errors import NotFoundError
from core.threads.reading import get_thread
from dashboard.components.forms import mark_saved_drafts
from dashboard.components.html import draw, draw_notice
from dashboard.components.thread import draw_thread
from dashboard.context import current_actor, current_store
from dashboard.errors import show_error
from dashboard.queue.actions import draw_actions, draw_undo
from dashboard.queue.bulk import draw_bulk_close
from dashboard.queue.desk import CASE_FRAGMENT, PROBLEM_FRAGMENT, Desk, current_desk
from dashboard.queue.listing import QUEUED
from dashboard.queue.questions import QUESTIONS
from dashboard.queue.side import draw_side

log = logging.getLogger(__name__)

CHANGED = "This case has changed since you opened it. What you see now is the latest."


@st.fragment(key=CASE_FRAGMENT)
def draw_case() -> None:
    desk = current_desk()
    try:
        if desk.bulk:
            draw_bulk_close(desk)
        elif desk.case_id is None:
            _draw_no_case(desk)
        else:
            _draw_open_case(desk, get_case(current_store(), current_actor(), desk.case_id))
    except NotFoundError:
        draw("queue/missing.html")
        _draw_no_case(desk)
    except Exception as error:  # one case that cannot be drawn must not take the list with it
        log.exception("Case %s could not be drawn.", desk.case_id)
        desk.seen = None
        desk.guard.drawn(None, monotonic())
        show_error(error)
    mark_saved_drafts()


def _draw_open_case(desk: Desk, detail: CaseDetail) -> None:
    row, actor = detail.row, current_actor()
    thread = get_thread(current_store(), actor, row.thread_id, around=row.message_id)
    has_changed = desk.seen not in (None, row.seen)
    desk.case_id, desk.seen = row.id, row.seen  # the id differs if the case has joined another
    desk.thread_seen = (thread.id, thread.message_count)
    with st.container(key="case", gap=None):
        with st.container(key="case-head"):
            draw(
                "queue/case.html",
                detail=detail,
                flagged=_most_pressing_first(detail),
                me=actor.id,
                collapsed=desk.collapsed,
            )
        with st.container(key="case-actions", gap="xsmall"):
            with st.container(key="case-problem"):
                _draw_problem(has_changed)
            if desk.question:
                QUESTIONS[desk.question](row)
            else:
                draw_actions(detail, desk.done)
        desk.guard.drawn(row.seen, monotonic())
        with st.container(key="scroll-thread"):
            draw_thread(thread, focus=row.message_id, may_label=True, collapsed=desk.collapsed)
        with st.container(key="scroll-side"):
            draw_side(detail, thread)


@st.fragment(key=PROBLEM_FRAGMENT)
def _draw_problem(has_changed: bool) -> None:
    if problem := current_desk().problem or (CHANGED if has_changed else None):
        draw_notice(problem, problem=True)


def _most_pressing_first(detail: CaseDetail) -> list[FlaggedMessage]:
    """The message that the label buttons act on, then the other unhandled ones, gravest first."""
    lead = detail.row.message_id
    shown = [m for m in reversed(detail.flagged) if m.message_id == lead or not m.handled]
    return sorted(
        shown, key=lambda message: (message.message_id != lead, QUEUED.index(message.level))
    )


def _draw_no_case(desk: Desk) -> None:
    """The list says why there is none, since that changes by itself."""
    desk.seen = None
    if desk.problem:
        draw_notice(desk.problem, problem=True)
    with st.container(horizontal=True, horizontal_alignment="center", vertical_alignment="center"):
        draw_undo(None, desk.done)
    desk.guard.drawn(None, monotonic())
