"""The Audit page: who did what, and to whom, newest first."""

from functools import partial

import streamlit as st

from core import clock
from core.accounts.audit import TrailFilter, list_topics, read_trail
from core.accounts.member_names import members_named, name_of
from core.accounts.people import list_accounts
from core.cases.log import describe
from core.errors import NotFoundError
from dashboard.admin.layout import admin_page
from dashboard.components import links, times
from dashboard.components.html import draw
from dashboard.context import current_actor, current_store, viewer_zone
from dashboard.errors import showing_refusals
from dashboard.server.downloads import trail_url

_PAGE_SIZE = 50
_MEMBER, _UNSETTLED = "audit-member", "audit-member-unsettled"


def show() -> None:
    store, actor = current_store(), current_actor()
    names = {str(account.id): account.name for account in list_accounts(store, actor)}
    topics = {topic: topic.replace("_", " ").capitalize() for topic in list_topics(store, actor)}
    lead = (
        "Who read or exported members' words, and every decision, sign-in and setting. No one can "
        "change or remove an entry."
    )
    with admin_page("Audit trail", lead):
        with st.container(horizontal=True):
            _filter("Who", "person", names, "Everyone")
            _member_filter()
            _filter("Topic", "topic", topics, "All topics")
            _filter("Case number", "case", None, "Any case")
        topic = st.query_params.get("topic")
        wanted = TrailFilter(
            actor_id=links.id_in_address("person"),
            person_id=links.id_in_address("member"),
            case_id=links.id_in_address("case"),
            topic=topic if topic in topics else None,
        )
        if typed := st.session_state.get(_UNSETTLED):
            with showing_refusals():
                forums = members_named(store, actor, typed)
                draw("admin/namesakes.html", forums=forums)
        else:
            _draw_entries(wanted)


def _draw_entries(wanted: TrailFilter) -> None:
    before, now, zone = links.id_in_address("before"), clock.now(), viewer_zone()
    entries = read_trail(
        current_store(),
        current_actor(),
        before=before,
        case_id=wanted.case_id,
        actor_id=wanted.actor_id,
        person_id=wanted.person_id,
        topic=wanted.topic,
        limit=_PAGE_SIZE + 1,
    )
    here = partial(
        links.to,
        "audit",
        person=wanted.actor_id,
        member=wanted.person_id,
        topic=wanted.topic,
        case=wanted.case_id,
    )
    draw(
        "admin/audit.html",
        entries=entries[:_PAGE_SIZE],
        describe=partial(describe, clock_time=lambda time: times.clock(time, now, zone)),
        chosen=wanted.person_id,
        zone=zone,
        download=trail_url(wanted),
        newest=here() if before is not None else None,
        older=here(before=entries[-2].id) if len(entries) > _PAGE_SIZE else None,
    )


def _filter(label: str, name: str, choices: dict[str, str] | None, placeholder: str) -> None:
    """A box whose value lives in the page's address, so that a view can be linked to."""
    key, value = f"audit-{name}", st.query_params.get(name)

    def apply() -> None:
        _set(name, (st.session_state[key] or "").strip("# "))

    if choices is None:
        st.session_state[key] = value or ""
        st.text_input(label, key=key, on_change=apply, placeholder=placeholder)
        return
    st.session_state[key] = value if value in choices else None
    st.selectbox(
        label, choices, None, choices.__getitem__, key, on_change=apply, placeholder=placeholder
    )


def _member_filter() -> None:
    """The address gets their id: a name there would end in the browser's history and in logs."""
    store, actor, state = current_store(), current_actor(), st.session_state

    def apply() -> None:
        typed = state[_MEMBER].strip()
        try:
            ids = list(members_named(store, actor, typed).values()) if typed else []
        except NotFoundError:
            ids = []
        _set("member", str(ids[0]) if len(ids) == 1 else "")
        state[_UNSETTLED] = typed if len(ids) != 1 else ""

    person_id = links.id_in_address("member")
    if person_id is not None or _MEMBER not in state:
        state[_UNSETTLED] = ""
    if person_id is not None:
        state[_MEMBER] = name_of(store, actor, person_id) or "(erased or unnamed)"
    elif not state[_UNSETTLED]:
        state[_MEMBER] = ""
    st.text_input(
        "Member", key=_MEMBER, on_change=apply, placeholder="Name on the forum", autocomplete="off"
    )


def _set(name: str, value: str) -> None:
    st.query_params.pop("before", None)
    st.query_params.pop(name, None)
    if value:
        st.query_params[name] = value
