"""Beside the thread: what to do at this level, who this person is, and what the team has done."""

from functools import partial

import streamlit as st

from core.audit.reading import case_trail
from core.cases.claims import claim_cases
from core.cases.escalations import record_result
from core.cases.notes import add_case_note, add_person_note, delete_note
from core.cases.views import CaseDetail, Escalation
from core.cases.watching import unwatch_person, watch_person
from core.threads.reading import recent_messages
from core.threads.views import Thread
from dashboard.components.html import draw
from dashboard.components.tone import draw_tone
from dashboard.context import current_actor, current_store
from dashboard.queue.actions import decision
from dashboard.queue.coach import draw_coach
from dashboard.queue.desk import current_desk, perform

LONGEST_NOTE = 4000


@st.fragment
def draw_side(detail: CaseDetail, thread: Thread) -> None:
    context, notes, coach, log = st.tabs(
        ["Context", "Add a note", "Reply coach", "Log"], key="side", on_change="rerun"
    )
    if context.open:
        with context:
            _draw_context(detail, thread)
    if notes.open:
        with notes:
            _draw_notes(detail)
    if coach.open:
        with coach:
            draw_coach(detail.row)
    if log.open:
        with log:
            trail = case_trail(current_store(), current_actor(), detail.row.id)
            draw("queue/log.html", row=detail.row, trail=trail)


def _draw_context(detail: CaseDetail, thread: Thread) -> None:
    store, actor, row = current_store(), current_actor(), detail.row
    collapsed = current_desk().collapsed
    draw("queue/context.html", detail=detail, me=actor.id)
    with st.container(key="claim-together"):
        cases = [case for case in (row, *detail.other_cases) if case.closed_at is None]
        free = [case.seen for case in cases if case.holder_id in (None, actor.id)]
        if len(free) > 1 and any(case.holder_id is None for case in cases):
            decision(
                f"Claim these {len(free)} together",
                None,
                row.seen,
                partial(claim_cases, store, actor, free),
                name="together",
                done=f"Claimed {len(free)} cases",
            )
    with st.container(gap="xsmall"):
        draw_tone(thread, height=130)
    history = recent_messages(store, actor, row.person_id)
    draw("queue/history.html", row=row, history=history, collapsed=collapsed)
    st.button(
        "Stop watching this person" if detail.watched else "Watch this person",
        key=f"watch-{row.person_id}-{detail.watched}",
        size="medium",
        help="While someone is watched, each new message of theirs opens a case.",
        on_click=perform,
        args=(
            partial(
                unwatch_person if detail.watched else watch_person, store, actor, row.person_id
            ),
        ),
    )


def _draw_notes(detail: CaseDetail) -> None:
    store, actor, row = current_store(), current_actor(), detail.row
    field = f"note-{row.id}"

    def add(about_person: bool) -> None:
        if about_person:
            add_person_note(store, actor, row.person_id, st.session_state[field])
        else:
            add_case_note(store, actor, row.id, st.session_state[field])
        st.session_state[field] = ""

    st.text_area(
        "Note, for moderators only",
        key=field,
        max_chars=LONGEST_NOTE,
        on_change="ignore",
        persist_state="session",
    )
    with st.container(horizontal=True, gap="xsmall"):
        for label, about_person in (("Add to the case", False), ("Add to the person", True)):
            action = partial(add, about_person)
            key = f"add-note-{row.id}-{about_person}"
            st.button(
                label, key=key, size="medium", on_click=perform, args=(action, "Added a note")
            )
    for escalation in detail.escalations:
        if not escalation.result:
            _ask_result(escalation)
    for note in detail.notes:
        with st.container(horizontal=True, wrap=False):
            draw("queue/note.html", note=note)
            with st.popover("Delete", type="tertiary", size="small", key=f"delete-{note.id}"):
                action = partial(delete_note, store, actor, note.id)
                key = f"delete-note-{note.id}"
                st.button(
                    "Delete for good", key=key, on_click=perform, args=(action, "Deleted a note")
                )


def _ask_result(escalation: Escalation) -> None:
    field = f"result-{escalation.id}"

    def record() -> None:
        record_result(current_store(), current_actor(), escalation.id, st.session_state[field])

    with st.form(f"result-form-{escalation.id}"):
        draw("queue/escalation.html", escalation=escalation)
        st.text_input("What happened", key=field, max_chars=2000)
        st.form_submit_button("Record", on_click=perform, args=(record, "Recorded what happened"))
