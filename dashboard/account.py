"""The page on which someone sees their own account and changes their password."""

import streamlit as st

from core.accounts.access import ROLE_SUMMARIES
from core.accounts.credentials import MIN_PASSWORD_LENGTH, require_same
from core.accounts.people import own_account
from core.accounts.sessions import change_password
from dashboard.components.presses import once
from dashboard.components.results import attempt, draw_result
from dashboard.context import current_actor, current_store, viewer_zone

_FIELDS = {
    "current": ("Current password", "current-password"),
    "new": (f"New password, at least {MIN_PASSWORD_LENGTH} characters", "new-password"),
    "again": ("The same again", "new-password"),
}


def show() -> None:
    account = own_account(current_store(), current_actor())
    with st.container(width=520):
        st.title("Your account", anchor=False)
        st.text(f"{account.name} ({account.username})")
        st.markdown(f"**{account.role.title()}.** {ROLE_SUMMARIES[account.role]}")
        st.caption(f"Times are shown in your browser's zone, {viewer_zone()}.")
        if account.has_password:
            _password_form()


def _password_form() -> None:
    # New fields after a change, and not after a refusal. A password is never kept as a draft.
    form = f"password-{st.session_state.setdefault('password-changes', 0)}"

    def change() -> str:
        current, new, again = (st.session_state[f"{form}-{name}"] for name in _FIELDS)
        require_same(new, again)
        once(change_password, current_store(), current_actor(), current, new)
        st.session_state["password-changes"] += 1
        return "Password changed. You are signed out everywhere else."

    with st.form(form):
        st.subheader("Change your password", anchor=False)
        for name, (label, filled_with) in _FIELDS.items():
            st.text_input(label, key=f"{form}-{name}", type="password", autocomplete=filled_with)
        st.form_submit_button("Change password", type="primary", on_click=attempt, args=(change,))
    draw_result()
