"""The Member page: one person's messages and the team's work with them, on one timeline."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from core.accounts.read_log import Shown
from core.cases.children.actions import AGES, correct_age
from core.cases.notes import (
    add_person_note,
    delete_note,
    set_care_plan,
    unwatch_person,
    watch_person,
)
from core.errors import NotFoundError
from core.members.looks import mark_looked_at
from core.members.page import Member, TimelinePart, get_member
from dashboard.components import links
from dashboard.components.forms import Draft
from dashboard.components.html import draw
from dashboard.components.presses import confirmed
from dashboard.components.results import attempt, draw_result
from dashboard.components.tone import draw_person_tone
from dashboard.context import current_actor, current_store, read_log
from dashboard.members.record import draw_record
from dashboard.queue.state import queue_state

CHART_HEIGHT = 170
AGE_HINT = "It replaces what they have said so far. Save it empty if their age is not known."
PLAN_HINT = "Warning signs, what helps, what to avoid, and whom to tell."


def show() -> None:
    person_id = links.id_in_address("id") or 0
    named = st.query_params.get("show")
    part = next((part for part in TimelinePart if part == named), TimelinePart.ALL)
    page = links.id_in_address("page") or 0
    try:
        member = get_member(current_store(), current_actor(), person_id, part, page)
    except NotFoundError:
        hint = "Look for them by name under Members."
        draw("components/empty.html", heading="There is no such member", text=hint)
        return
    read_log().note(current_actor(), Shown.MEMBER, members=[person_id])
    with st.container(key="member"):
        _draw_heading(member)
        draw_result()
        with st.container(key="member-body", horizontal=True, gap="medium"):
            with st.container(key="member-side"):
                _draw_side(member)
                draw_record(member)
            with st.container(key="member-timeline"):
                _draw_timeline(member, part, page)


def _draw_heading(member: Member) -> None:
    draw("members/heading.html", story=member)
    if waiting := [sign.key for sign in member.signs if sign.row.looked_at is None]:
        mark = partial(mark_looked_at, current_store(), current_actor(), member.profile.id, waiting)
        st.button(
            "Mark as looked at",
            key=f"looked-{waiting}",
            help="They move to the end of the Members list, until there is something new.",
            on_click=attempt,
            args=(mark, "Marked as looked at."),
        )


def _draw_timeline(member: Member, part: TimelinePart, page: int) -> None:
    messages = [entry.message.row for entry in member.timeline if entry.message]
    with st.container(gap="xsmall"):
        draw_person_tone(messages, height=CHART_HEIGHT)
    collapsed = queue_state().collapsed
    draw("members/timeline.html", story=member, part=part, page=page, collapsed=collapsed)
    if part == TimelinePart.NOTES:
        _offer_deletion(member)


def _draw_side(member: Member) -> None:
    if member.profile.name is None:  # nothing written here would reach a later case
        return
    _draw_care_plan(member)
    _draw_age(member)
    _ask_note(member.profile.id)
    is_watched = member.profile.watched_since is not None
    change = unwatch_person if is_watched else watch_person
    st.button(
        "Stop watching this person" if is_watched else "Watch this person",
        key=f"watch-{member.profile.id}-{is_watched}",
        help="While someone is watched, each new message of theirs opens a case.",
        on_click=attempt,
        args=(
            partial(change, current_store(), current_actor(), member.profile.id),
            "No longer watched." if is_watched else "Watched from now on.",
        ),
    )


def _draw_care_plan(member: Member) -> None:
    person_id, plan = member.profile.id, member.care_plan
    is_editing = st.query_params.get("edit") == "plan"
    link = links.to("member", id=person_id, edit="plan")
    draw("members/plan.html", plan=plan, edit=None if is_editing else link)
    if not is_editing:
        return
    draft = Draft(f"plan-{person_id}", "a care plan", link)

    def close() -> None:
        draft.saved()
        st.query_params.pop("edit", None)

    def save(text: str) -> None:
        set_care_plan(current_store(), current_actor(), person_id, text, plan.id if plan else None)
        close()

    with draft.form(border=False):
        st.text_area(
            "Care plan, shown beside each of their cases",
            plan.text if plan else "",
            key=draft.field("text"),
            placeholder=PLAN_HINT,
            help="Save it empty to end the plan. Earlier wordings stay on the timeline.",
            height=180,
        )
        with st.container(horizontal=True, gap="xsmall"):
            saving = (draft, save, "Saved the care plan.")
            st.form_submit_button("Save the plan", type="primary", on_click=_send, args=saving)
            st.form_submit_button("Cancel", on_click=close)


def _draw_age(member: Member) -> None:
    person_id, is_editing = member.profile.id, st.query_params.get("edit") == "age"
    link = None if is_editing else links.to("member", id=person_id, edit="age")
    draw("members/age.html", safety=member.child_safety, edit=link)
    if not is_editing:
        return
    key = f"age-{person_id}"

    def close() -> None:
        st.query_params.pop("edit", None)

    def save(years: int | None) -> None:
        correct_age(current_store(), current_actor(), person_id, years)
        close()

    def send() -> None:
        if "edit" in st.query_params:  # else an earlier press has saved it
            attempt(partial(save, st.session_state[key]), "Saved their age.")

    with st.form(f"form-{key}", border=False):
        st.number_input("Their age today", AGES[0], AGES[-1], value=None, key=key, help=AGE_HINT)
        with st.container(horizontal=True, gap="xsmall"):
            st.form_submit_button("Save the age", type="primary", on_click=send)
            st.form_submit_button("Cancel", key=f"{key}-cancel", on_click=close)


def _ask_note(person_id: int) -> None:
    draft = Draft(f"member-note-{person_id}", "your note on a member", links.member(person_id))

    def add(text: str) -> None:
        add_person_note(current_store(), current_actor(), person_id, text)
        draft.saved()

    with draft.form(border=False):
        st.text_area("Note, for moderators only", key=draft.field("text"))
        st.form_submit_button("Add the note", on_click=_send, args=(draft, add, "Added a note."))


def _send(draft: Draft, save: Callable[[str], None], done: str) -> None:
    if not draft.is_saved:
        attempt(partial(save, draft.typed("text")), done)


def _offer_deletion(member: Member) -> None:
    """For the latest note, which may have gone to the wrong member. A case offers the others."""
    notes = (entry.note for entry in member.timeline if entry.note)
    if note := next((note for note in notes if note.about == "person"), None):
        delete = partial(delete_note, current_store(), current_actor(), note.id)
        confirmed(
            "Delete the latest note on the person",
            f"This note by {note.author} cannot be brought back.",
            "Delete for good",
            key=f"delete-note-{note.id}",
            on_click=partial(attempt, delete, "Deleted a note."),
            type="tertiary",
        )
