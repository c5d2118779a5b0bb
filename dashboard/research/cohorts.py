"""The page Cohort language."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import streamlit as st

from core.accounts.access import Permission
from core.phrasing import counted
from core.research.cohorts.lists import PeopleList, delete_list, import_list, list_people_lists
from core.research.parameters import MOST_COHORTS, CohortParameters
from core.threads.filters import LABELS
from dashboard.components.forms import Draft
from dashboard.components.html import literal
from dashboard.components.labels import label_text
from dashboard.components.presses import confirmed
from dashboard.components.results import attempt, draw_result
from dashboard.context import current_actor, current_store
from dashboard.research.frame import show_analysis
from dashboard.research.scope import choose_number, choose_scope


def show() -> None:
    show_analysis("cohorts", _form)


def _form() -> dict[str, Any]:
    lists = list_people_lists(current_store(), current_actor())
    with st.container(horizontal=True, vertical_alignment="bottom"):
        count = st.segmented_control(
            "Cohorts besides the control",
            range(1, MOST_COHORTS),
            default=1,
            required=True,
            key="cohorts-count",
            persist_state="session",
        )
        with st.popover("Lists of people"):
            _draw_lists(lists)
    cohorts = [_choose_cohort(f"Cohort {number}", lists) for number in range(1, count + 1)]
    cohorts.append(_choose_cohort("Control", lists))
    st.caption(
        "A person counts in the first cohort that they match. "
        "A control with nothing chosen is everyone else."
    )
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        why = "Shares of one or two messages are coarse."
        fewest = choose_number("cohorts", CohortParameters, "fewest_messages", why)
        switches = {
            name: st.checkbox(
                str(CohortParameters.model_fields[name].title),
                help=explanation,
                key=f"cohorts-{name}",
                persist_state="session",
            )
            for name, explanation in (
                ("posts_only", "Compares people who ask with people who ask, not with helpers."),
                ("whole_history", "On any subject, as in the paper, not only what matches."),
            )
        }
    return {"cohorts": cohorts, "fewest_messages": fewest, **switches}


def _choose_cohort(title: str, lists: Sequence[PeopleList]) -> dict[str, Any]:
    key = title.lower().replace(" ", "-")
    with st.container(horizontal=True, key=key):
        name = st.text_input(
            title,
            placeholder="Name",
            max_chars=32,
            key=f"{key}-name",
            persist_state="session",
            width=160,
        )
        scope = choose_scope(key)
        labels = st.multiselect(
            "Labels",
            LABELS,
            format_func=label_text,
            placeholder="Any",
            key=f"{key}-labels",
            persist_state="session",
            width=220,
        )
        people = st.selectbox(
            "List",
            [each.name for each in lists],
            index=None,
            placeholder="Anyone",
            key=f"{key}-list",
            persist_state="session",
            width=170,
        )
    return scope | {"name": name.strip(), "labels": labels, "people": people or ""}


def _draw_lists(lists: Sequence[PeopleList]) -> None:
    store, actor = current_store(), current_actor()
    kind = "name or pseudonym" if actor.can(Permission.SEE_IDENTITIES) else "pseudonym"

    draft = Draft("list")

    def save() -> str:
        said = import_list(store, actor, draft.typed("name"), draft.typed("people"))
        draft.saved()
        return said

    for each in lists:
        confirmed(
            f"Delete “{literal(each.name)}” ({counted(each.people, 'person', 'people')})",
            "It goes for every researcher, and cannot be brought back.",
            "Delete the list",
            key=f"delete-list-{each.id}",
            on_click=partial(attempt, partial(delete_list, store, actor, each.id), "Deleted."),
        )
    with draft.form(border=False, width=340):
        st.text_input("Name of a new list", key=draft.field("name"))
        st.text_area(f"One {kind} on each line", key=draft.field("people"))
        st.form_submit_button("Save the list", on_click=attempt, args=(save,))
    draw_result()
