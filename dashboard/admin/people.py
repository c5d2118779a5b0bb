"""The People page: the team's accounts, invitations, and each account's own controls."""

from datetime import date, datetime, time, timedelta

import streamlit as st

from core.accounts import people
from core.accounts.access import ROLE_SUMMARIES, Role
from core.accounts.links import LIFETIMES, LinkPurpose
from core.accounts.people import Account, AccountStatus
from dashboard.admin.layout import admin_page
from dashboard.components.forms import EditForm
from dashboard.components.html import draw, draw_notice
from dashboard.components.links import id_in_address
from dashboard.components.presses import once
from dashboard.components.times import span
from dashboard.context import base_url, current_actor, current_store, viewer_zone
from dashboard.errors import showing_refusals


def show() -> None:
    accounts = people.list_accounts(current_store(), current_actor())
    wanted = id_in_address("account")
    chosen = next((account for account in accounts if account.id == wanted), None)
    if chosen:
        _manage(chosen)
        return
    with admin_page("People", "Everyone who can sign in. Choose a name to change their access."):
        if st.button("Invite someone", type="primary", icon=":material/person_add:"):
            _invite()
        draw("admin/people.html", accounts=accounts, me=current_actor().id, last_day=_last_day)


@st.dialog("Invite someone", on_dismiss="rerun")
def _invite() -> None:
    place = st.empty()
    with place.form("invite", border=False):
        name = st.text_input("Name, as colleagues will see it")
        username = st.text_input("Username or email", autocomplete="off")
        role, expires_at = _terms("invite", Role.MODERATOR, None)
        submitted = st.form_submit_button("Create the link", type="primary")
    if submitted:
        with showing_refusals():
            store, actor = current_store(), current_actor()
            link = once(people.invite, store, actor, username, name, role, base_url(), expires_at)
            with place:
                _hand_over(link, name, LinkPurpose.INVITATION)


def _manage(account: Account) -> None:
    store, actor = current_store(), current_actor()
    with admin_page(account.name, account.username), st.container(width=680):
        draw("admin/account.html", account=account)
        if done := st.session_state.pop("account-done", None):
            draw_notice(done)
        form = EditForm(f"account-{account.id}", account)
        with st.form(form.key):
            name = st.text_input("Name", form.shown.name)
            role, expires_at = _terms(form.key, form.shown.role, form.shown.expires_at)
            saved = form.submit()
        invited = account.status is AccountStatus.INVITED
        disabled = account.status is AccountStatus.DISABLED
        with st.container(horizontal=True):
            reset = st.button("New invitation link" if invited else "Reset link", disabled=disabled)
            ended = st.button("Sign out everywhere", disabled=not account.sessions)
            toggled = st.button(
                "Enable" if disabled else "Disable", disabled=account.id == actor.id
            )
        st.caption("Disabling an account, or changing its role, signs it out at once.")
        with showing_refusals():
            if saved:
                changes = form.changes(name=name, role=role, expires_at=expires_at)
                people.update_account(store, actor, account.id, **changes)
                form.saved()
                _done("Saved.")
            elif reset:
                link = once(people.reset_link, store, actor, account.id, base_url())
                _hand_over(
                    link, account.name, LinkPurpose.INVITATION if invited else LinkPurpose.RESET
                )
            elif ended:
                once(people.end_sessions, store, actor, account.id)
                _done("Signed out everywhere.")
            elif toggled and disabled:
                once(people.enable_account, store, actor, account.id)
                _done("Enabled.")
            elif toggled:
                once(people.disable_account, store, actor, account.id)
                _done("Disabled, and signed out everywhere.")


def _terms(key: str, role: Role, expires_at: datetime | None) -> tuple[Role, datetime | None]:
    chosen = st.radio(
        "Role",
        list(Role),
        index=list(Role).index(role),
        format_func=str.title,
        captions=[ROLE_SUMMARIES[each] for each in Role],
        key=f"{key}-role",
    )
    role = chosen or role
    shown = _last_day(expires_at) if expires_at else None
    # Given a date to begin with, Streamlit's box cannot be emptied again.
    st.session_state.setdefault(f"{key}-last-day", shown)
    day = st.date_input(
        "Last day of access (optional)",
        None,
        key=f"{key}-last-day",
        width=240,
        min_value=date(2000, 1, 1),
        max_value=date(2999, 1, 1),
    )
    if day == shown:
        return role, expires_at
    return role, datetime.combine(day + timedelta(days=1), time.min, viewer_zone()) if day else None


def _last_day(expires_at: datetime) -> date:
    return (expires_at - timedelta(seconds=1)).astimezone(viewer_zone()).date()


def _hand_over(link: str, name: str, purpose: LinkPurpose) -> None:
    draw("admin/link.html", link=link, name=name, lifetime=span(LIFETIMES[purpose]))


def _done(message: str) -> None:
    st.session_state["account-done"] = message
    st.rerun()
