"""The Export page. The file itself streams from our own route, which checks the role again."""

import streamlit as st

from core.accounts.permissions import Permission
from dashboard.components.filters import choose_filters
from dashboard.components.html import draw
from dashboard.context import current_actor
from dashboard.server.export import export_url


def show() -> None:
    draw("components/heading.html", heading="Export", text="One row a message, with its scores.")
    filters = choose_filters("Label of the message")
    identified = current_actor().can(Permission.EXPORT_IDENTIFIED) and st.checkbox(
        "Include members' names, words and exact times"
    )
    draw("threads/export.html", address=export_url(filters, identified), identified=identified)
