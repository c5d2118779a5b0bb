"""The Members page: a search by name, and the members who need a look."""

import streamlit as st

from core.accounts.read_log import Shown
from core.members.looks import PAGE_LENGTH, list_looks
from core.members.page import MOST_FOUND, find_members
from core.members.signs import LISTED_FOR, SignKind
from dashboard.components import links
from dashboard.components.html import draw
from dashboard.context import current_actor, current_store, read_log


def show() -> None:
    store, actor = current_store(), current_actor()
    with st.container(key="members"):
        lead = (
            "For moderators only. These are prompts to look, by simple rules, and not "
            f"predictions. Each stays for {LISTED_FOR.days} days, or until it no longer holds."
        )
        draw("components/heading.html", heading="Members who need a look", text=lead)
        typed = st.text_input(
            "Find a member by name", key="member-search", type="search", width=420
        )
        if typed.strip():
            found = find_members(store, actor, typed)
            read_log().note(actor, Shown.NAME_SEARCH, members=[each.id for each in found])
            draw("members/found.html", found=found, most=MOST_FOUND)
            return
        named = st.query_params.get("show")
        only = next((kind for kind in SignKind if kind == named), None)
        page = (only and links.id_in_address("page")) or 0
        draw(
            "members/looks.html",
            looks=list_looks(store, actor, only, page),
            shown=only or ("watched" if named == "watched" else None),
            page=page,
            skipped=page * PAGE_LENGTH,
        )
