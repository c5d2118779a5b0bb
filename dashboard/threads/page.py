"""The Thread page: one conversation, with its labels and its author's tone."""

import streamlit as st

from core.accounts.access import Permission
from core.accounts.read_log import Shown
from core.cases.detail import thread_cases
from core.errors import NotFoundError
from core.threads.reading import get_thread
from dashboard.components import links
from dashboard.components.html import draw
from dashboard.components.results import draw_result
from dashboard.components.thread import draw_thread
from dashboard.components.tone import draw_tone
from dashboard.context import current_actor, current_store, read_log
from dashboard.queue.state import queue_state
from dashboard.threads.moderation import draw_cases, draw_labelling
from dashboard.threads.tagging import draw_tagging


def show() -> None:
    store, actor = current_store(), current_actor()
    chosen_id = links.id_in_address("message")
    thread_id = links.id_in_address("id") or 0
    moderates = actor.can(Permission.WORK_CASES)
    # Cases first: a message that comes in between then makes them stale, and is not closed unseen.
    cases = thread_cases(store, actor, thread_id) if moderates else ()
    try:
        thread = get_thread(store, actor, thread_id, around=chosen_id)
    except NotFoundError:
        hint = "It may have been erased or joined to another. Look for it in Browse."
        draw("components/empty.html", heading="There is no such thread", text=hint)
        return
    ids = [message.id for message in thread.messages]
    read_log().note(actor, Shown.THREAD, message_id=max(ids), messages=ids, thread=thread.id)
    by_helpfulness = st.query_params.get("order") == "helpful"
    chosen = next((message for message in thread.messages if message.id == chosen_id), None)
    collapsed = queue_state().collapsed
    with st.container(key="workspace", gap=None), st.container(key="case", gap=None):
        with st.container(key="case-head"):
            draw(
                "threads/heading.html", thread=thread, by_helpfulness=by_helpfulness, chosen=chosen
            )
            draw_result()
        with st.container(key="scroll-thread"):
            draw_thread(
                thread,
                focus=chosen.id if chosen else None,
                may_label=moderates,
                by_helpfulness=by_helpfulness,
                collapsed=collapsed,
            )
        with st.container(key="scroll-side"):
            with st.container(gap="xsmall"):
                draw_tone(thread, height=220)
            if moderates:
                draw_cases(cases)
            if actor.can(Permission.CODE):
                draw_tagging(thread, chosen)
        if moderates and chosen and chosen.has_text:
            with st.container(key="case-actions", gap="xsmall"):
                draw_labelling(chosen)
