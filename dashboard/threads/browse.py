"""The Browse page: all threads, newest first."""

import streamlit as st

from core.threads.browsing import describe_store, list_threads
from dashboard.components.filters import choose_filters
from dashboard.components.html import draw
from dashboard.context import current_actor, current_store


def show() -> None:
    store, actor = current_store(), current_actor()
    # Where each page so far began. It outlives a visit to a thread.
    starts: list[str | None] = st.session_state.setdefault("browse-starts", [None])
    draw("components/heading.html", heading="Browse", text="Every thread, newest first.")
    filters = choose_filters("Most urgent label in the thread")
    if st.session_state.get("browse-filters") != filters:
        st.session_state["browse-filters"] = filters
        del starts[1:]
    page = list_threads(store, actor, filters, after=starts[-1])
    if page.rows:
        draw("threads/list.html", rows=page.rows)
    elif describe_store(store, actor).has_messages:
        draw("components/empty.html", heading="No thread matches", text="Try fewer filters.")
    else:
        hint = "Threads appear here once an admin imports a file or connects the forum."
        draw("components/empty.html", heading="No messages yet", text=hint)
    if page.next or len(starts) > 1:
        with st.container(horizontal=True, horizontal_alignment="center"):
            for label, turned in (
                ("Newer", starts[:-1]),
                ("Older", page.next and [*starts, page.next]),
            ):
                st.button(label, disabled=not turned, on_click=_turn_page, args=(turned,))


def _turn_page(starts: list[str | None] | None) -> None:
    if starts:
        st.session_state["browse-starts"] = starts
