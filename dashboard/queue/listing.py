"""The part of the Queue page that refreshes by itself. It never redraws the open case."""

from contextlib import suppress

import streamlit as st
from markupsafe import Markup
from streamlit.delta_generator import DeltaGenerator

from core.cases.detail import case_version
from core.cases.handover import waiting_handovers
from core.cases.notes import dismiss_notices, list_notices
from core.cases.queue import count_cases, list_cases
from core.cases.views import CaseSummary, QueueCounts, QueueSection
from core.errors import CaseError, NotFoundError
from core.levels import CASE_LEVELS
from core.members.looks import count_looks
from core.threads.reading import describe_store, thread_length
from dashboard.components.html import draw
from dashboard.context import current_actor, current_store
from dashboard.errors import showing_refusals
from dashboard.queue.actions import button_row
from dashboard.queue.offers import shared_offers
from dashboard.queue.state import LIST_FRAGMENT, QueueState, queue_state, redraw

REFRESH_SECONDS = 1.5
MOST_NOTICES = 3
QUEUED = tuple(map(QueueSection, CASE_LEVELS))
AMBER_SECTIONS = (QueueSection.AMBER, QueueSection.WAITING, QueueSection.ANSWERED)
SET_ASIDE = {
    QueueSection.CONTENT: "Content to check",
    QueueSection.FOLLOW_UP: "Follow-ups",
    QueueSection.WAITING: "Awaiting replies",
    QueueSection.ANSWERED: "Answered",
    QueueSection.SNOOZED: "Snoozed",
    QueueSection.CLOSED: "Closed",
}


@st.fragment(key=LIST_FRAGMENT, run_every=REFRESH_SECONDS)
def draw_list(sections: DeltaGenerator, rows: DeltaGenerator, changes: DeltaGenerator) -> None:
    # A timer's run may write only where the whole run did, so claim each place before any query.
    sections, rows, changes = sections.container(), rows.container(gap=None), changes.container()
    with rows, showing_refusals():  # while the store is away, the timer keeps trying
        _refresh(sections, changes)


def _refresh(sections: DeltaGenerator, changes: DeltaGenerator) -> None:
    state, store, actor = queue_state(), current_store(), current_actor()
    if (
        state.case_id is None
        and not state.bulk
        and (first := shared_offers().next_case(current_actor(), state.view))
    ):
        state.open(first)
        st.rerun()
    narrowing = (state.view.communities, state.view.concerns)
    counts = count_cases(store, actor, *narrowing)
    try:
        page = list_cases(store, actor, state.view, state.after)
    except CaseError:  # the address named a page that does not exist
        state.after = None
        page = list_cases(store, actor, state.view)
    state.listed = page.rows
    everywhere = count_cases(store, actor) if any(narrowing) else counts
    with sections:
        draw(
            "queue/sections.html",
            state=state,
            counts=counts,
            looks=count_looks(store, actor),
            queued=QUEUED,
            set_aside=SET_ASIDE,
        )
    with st.container(key="notices", gap="xsmall"):
        _draw_notices(_crises_out_of_view(everywhere, page.rows))
    upcoming = counts.sections[QueueSection.UPCOMING]
    draw("queue/list.html", state=state, page=page, me=actor.id, upcoming=upcoming)
    if state.view.section in AMBER_SECTIONS and len(page.rows) > 1:
        label = f"Close these {len(page.rows)}…"
        st.button(label, key="bulk", on_click=_offer_bulk_close, args=(page.rows,))
    with changes:
        if state.case_id is None and not state.bulk:
            _draw_empty(state, everywhere)
        elif news := _news_of_open_case(state):
            _offer_latest(news)


def _draw_empty(state: QueueState, counts: QueueCounts) -> None:
    contents = describe_store(current_store(), current_actor())
    draw("queue/empty.html", view=state.view, contents=contents, counts=counts)


def _draw_notices(crises_out_of_view: int) -> None:
    store, actor = current_store(), current_actor()
    waiting = list_notices(store, actor)
    notices = waiting[:MOST_NOTICES]
    offers = [offer for offer in waiting_handovers(store, actor) if offer.giver_id != actor.id]
    if notices or crises_out_of_view or offers:
        draw(
            "queue/notices.html",
            notices=notices,
            more=len(waiting) - len(notices),
            offers=offers,
            crises=crises_out_of_view,
        )
    if notices:
        ids = [notice.id for notice in notices]
        st.button(
            "Dismiss",
            key=f"dismiss-{max(ids)}",
            type="tertiary",
            size="small",
            on_click=lambda: dismiss_notices(store, actor, ids),
        )


def _crises_out_of_view(counts: QueueCounts, rows: tuple[CaseSummary, ...]) -> int:
    in_view = sum(row.section == QueueSection.CRISIS for row in rows)
    return max(counts.sections[QueueSection.CRISIS] - in_view, 0)


def _news_of_open_case(state: QueueState) -> str | None:
    if state.seen is None or state.thread_seen is None:
        return None
    store, actor = current_store(), current_actor()
    thread_id, length = state.thread_seen
    with suppress(NotFoundError):
        if case_version(store, actor, state.seen.case_id) == state.seen.version:
            grown = thread_length(store, actor, thread_id) != length
            return "There is more in this thread." if grown else None
    return "This case has changed."


def _offer_latest(news: str) -> None:
    def show() -> None:
        state = queue_state()
        state.seen = state.problem = None
        redraw()

    with button_row("changed", width="content"):
        st.html(Markup('<span role="status">{}</span>').format(news), width="content")
        st.button("Show the latest", shortcut="V", type="tertiary", size="medium", on_click=show)


def _offer_bulk_close(rows: tuple[CaseSummary, ...]) -> None:
    queue_state().bulk = rows
    redraw()
