"""On the Member page: the incident record, and the holds that keep its words."""

from datetime import datetime, time, timedelta

import streamlit as st

from core import clock
from core.accounts.access import Permission
from core.cases.holds import LONGEST_HOLD, extend_hold, get_holds
from core.errors import InvalidInputError
from core.members.page import Member
from dashboard.components import links, times
from dashboard.components.forms import Draft
from dashboard.components.html import draw
from dashboard.components.results import attempt
from dashboard.context import current_actor, current_store, viewer_zone
from dashboard.server.downloads import record_url


def draw_record(member: Member) -> None:
    actor, person_id, zone = current_actor(), member.profile.id, viewer_zone()
    may_extend = actor.can(Permission.EXTEND_HOLD) and member.cases and not member.profile.erased
    is_extending = may_extend and st.query_params.get("edit") == "hold"
    link = links.to("member", id=person_id, edit="hold")
    draw(
        "members/record.html",
        held=get_holds(current_store(), actor, person_id),
        person_id=person_id,
        day=lambda moment: times.clock(moment.astimezone(zone), moment, zone, exact=False),
        download=record_url(person_id, zone),
        trail=actor.can(Permission.READ_AUDIT) and links.to("audit", member=person_id),
        extend=may_extend and not is_extending and link,
    )
    if is_extending:
        _ask_extension(person_id, Draft(f"hold-{person_id}", "your reason for a hold", link))


def _ask_extension(person_id: int, draft: Draft) -> None:
    zone, day_key = viewer_zone(), f"hold-until-{person_id}"
    today = clock.now().astimezone(zone).date()

    def close() -> None:
        draft.saved()
        st.query_params.pop("edit", None)

    def extend() -> None:
        if (day := st.session_state[day_key]) is None:
            raise InvalidInputError("Choose the last day of the hold.")
        until = datetime.combine(day, time(23, 59), zone)
        extend_hold(current_store(), current_actor(), person_id, until, draft.typed("reason"))
        close()

    def send() -> None:
        if not draft.is_saved:
            attempt(extend, "Extended the hold.")

    with draft.form(border=False):
        last = today + LONGEST_HOLD - timedelta(days=2)
        st.date_input("Hold all their cases until", None, today, last, day_key)
        st.text_area("Reason", key=draft.field("reason"), placeholder="Who asked, and what for.")
        with st.container(horizontal=True, gap="xsmall"):
            st.form_submit_button("Extend the hold", type="primary", on_click=send)
            st.form_submit_button("Cancel", on_click=close)
