"""The settings of a polled source."""

from types import SimpleNamespace
from typing import Any

import streamlit as st

from core.settings import SECRET_PREFIX
from core.sources.live import admin
from core.sources.live.admin import FeedState
from core.sources.live.config import DatabaseConfig, DiscourseConfig
from core.sources.options import DateOrder, Markup
from dashboard.components.forms import EditForm
from dashboard.components.presses import once
from dashboard.context import current_actor, current_store
from dashboard.errors import showing_refusals


# A click beside it would otherwise close it, with all that was typed.
@st.dialog("Source", width="medium", dismissible=False)
def edit_feed(kind: str, state: FeedState | None = None) -> None:
    model = DiscourseConfig if kind == "discourse" else DatabaseConfig
    blank: dict[str, Any] = {
        name: "" if field.is_required() else field.default
        for name, field in model.model_fields.items()
    }
    stored = SimpleNamespace(**(state.config.model_dump() if state else blank))
    form = EditForm(f"feed-{kind}-{state.source if state else ''}", stored)
    with st.form(form.key, border=False, enter_to_submit=False):
        source = st.text_input(
            "Name",
            state.source if state else "",
            disabled=state is not None,
            help="Use the name under which this forum's archive was imported, if it was.",
        )
        values = _discourse(form.shown) if kind == "discourse" else _database(form.shown)
        values["every_seconds"] = st.number_input(
            "Seconds between polls", value=form.shown.every_seconds, width=220
        )
        st.caption(
            "Secrets are never typed here. Put each in an environment variable of the server "
            f"whose name begins with `{SECRET_PREFIX}`, and give that name."
        )
        with st.container(horizontal=True):
            saved, cancelled = form.submit(), st.form_submit_button("Cancel")
    if cancelled:
        st.rerun()
    if saved:
        with showing_refusals():
            values = form.changes(**values) if state else {**values, "kind": kind}
            store, actor = current_store(), current_actor()
            once(admin.save_feed, store, actor, source, values, replace=state is not None)
            st.rerun()


def _discourse(now: SimpleNamespace) -> dict[str, Any]:
    values: dict[str, Any] = {}
    example = "https://forum.example.org"
    values["address"] = st.text_input("Address", now.address, placeholder=example)
    with st.container(horizontal=True):
        values["api_key_variable"] = _variable("API key", now.api_key_variable, "API_KEY")
        values["api_username"] = st.text_input("Username of the API key", now.api_username)
    values["webhook_secret_variable"] = _variable(
        "webhook secret", now.webhook_secret_variable, "WEBHOOK"
    )
    values["restricted_categories"] = st.text_input(
        "Restricted categories to read too (optional)",
        now.restricted_categories,
        placeholder="members-only, young-people",
        help="Give each one's slug, as in its address. Public categories are always read.",
    )
    values["private_messages"] = st.checkbox(
        "Read private messages too, by webhook", now.private_messages
    )
    return values


def _database(now: SimpleNamespace) -> dict[str, Any]:
    values: dict[str, Any] = {}
    with st.container(horizontal=True):
        example = "postgresql://reader@localhost/forum"
        values["address"] = st.text_input("Address", now.address, placeholder=example)
        values["password_variable"] = _variable("password", now.password_variable, "FORUM_DB")
    example = "SELECT id, thread_id, author, created_at, title, body, changed_at FROM posts"
    values["query"] = st.text_area("Query", now.query, placeholder=example)
    with st.container(horizontal=True):
        values["cursor_column"] = st.text_input(
            "Cursor column",
            now.cursor_column,
            help="One that only rises: an id, or better a time of last change.",
        )
        values["late_minutes"] = st.number_input(
            "Minutes that a row may commit late", value=now.late_minutes
        )
    with st.container(horizontal=True):
        values["column_map"] = st.text_area(
            "Columns with unusual names, one a line",
            now.column_map,
            height=68,
            placeholder="body=story",
        )
        values["ignored_columns"] = st.text_input(
            "Columns to ignore", now.ignored_columns, placeholder="signature, staff_note"
        )
    with st.container(horizontal=True):
        values["markup"] = _choice("Markup", [*Markup], now.markup, "From the column's name")
        values["date_order"] = _choice("Order of dates", [*DateOrder], now.date_order, "Year first")
        values["timezone"] = st.text_input("Time zone", now.timezone, placeholder="UTC")
    values["private"] = st.checkbox(
        "Read private messages and restricted categories too, if the query returns them",
        now.private,
    )
    return values


def _choice(label: str, choices: list[Any], chosen: Any, otherwise: str) -> Any:
    options = [None, *choices]
    return st.selectbox(
        label, options, options.index(chosen), format_func=lambda each: each or otherwise
    )


def _variable(what: str, name: str, example: str) -> str:
    label = f"Variable with the {what} (optional)"
    return st.text_input(label, name, placeholder=SECRET_PREFIX + example, autocomplete="off")
