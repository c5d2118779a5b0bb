"""The page that turns a pseudonym back into a member."""

import streamlit as st

from core.accounts.disclosure import RevealReason, reveal_member
from core.threads.reading import recent_messages
from dashboard.admin.layout import admin_page
from dashboard.components.html import draw
from dashboard.components.presses import once
from dashboard.context import current_actor, current_store
from dashboard.errors import showing_refusals


def show() -> None:
    store, actor = current_store(), current_actor()
    lead = (
        "Find the member behind a pseudonym. Each reveal goes in the audit trail, with its reason."
    )
    with admin_page("Reveal a member", lead):
        with st.form("reveal", border=False):
            pseudonym = st.text_input("Pseudonym", placeholder="member-0123456789ab", width=320)
            reason = st.radio("Reason", list(RevealReason))
            submitted = st.form_submit_button("Reveal", type="primary")
        if submitted and reason:
            with showing_refusals(), st.spinner("Looking"):
                member = once(reveal_member, store, actor, pseudonym, reason)
                messages = recent_messages(store, actor, member.id)
                draw("admin/member.html", member=member, messages=messages)
