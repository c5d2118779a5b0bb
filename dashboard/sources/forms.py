"""The settings of a polled source."""

from typing import Any

import streamlit as st

from core.sources.live import admin
from core.sources.live.config import SECRET_PREFIX, DatabaseConfig, DiscourseConfig
from core.sources.live.state import FeedState
from core.sources.options import Markup
from dashboard.context import current_actor, current_store
from dashboard.errors import reporting


@st.dialog("Source", width="medium")
def edit_feed(kind: str, state: FeedState | None = None) -> None:
    model = DiscourseConfig if kind == "discourse" else DatabaseConfig
    blank: dict[str, Any] = {
        name: "" if field.is_required() else field.default
        for name, field in model.model_fields.items()
    }
    now = state.config.model_dump() if state else blank
    with st.form(f"feed-{kind}", border=False, enter_to_submit=False):
        source = st.text_input(
            "Name",
            state.source if state else "",
            disabled=state is not None,
            help="Use the name under which this forum's archive was imported, if it was.",
        )
        values = _discourse(now) if kind == "discourse" else _database(now)
        every = st.number_input("Seconds between polls", value=now["every_seconds"], width=220)
        st.caption(
            "Secrets are never typed here. Put each in an environment variable of the server "
            f"whose name begins with `{SECRET_PREFIX}`, and give that name."
        )
        submitted = st.form_submit_button("Save", type="primary")
    if submitted:
        with reporting():
            values = {**values, "kind": kind, "every_seconds": every}
            admin.save_feed(current_store(), current_actor(), source, values, replace=bool(state))
            st.rerun()


def _discourse(now: dict[str, Any]) -> dict[str, Any]:
    address = st.text_input("Address", now["address"], placeholder="https://forum.example.org")
    with st.container(horizontal=True):
        key = _variable("API key", now["api_key_variable"], "API_KEY")
        username = st.text_input("Username of the API key", now["api_username"])
    secret = _variable("webhook secret", now["webhook_secret_variable"], "WEBHOOK")
    return {
        "address": address,
        "api_key_variable": key,
        "api_username": username,
        "webhook_secret_variable": secret,
    }


def _database(now: dict[str, Any]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    with st.container(horizontal=True):
        example = "postgresql://reader@localhost/forum"
        values["address"] = st.text_input("Address", now["address"], placeholder=example)
        values["password_variable"] = _variable("password", now["password_variable"], "FORUM_DB")
    example = "SELECT id, thread_id, author, created_at, title, body, changed_at FROM posts"
    values["query"] = st.text_area("Query", now["query"], placeholder=example)
    with st.container(horizontal=True):
        values["cursor_column"] = st.text_input(
            "Cursor column",
            now["cursor_column"],
            help="One that only rises. A time of last change also brings edits and deletions.",
        )
        values["late_minutes"] = st.number_input(
            "Minutes that a row may commit late", value=now["late_minutes"]
        )
    values["column_map"] = st.text_area(
        "Columns with unusual names, one a line",
        now["column_map"],
        height=68,
        placeholder="body=story",
    )
    with st.container(horizontal=True):
        markups = [None, *Markup]
        values["markup"] = st.selectbox(
            "Markup",
            markups,
            markups.index(now["markup"]),
            format_func=lambda markup: markup or "From the column's name",
        )
        values["timezone"] = st.text_input("Time zone", now["timezone"], placeholder="UTC")
    return values


def _variable(what: str, name: str, example: str) -> str:
    label = f"Variable with the {what} (optional)"
    return st.text_input(label, name, placeholder=SECRET_PREFIX + example, autocomplete="off")
