"""The Audit page: who did what, newest first."""

from collections.abc import Iterator
from functools import partial

import streamlit as st

from core.accounts.audit import AuditEntry, list_topics, read_trail
from core.accounts.people import list_accounts
from dashboard.admin.layout import admin_page
from dashboard.components import links
from dashboard.components.html import draw
from dashboard.context import current_actor, current_store, viewer_zone

_PAGE_SIZE = 50


def show() -> None:
    store, actor = current_store(), current_actor()
    names = {account.id: account.name for account in list_accounts(store, actor)}
    topics = {topic: topic.replace("_", " ").capitalize() for topic in list_topics(store, actor)}
    lead = (
        "Decisions, exports, reveals, sign-ins and settings. No one can change or remove an entry."
    )
    with admin_page("Audit trail", lead):
        with st.container(horizontal=True):
            _filter("Person", "person", {str(id): name for id, name in names.items()}, "Everyone")
            _filter("Topic", "topic", topics, "All topics")
            _filter("Case number", "case", None, "Any case")
        person, case = links.id_in_address("person"), links.id_in_address("case")
        topic = st.query_params.get("topic") if st.query_params.get("topic") in topics else None
        before = links.id_in_address("before")
        entries = read_trail(
            store,
            actor,
            before=before,
            case_id=case,
            actor_id=person,
            topic=topic,
            limit=_PAGE_SIZE + 1,
        )
        here = partial(links.to, "audit", person=person, topic=topic, case=case)
        draw(
            "admin/audit.html",
            entries=entries[:_PAGE_SIZE],
            details=partial(_details, names),
            zone=viewer_zone(),
            newest=here() if before is not None else None,
            older=here(before=entries[-2].id) if len(entries) > _PAGE_SIZE else None,
        )


def _filter(label: str, name: str, choices: dict[str, str] | None, placeholder: str) -> None:
    """A box whose value lives in the page's address, so that a view can be linked to."""
    key, value = f"audit-{name}", st.query_params.get(name)

    def apply() -> None:
        st.query_params.pop("before", None)
        st.query_params.pop(name, None)
        if chosen := (st.session_state[key] or "").strip("# "):
            st.query_params[name] = chosen

    if choices is None:
        st.session_state[key] = value or ""
        st.text_input(label, key=key, on_change=apply, placeholder=placeholder)
        return
    st.session_state[key] = value if value in choices else None
    st.selectbox(
        label, choices, None, choices.__getitem__, key, on_change=apply, placeholder=placeholder
    )


def _details(names: dict[int, str], entry: AuditEntry) -> Iterator[tuple[str, object]]:
    if entry.message_id:
        yield "message", entry.message_id
    for name, value in entry.details.items():
        if name == "account":
            value = entry.account_name or names.get(value, value)
        elif isinstance(value, bool):
            value = "yes" if value else "no"
        elif isinstance(value, list):
            value = ", ".join(map(str, value)) or "none"
        if value != "":
            yield name.replace("_", " "), value
