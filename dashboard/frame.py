"""The script that Streamlit runs: the navigation and banners, then the chosen page."""

import streamlit as st

from dashboard.banners import show_banners
from dashboard.components.forms import mark_saved_drafts
from dashboard.context import current_actor
from dashboard.navigation import choose_page, may_show_members
from dashboard.theme import ASSETS

_ICON = (ASSETS / "icon.svg").read_text("utf-8")
_ABOUT = "**Lightkeeper** is an aid to moderators, not a clinical tool or an emergency service."


def run_page() -> None:
    # The icon comes first: given a page and no icon yet, the browser asks Google for the page's.
    st.set_page_config(page_icon=_ICON, layout="wide", menu_items={"About": _ABOUT})
    st.logo(_ICON, size="large")
    chosen = choose_page(current_actor())
    st.set_page_config(page_title=f"{chosen.title} · Lightkeeper")
    show_banners(may_show_members(chosen.url_path))
    chosen.run()
    mark_saved_drafts()
