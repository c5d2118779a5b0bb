"""The page that erases a member, once the admin has seen what will go and what will stay."""

import streamlit as st

from core.ingest.forgetting.erasure import erase_author, forums_of, plan_erasure
from core.ingest.forgetting.plan import ErasurePlan
from dashboard.admin.layout import admin_page
from dashboard.components.html import draw
from dashboard.components.presses import confirmed, once
from dashboard.context import current_actor, current_store
from dashboard.errors import showing_refusals

_SHOWN, _DONE, _ERASURES = "erase-shown", "erase-done", "erase-count"


def show() -> None:
    store, actor, state = current_store(), current_actor(), st.session_state
    lead = (
        "Remove a member's name and words for good. You see first what will go and what will stay."
    )
    with admin_page("Erase a member", lead):
        key = f"erase-{state.get(_ERASURES, 0)}"  # a new form forgets the erased name
        if f"{key}-look" not in state:  # the form is new
            state[_SHOWN] = state.pop(_DONE, {})
        with st.form(key, border=False), st.container(horizontal=True, vertical_alignment="bottom"):
            name = st.text_input("Name on the forum", width=320, autocomplete="off")
            asked = st.form_submit_button("See what would go", key=f"{key}-look", type="primary")
        with showing_refusals():
            if asked:
                state[_SHOWN] = {}
                with st.spinner("Looking"):
                    forums = forums_of(store, actor, name)
                    plans = [plan_erasure(store, actor, name, forum) for forum in forums]
                    state[_SHOWN] = {"plans": plans}
            if "erased" in state[_SHOWN]:
                draw("admin/erased.html", **state[_SHOWN])
            for plan in state[_SHOWN].get("plans", ()):
                _offer(plan)


def _offer(plan: ErasurePlan) -> None:
    name, key = plan.names[0], f"erase-member-{plan.person_id}"
    draw("admin/erasure.html", plan=plan)
    doubtful_too = bool(plan.doubts) and st.checkbox("Change these too", key=f"{key}-doubts")
    question = f"Erase {name} of {plan.source}? This cannot be undone. {plan.warning or ''}"
    answer = "Override the hold and erase for good" if plan.holds else "Erase for good"
    if confirmed("Erase", question, answer, key=key):
        with st.spinner("Erasing"):
            once(_erase, plan, doubtful_too)
        st.rerun()


def _erase(plan: ErasurePlan, doubtful_too: bool) -> None:
    erased = erase_author(
        current_store(),
        current_actor(),
        plan.names[0],
        plan.source,
        despite_urgent_case=bool(plan.urgent_cases),
        despite_holds=plan.holds,
        doubtful_too=doubtful_too,
    )
    left = [] if doubtful_too else [(each.place, each.passage.case_id) for each in plan.doubts]
    st.session_state[_DONE] = {"erased": erased, "left": left}
    st.session_state[_ERASURES] = st.session_state.get(_ERASURES, 0) + 1
