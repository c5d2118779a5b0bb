"""The Browse page: threads, the messages that match a search or tag, or those like one."""

from dataclasses import replace
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from core.accounts.access import Permission
from core.accounts.read_log import Shown
from core.errors import ConflictError
from core.threads.filters import Filters, forget_filters, save_filters, saved_filters
from core.threads.reading import count_threads, describe_store, list_threads
from core.threads.search import (
    WAITING_CAP,
    SimilarMessages,
    count_matches,
    search_messages,
    similar_messages,
)
from core.typed_input import tidy_name
from dashboard.components import links
from dashboard.components.filters import (
    current_filters,
    draw_filters,
    link_with,
    set_filters,
    similar_link,
)
from dashboard.components.forms import Draft
from dashboard.components.fresh_links import link_updates
from dashboard.components.html import draw, literal
from dashboard.components.presses import confirmed
from dashboard.components.results import attempt, draw_result
from dashboard.context import current_actor, current_store, read_log
from dashboard.queue.state import queue_state

_MOST_COUNTED = 10_000  # keeps the page quick


def show() -> None:
    filters, like = current_filters(), links.id_in_address("like")
    # Where each page so far began. It outlives a visit to a thread.
    starts: list[str | None] = st.session_state.setdefault("browse-starts", [None])
    if st.session_state.get("browse-filters") != filters:
        st.session_state["browse-filters"] = filters
        del starts[1:]
    of_messages = bool(filters.search or filters.tag) or like is not None
    head = st.container(horizontal=True, vertical_alignment="center", key="browse-head")
    draw_filters(filters, "Label of the message" if of_messages else "Most urgent label")
    if like is not None:
        similar = similar_messages(current_store(), current_actor(), like, filters)
        ids = ",".join(str(row.id) for row in similar.rows)
        _draw_heading(head, filters, export=ids and links.to("export", messages=ids))
        _draw_similar(filters, similar)
        return
    table = "messages" if of_messages else "threads"
    _draw_heading(head, filters, export=link_with("export", filters, table=table))
    count = st.container(key="browse-count")
    following = (_draw_matches if of_messages else _draw_threads)(filters, starts[-1])
    if following or len(starts) > 1:
        with st.container(horizontal=True, horizontal_alignment="center"):
            for label, turned in (
                ("Newer", starts[:-1]),
                ("Older", following and [*starts, following]),
            ):
                st.button(label, disabled=not turned, on_click=_turn_page, args=(turned,))
    with count:  # last, so that the list never waits for it
        _draw_count(filters, of_messages)


def _draw_count(filters: Filters, of_messages: bool) -> None:
    count, noun, order = (
        (count_matches, "message", ", the latest to arrive first")
        if of_messages
        else (count_threads, "thread", "")
    )
    if found := count(current_store(), current_actor(), filters, _MOST_COUNTED + 1):
        draw("threads/count.html", count=found, most=_MOST_COUNTED, noun=noun, order=order)


def _draw_heading(head: DeltaGenerator, filters: Filters, export: str) -> None:
    with head:
        draw(
            "threads/browse_heading.html",
            updates=link_updates(),
            export=export,
            sample=current_actor().can(Permission.CODE) and link_with("samples", filters, new=1),
        )
        with st.popover("Saved filters", icon=":material/bookmark:"):
            _draw_saved(filters)


def _draw_saved(filters: Filters) -> None:
    store, actor = current_store(), current_actor()
    kept, draft = saved_filters(store, actor), Draft("saved-filters")
    for number, (name, saved) in enumerate(kept.items()):
        with st.container(horizontal=True, wrap=False, key=f"saved-{number}"):
            use = partial(set_filters, saved)
            st.button(literal(name), key=f"use-{name}", on_click=use, width="stretch")
            confirmed(
                "Remove",
                f"The filters saved as “{name}” cannot be brought back.",
                "Remove them",
                key=f"forget-{name}",
                on_click=partial(forget_filters, store, actor, name),
                type="tertiary",
            )

    def save(name: str, replacing: bool = False) -> str:
        name = tidy_name(name, "saved filter")
        if not replacing and kept.get(name, filters) != filters:
            st.session_state["saved-name-taken"] = (name, filters)
            raise ConflictError(f"You already have other filters saved as “{name}”.")
        save_filters(store, actor, name, filters)
        draft.saved()
        return "Saved."

    with draft.form(border=False):
        st.text_input("Save the filters on screen as", key=draft.field("name"))
        st.form_submit_button("Save", on_click=lambda: attempt(partial(save, draft.typed("name"))))
    draw_result()
    taken, asked_for = st.session_state.get("saved-name-taken", (None, None))
    if asked_for == filters and kept.get(taken, filters) != filters:
        st.button(
            f"Replace “{literal(taken)}”", on_click=attempt, args=(partial(save, taken, True),)
        )


def _draw_threads(filters: Filters, after: str | None) -> str | None:
    store, actor = current_store(), current_actor()
    page = list_threads(store, actor, filters, after=after)
    if page.rows:
        draw("threads/list.html", rows=page.rows)
    elif describe_store(store, actor).has_messages:
        draw("components/empty.html", heading="No thread matches", text="Try fewer filters.")
    else:
        hint = "Threads appear here once an admin imports a file or connects the forum."
        draw("components/empty.html", heading="No messages yet", text=hint)
    return page.next


def _draw_matches(filters: Filters, after: str | None) -> str | None:
    actor = current_actor()
    results = search_messages(current_store(), actor, filters, after)
    read_log().note(actor, Shown.SEARCH, messages=[hit.id for hit in results.rows])
    draw(
        "threads/matches.html",
        results=results,
        search=filters.search,
        waiting_cap=WAITING_CAP,
        masked=not actor.can(Permission.SEE_IDENTITIES),
        **_for_messages(filters),
    )
    return results.next


def _draw_similar(filters: Filters, likeness: SimilarMessages) -> None:
    shown = [hit.id for hit in (likeness.original, *likeness.rows)]
    read_log().note(current_actor(), Shown.SEARCH, messages=shown)
    listed = replace(filters, search=filters.search or st.query_params.get("searched", ""))
    back = link_with("browse", listed)
    draw("threads/similar.html", likeness=likeness, back=back, **_for_messages(listed))


def _for_messages(filters: Filters) -> dict[str, object]:
    return {"like_link": partial(similar_link, filters), "collapsed": queue_state().collapsed}


def _turn_page(starts: list[str | None] | None) -> None:
    if starts:
        st.session_state["browse-starts"] = starts
