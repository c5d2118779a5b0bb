"""Writing notes on the case or the person, and what came of an escalation."""

from functools import partial

import streamlit as st

from core.cases.notes import add_case_note, add_person_note, delete_note, record_result
from core.cases.views import CaseDetail, CaseSummary, CaseVersion, Escalation
from dashboard.components import links
from dashboard.components.forms import Draft
from dashboard.components.html import draw
from dashboard.components.presses import confirmed, once
from dashboard.context import current_actor, current_store
from dashboard.queue.state import perform, queue_state, save_draft


def draw_notes(detail: CaseDetail) -> None:
    _ask_note(detail.row)
    for escalation in detail.escalations:
        if escalation.result:
            draw("queue/escalation.html", escalation=escalation)
        else:
            _ask_result(detail.row, escalation)
    for note in detail.notes:
        delete = partial(once, delete_note, current_store(), current_actor(), note.id)
        with st.container(horizontal=True, wrap=False):
            draw("queue/note.html", note=note)
            confirmed(
                "Delete",
                "This note cannot be brought back.",
                "Delete for good",
                key=f"delete-note-{note.id}",
                on_click=partial(perform, delete, "Deleted a note"),
                type="tertiary",
                size="small",
            )


def _ask_note(row: CaseSummary) -> None:
    store, actor = current_store(), current_actor()
    draft = Draft(f"note-{row.id}", f"your note on case {row.id}", _link_back(row))

    def add(about_person: bool) -> CaseVersion | None:
        seen = None  # so that one's own note is not announced as a change to the case
        if about_person:
            add_person_note(store, actor, row.person_id, draft.typed("text"))
        else:
            seen = add_case_note(store, actor, row.id, draft.typed("text"))
        queue_state().tab = None
        return seen

    with draft.form(border=False):
        with st.container(key="autofocus-note"):
            st.text_area("Note, for moderators only", key=draft.field("text"))
        with st.container(horizontal=True, gap="xsmall"):
            for label, about_person in (("Add to the case", False), ("Add to the person", True)):
                saving = (draft, partial(add, about_person), "Added a note")
                st.form_submit_button(label, size="medium", on_click=save_draft, args=saving)


def _ask_result(row: CaseSummary, escalation: Escalation) -> None:
    about = f"what came of escalating case {row.id}"
    draft = Draft(f"result-{escalation.id}", about, _link_back(row))

    def record() -> CaseVersion:
        return record_result(current_store(), current_actor(), escalation.id, draft.typed("text"))

    with draft.form():
        draw("queue/escalation.html", escalation=escalation)
        st.text_input("What happened", key=draft.field("text"))
        saving = (draft, record, "Recorded what happened")
        st.form_submit_button("Record", on_click=save_draft, args=saving)


def _link_back(row: CaseSummary) -> str:
    return links.to("queue", case=row.id, draft="note")
