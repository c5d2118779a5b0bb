"""The Alerts page: where alerts go, a test for each channel, and what was sent."""

import streamlit as st

from core.alerts import channels
from core.alerts.channels import Channel
from core.alerts.wording import address
from dashboard.admin.layout import admin_page
from dashboard.components.html import draw, draw_notice
from dashboard.context import current_actor, current_store
from dashboard.errors import reporting

# Each choice, as (second_contact, crisis_only) and in words.
_AUDIENCES = {
    "The team": ((False, False), "Every alert."),
    "Crises only": ((False, True), "Crisis cases, and Lightkeeper's own trouble."),
    "Second contact": ((True, False), "A crisis past its deadline, and Lightkeeper's own trouble."),
}


def show() -> None:
    store, actor = current_store(), current_actor()
    found = channels.list_channels(store, actor)
    lead = "An alert holds a level and a link, never a member's words or name."
    with admin_page("Alerts", lead):
        draw("admin/alert_advice.html", channels=found, address=address())
        for channel in found:
            _channel(channel)
        if st.button(
            "Add a channel", type="secondary" if found else "primary", icon=":material/add:"
        ):
            _add()
        draw("admin/alerts_sent.html", alerts=channels.recent_alerts(store, actor))


def _channel(channel: Channel) -> None:
    key = f"channel-{channel.id}"
    with st.container(border=True, key=key):
        with st.container(horizontal=True, vertical_alignment="center"):
            draw("admin/channel.html", channel=channel)
            tested = st.button(
                "Send a test",
                key=f"{key}-test",
                type="secondary" if channel.tested_at else "primary",
            )
            if st.button("Change", key=f"{key}-change"):
                _change(channel)
        if st.session_state.pop(f"{key}-sent", False):
            draw_notice(
                "The service took the test. Check that it arrived, and that its link works."
            )
        if tested:
            with reporting(), st.spinner("Sending"):
                channels.send_test(current_store(), current_actor(), channel.id)
                st.session_state[f"{key}-sent"] = True
                st.rerun()


@st.dialog("Add a channel", width="medium")
def _add() -> None:
    with st.form("add-channel", border=False):
        name = st.text_input("Name", placeholder="Moderators' chat")
        url = _url_box("URL")
        captions = [words for _, words in _AUDIENCES.values()]
        audience = st.radio("Who is this?", list(_AUDIENCES), captions=captions)
        submitted = st.form_submit_button("Add", type="primary")
    if submitted:
        with reporting():
            channels.add_channel(
                current_store(), current_actor(), name, url, *_AUDIENCES[audience][0]
            )
            st.rerun()


@st.dialog("Change this channel", width="medium")
def _change(channel: Channel) -> None:
    store, actor = current_store(), current_actor()
    draw("admin/channel.html", channel=channel)
    with st.form("change-channel", border=False):
        url = _url_box("New URL")
        with st.container(horizontal=True, horizontal_alignment="distribute"):
            saved = st.form_submit_button("Save", type="primary")
            removed = st.form_submit_button("Remove the channel")
    with reporting():
        if saved:
            channels.change_channel_url(store, actor, channel.id, url)
            st.rerun()
        if removed:
            channels.remove_channel(store, actor, channel.id)
            st.rerun()


def _url_box(label: str) -> str:
    url = st.text_input(label, type="password", autocomplete="off")
    draw("admin/channel_urls.html")
    return url
