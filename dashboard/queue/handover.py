"""The Hand-over page: what the next moderator takes on."""

import streamlit as st

from core.accounts.people import colleagues
from core.cases.handover import accept_handover, get_shift, offer_handover, withdraw_handover
from core.cases.views import Handover
from dashboard.components import links
from dashboard.components.forms import Draft
from dashboard.components.html import draw
from dashboard.components.presses import once
from dashboard.context import current_actor, current_store
from dashboard.errors import latest_known, showing_refusals
from dashboard.queue.state import queue_state

REFRESH_SECONDS = 5
_WITHDRAWN = "withdrawn-note"  # it comes back, to be corrected and offered again


def show() -> None:
    text = "Your cases stay with you until a colleague accepts them."
    draw("components/heading.html", heading="Hand-over", text=text)
    _draw_shift()


@st.fragment(run_every=REFRESH_SECONDS)
def _draw_shift() -> None:
    actor = current_actor()
    shift = latest_known("shift", lambda: get_shift(current_store(), actor))
    offers, cases = st.columns([1, 2], gap="large")
    with offers:
        with st.container():
            for handover in shift.waiting:
                _draw_waiting(handover)
        with st.container():
            if all(handover.giver_id != actor.id for handover in shift.waiting):
                _draw_offer()
        draw("queue/handovers_accepted.html", handovers=shift.accepted)
    with cases:
        collapsed = queue_state().collapsed
        draw("queue/shift.html", shift=shift, me=actor.id, collapsed=collapsed)


def _draw_waiting(handover: Handover) -> None:
    store, actor = current_store(), current_actor()
    with st.container(border=True), showing_refusals():
        draw("queue/handover.html", handover=handover, me=actor.id)
        if handover.giver_id == actor.id:
            if st.button("Withdraw", key=f"withdraw-{handover.id}"):
                once(withdraw_handover, store, actor, handover.id)
                st.session_state[_WITHDRAWN] = handover.note
                st.rerun()
        elif st.button("Accept the hand-over", key=f"accept-{handover.id}", type="primary"):
            once(accept_handover, store, actor, handover.id)
            st.rerun()


def _draw_offer() -> None:
    store, actor = current_store(), current_actor()
    team = latest_known("colleagues", lambda: colleagues(store, actor))
    names = {person.id: person.name for person in team if person.id != actor.id}
    draft = Draft("handover", "your hand-over note", links.to("handover"))
    with st.container(border=True):
        taker = st.selectbox(
            "Hand over to",
            names,
            index=None,
            format_func=names.__getitem__,
            placeholder="Whoever accepts",
            key=f"taker-{draft.field('to')}",
            persist_state="session",
        )
        with draft.form(border=False):
            withdrawn = st.session_state.get(_WITHDRAWN, "")
            note = st.text_area("What they should know", withdrawn, key=draft.field("note"))
            if st.form_submit_button("Offer the hand-over", type="primary"):
                with showing_refusals():
                    once(offer_handover, store, actor, note, taker)
                    draft.saved()
                    st.session_state[_WITHDRAWN] = ""
                    st.rerun()
