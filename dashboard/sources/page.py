"""The Sources page: how each live source is doing, and the tokens that forums send."""

from functools import partial
from urllib.parse import quote

import streamlit as st

from core.sources.live import admin, tokens
from core.sources.live.admin import FeedState, FeedStatus
from core.sources.live.tokens import TokenKind
from core.sources.options import DEFAULT_SOURCE
from dashboard.admin.layout import admin_page
from dashboard.components.html import draw
from dashboard.components.presses import confirmed, once
from dashboard.context import base_url, current_actor, current_store
from dashboard.errors import showing_refusals
from dashboard.server.api import MESSAGES_PATH, SCORE_PATH, WEBHOOK_PATH
from dashboard.sources.forms import edit_feed

_NEW_TOKEN = "token-created"
_PURPOSES = {
    TokenKind.MESSAGES: "Posting messages to the queue",
    TokenKind.SCORE: "Scoring only: nothing is stored",
}


def show() -> None:
    with admin_page("Sources", "Where new messages come from. Lightkeeper only ever reads."):
        with st.container(horizontal=True):
            if st.button("Add a Discourse forum", type="primary", icon=":material/forum:"):
                edit_feed("discourse")
            if st.button("Add a forum's database", icon=":material/database:"):
                edit_feed("database")
        if editing := st.session_state.pop("feed-editing", None):
            edit_feed(editing.config.kind, editing)
        _feeds()
        draw(
            "sources/tokens.html",
            address=base_url() + MESSAGES_PATH,
            scoring=base_url() + SCORE_PATH,
        )
        _tokens()
        st.session_state.pop(_NEW_TOKEN, None)  # the whole page is drawn only with no dialog open
        if st.button("Create a token", icon=":material/key:"):
            _create_token()


@st.fragment(run_every=5)
def _feeds() -> None:
    store, actor = current_store(), current_actor()
    states = admin.list_feeds(store, actor)
    if not states:
        st.caption("No forum is polled yet.")
    for state in states:
        with st.container(border=True), showing_refusals():
            webhook = base_url() + WEBHOOK_PATH + quote(state.source, safe="")
            draw("sources/feed.html", feed=state, webhook=webhook)
            _controls(state)


def _controls(state: FeedState) -> None:
    store, actor, source = current_store(), current_actor(), state.source
    paused = state.status is FeedStatus.PAUSED
    question = f"No new message from {source} will reach the queue. Those already here stay."
    with st.container(horizontal=True):
        if st.button("Settings", key=f"feed-edit-{source}"):
            st.session_state["feed-editing"] = state
        elif st.button("Resume" if paused else "Pause", key=f"feed-pause-{paused}-{source}"):
            once(admin.pause_feed, store, actor, source, paused=not paused)
        elif confirmed("Remove", question, "Remove the source", key=f"feed-remove-{source}"):
            once(admin.remove_feed, store, actor, source)
        else:
            dismiss = partial(admin.dismiss_refusals, store, actor, source)
            _offer_to_dismiss(f"feed-dismiss-{source}", state.refusals, dismiss)
            return
    st.rerun()  # the whole page: a dialog drawn by a refreshing fragment would close


@st.fragment(run_every=5)
def _tokens() -> None:
    store, actor = current_store(), current_actor()
    for token in tokens.list_tokens(store, actor):
        question = (
            f"Whatever sends messages from {token.source} with this token will be refused at once. "
            "This cannot be undone."
        )
        with st.container(border=True), showing_refusals():
            draw("sources/token.html", token=token, purpose=_PURPOSES[token.kind])
            with st.container(horizontal=True):
                if confirmed("Revoke", question, "Revoke the token", key=f"revoke-{token.id}"):
                    once(tokens.revoke_token, store, actor, token.id)
                    st.rerun()
                dismiss = partial(tokens.dismiss_token_refusals, store, actor, token.id)
                _offer_to_dismiss(f"token-dismiss-{token.id}", token.refusals, dismiss)


def _offer_to_dismiss(key: str, refusals: tuple[str, ...], dismiss: "partial[None]") -> None:
    """Only those that were on the page when the button was pressed are dismissed."""
    if refusals and st.button("I have read these", key=key):
        once(dismiss.func, *dismiss.args, st.session_state.get(f"{key}-shown", ()))
        st.rerun()
    st.session_state[f"{key}-shown"] = refusals


@st.dialog("Create a token", dismissible=False)
def _create_token() -> None:
    """One opening makes one token, however often its button is pressed."""
    place = st.empty()
    if _NEW_TOKEN not in st.session_state:
        with place.form("token", border=False):
            source = st.text_input("Name of the forum that will use it", DEFAULT_SOURCE)
            kind = st.radio("What it is for", list(_PURPOSES), format_func=_PURPOSES.__getitem__)
            with st.container(horizontal=True):
                submitted = st.form_submit_button("Create", type="primary")
                if st.form_submit_button("Cancel"):
                    st.rerun()
        if submitted:
            with showing_refusals():
                token = once(tokens.create_token, current_store(), current_actor(), source, kind)
                st.session_state[_NEW_TOKEN] = token
    if _NEW_TOKEN in st.session_state:
        with place.container():
            draw("sources/new_token.html", token=st.session_state[_NEW_TOKEN])
            if st.button("Done"):
                st.rerun()
