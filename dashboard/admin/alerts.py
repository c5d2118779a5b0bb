"""The Alerts page: where alerts go, a test for each channel, and what was sent."""

from functools import partial

import streamlit as st

from core.cases.alerts import channels
from core.cases.alerts.channels import Audience, Channel
from core.errors import LightkeeperError
from core.phrasing import counted
from dashboard.admin.layout import admin_page
from dashboard.components.forms import EditForm
from dashboard.components.html import draw
from dashboard.components.presses import confirmed, once
from dashboard.components.results import attempt, draw_result
from dashboard.context import current_actor, current_store
from dashboard.errors import showing_refusals

_AUDIENCES = {
    Audience(): ("The team", "Every new red or crisis case, and overdue unread ones."),
    Audience(crisis_only=True): ("Crises only", "Every new crisis."),
    Audience(second_contact=True): ("Second contact", "A crisis that is past its deadline."),
}
_LAST_TEST = "last-channel-test"  # the channel's id, and the refusal if there was one


def show() -> None:
    store, actor = current_store(), current_actor()
    found = channels.list_channels(store, actor)
    lead = "An alert holds a level and a link, never a member's words or name."
    with admin_page("Alerts", lead):
        draw(
            "admin/alert_advice.html",
            channels=found,
            address=current_store().environment.dashboard_url,
        )
        draw_result()
        for channel in found:
            _channel(channel, is_last=len(found) == 1)
        if st.button(
            "Add a channel", type="secondary" if found else "primary", icon=":material/add:"
        ):
            _add()
        draw("admin/alerts_sent.html", alerts=channels.recent_alerts(store, actor))


def _channel(channel: Channel, is_last: bool) -> None:
    store, actor, key = current_store(), current_actor(), f"channel-{channel.id}"
    with st.container(border=True, key=key):
        with st.container(horizontal=True, vertical_alignment="center"):
            tested_id, refusal = st.session_state.get(_LAST_TEST, (None, None))
            just_tested = tested_id == channel.id
            draw("admin/channel.html", channel=channel, just_tested=just_tested, refusal=refusal)
            tested = st.button(
                "Send a test",
                key=f"{key}-test",
                type="secondary" if channel.tested_at else "primary",
            )
            if st.button("Change", key=f"{key}-change"):
                st.session_state.pop(_LAST_TEST, None)
                _change(channel)
            remove = partial(channels.remove_channel, store, actor, channel.id)
            confirmed(
                "Remove",
                _removal_question(channel, is_last),
                "Remove it",
                key=f"remove-{channel.id}",
                on_click=partial(attempt, remove, f"Removed {channel.name}."),
            )
        if tested:
            _test(channel)


def _removal_question(channel: Channel, is_last: bool) -> str:
    sentences = [f"Remove {channel.name}? Its URL cannot be brought back."]
    if is_last:
        sentences.append("It is the only channel, so nobody will be alerted.")
    if channel.waiting:
        taker = "the next channel that you add" if is_last else "the other channels"
        sentences.append(f"{counted(channel.waiting, 'waiting alert')} will go to {taker}.")
    return " ".join(sentences)


def _test(channel: Channel) -> None:
    with st.spinner("Sending"):
        try:
            once(channels.send_test, current_store(), current_actor(), channel.id)
            st.session_state[_LAST_TEST] = (channel.id, None)
        except LightkeeperError as refusal:
            st.session_state[_LAST_TEST] = (channel.id, str(refusal))
    st.rerun()  # the card above shows how it went


# Neither dialog closes at a click beside it, which would lose what was typed.
@st.dialog("Add a channel", width="medium", dismissible=False)
def _add() -> None:
    with st.form("add-channel", border=False):
        name = st.text_input("Name", placeholder="Moderators' chat")
        url = _url_box("URL")
        audience = _audience_choice(Audience())
        with st.container(horizontal=True):
            added = st.form_submit_button("Add", type="primary")
            _cancel_button()
    if added:
        with showing_refusals():
            once(channels.add_channel, current_store(), current_actor(), name, url, *audience)
            st.rerun()


@st.dialog("Change this channel", width="medium", dismissible=False)
def _change(channel: Channel) -> None:
    form = EditForm(f"edit-channel-{channel.id}", channel)
    with st.form(form.key, border=False):
        name = st.text_input("Name", form.shown.name)
        url = _url_box("New URL, or empty to keep the present one").strip() or None
        audience = _audience_choice(form.shown.audience)
        with st.container(horizontal=True):
            saved = form.submit()
            _cancel_button()
    if saved:
        changes = form.changes(name=name, audience=audience)
        store, actor = current_store(), current_actor()
        with showing_refusals():
            once(channels.change_channel, store, actor, channel.id, url=url, **changes)
            form.saved()
            st.rerun()


def _url_box(label: str) -> str:
    url = st.text_input(label, type="password", autocomplete="new-password")
    draw("admin/channel_urls.html")
    return url


def _audience_choice(chosen: Audience) -> Audience:
    by_title = {title: audience for audience, (title, _) in _AUDIENCES.items()}
    title = st.radio(
        "Who is this? Every channel also hears when Lightkeeper itself is in trouble.",
        list(by_title),
        index=list(_AUDIENCES).index(chosen) if chosen in _AUDIENCES else 0,
        captions=[caption for _, caption in _AUDIENCES.values()],
    )
    return by_title[title]


def _cancel_button() -> None:
    if st.form_submit_button("Cancel"):
        st.rerun()
