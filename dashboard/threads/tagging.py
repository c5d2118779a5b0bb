"""A message's tags, beside its thread."""

from functools import partial

import streamlit as st

from core.threads.coding import change_tags, list_tags, thread_tags
from core.threads.views import Thread, ThreadMessage
from dashboard.components.filters import last_filters, similar_link
from dashboard.components.html import draw
from dashboard.components.results import attempt
from dashboard.context import current_actor, current_store


def draw_tagging(thread: Thread, chosen: ThreadMessage | None) -> None:
    store, actor = current_store(), current_actor()
    message = chosen or next((each for each in thread.messages if each.has_text), None)
    if message is None or not message.has_text:
        return
    tags = thread_tags(store, actor, thread.id)
    key, shown = f"tags-{message.id}", set(tags.get(message.id, ()))

    def change() -> None:
        wanted = set(st.session_state[key])
        action = partial(change_tags, store, actor, message.id, wanted - shown, shown - wanted)
        attempt(action, "Tags saved.")

    st.session_state[key] = sorted(shown)
    with st.container(gap="xsmall"):
        similar = similar_link(last_filters(), message.id)
        draw("threads/coding_heading.html", message=message, similar=similar)
        st.multiselect(
            "Tags",
            sorted({*list_tags(store, actor), *shown}),
            key=key,
            on_change=change,
            accept_new_options=True,
            placeholder="Choose or type a tag",
            label_visibility="collapsed",
            select_all=False,
        )
        draw("threads/tagged.html", thread=thread, tags=tags, chosen=message)
