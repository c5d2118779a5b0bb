"""The page on which someone sees their own account and changes their password."""

import streamlit as st

from core.accounts.passwords import MIN_LENGTH, require_same
from core.accounts.people import own_account
from core.accounts.permissions import ROLE_SUMMARIES
from core.accounts.sessions import change_password
from dashboard.context import current_actor, current_store, viewer_zone
from dashboard.errors import reporting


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
    with st.form("password", clear_on_submit=True):
        st.subheader("Change your password", anchor=False)
        current = st.text_input(
            "Current password", type="password", autocomplete="current-password"
        )
        new = st.text_input(f"New password, at least {MIN_LENGTH} characters", type="password")
        again = st.text_input("The same again", type="password")
        if st.form_submit_button("Change password", type="primary"):
            with reporting():
                require_same(new, again)
                change_password(current_store(), current_actor(), current, new)
                st.success("Password changed. You are signed out everywhere else.")
