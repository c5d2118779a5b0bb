"""The Sources page: how each live source is doing, and the tokens for posting messages."""

from urllib.parse import quote

import streamlit as st

from core.sources.live import admin, tokens
from core.sources.live.state import FeedState, Status
from core.sources.options import DEFAULT_SOURCE
from dashboard.admin.layout import admin_page
from dashboard.components.html import draw
from dashboard.context import base_url, current_actor, current_store
from dashboard.errors import reporting
from dashboard.server.ingest import MESSAGES_PATH, WEBHOOK_PATH
from dashboard.sources.forms import edit_feed


def show() -> None:
    with admin_page("Sources", "Where new messages come from. Lightkeeper only ever reads."):
        with st.container(horizontal=True):
            if st.button("Add a Discourse forum", type="primary", icon=":material/forum:"):
                edit_feed("discourse")
            if st.button("Add a forum's database", icon=":material/database:"):
                edit_feed("database")
        if editing := st.session_state.pop("feed-editing", None):
            edit_feed(editing.config.kind, editing)
        if removing := st.session_state.pop("feed-removing", None):
            _remove(removing)
        _feeds()
        _tokens()


@st.fragment(run_every=5)
def _feeds() -> None:
    store, actor = current_store(), current_actor()
    states = admin.list_feeds(store, actor)
    if not states:
        st.caption("No forum is polled yet.")
    for state in states:
        with st.container(border=True), reporting():
            webhook = base_url() + WEBHOOK_PATH + quote(state.source, safe="")
            draw("sources/feed.html", feed=state, webhook=webhook)
            _controls(state)


def _controls(state: FeedState) -> None:
    store, actor, source = current_store(), current_actor(), state.source
    paused = state.status is Status.PAUSED
    with st.container(horizontal=True):
        if st.button("Settings", key=f"feed-edit-{source}"):
            st.session_state["feed-editing"] = state
        elif st.button("Resume" if paused else "Pause", key=f"feed-pause-{paused}-{source}"):
            admin.pause_feed(store, actor, source, paused=not paused)
        elif st.button("Remove", key=f"feed-remove-{source}"):
            st.session_state["feed-removing"] = source
        elif state.refusals and st.button("I have read these", key=f"feed-dismiss-{source}"):
            shown = st.session_state.get(f"feed-shown-{source}", ())
            admin.dismiss_refusals(store, actor, source, shown)
        else:
            st.session_state[f"feed-shown-{source}"] = state.refusals
            return
    st.rerun()  # the whole page: a dialog drawn by a refreshing fragment would close


@st.dialog("Stop polling this source?")
def _remove(source: str) -> None:
    st.text(f"No new message from {source} will reach the queue. Those already here stay.")
    if st.button("Remove the source", type="primary"):
        with reporting():
            admin.remove_feed(current_store(), current_actor(), source)
            st.rerun()


def _tokens() -> None:
    store, actor = current_store(), current_actor()
    draw("sources/tokens.html", address=base_url() + MESSAGES_PATH)
    for token in tokens.list_tokens(store, actor):
        with st.container(horizontal=True, vertical_alignment="center", border=True):
            draw("sources/token.html", token=token)
            if st.button("Revoke", key=f"token-revoke-{token.id}"):
                with reporting():
                    tokens.revoke_token(store, actor, token.id)
                    st.rerun()
    if st.button("Create a token", icon=":material/key:"):
        _create_token()


@st.dialog("Create a token", on_dismiss="rerun")
def _create_token() -> None:
    place = st.empty()
    with place.form("token", border=False):
        source = st.text_input("Name of the forum that will use it", DEFAULT_SOURCE)
        submitted = st.form_submit_button("Create", type="primary")
    if submitted:
        with reporting():
            token = tokens.create_token(current_store(), current_actor(), source)
            with place:
                draw("sources/new_token.html", token=token)
