"""The heading and width that the admin pages share."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard.components.html import draw


def admin_page(title: str, lead: str) -> DeltaGenerator:
    body = st.container(horizontal_alignment="center").container(width=1100, key="admin")
    with body:
        draw("components/heading.html", heading=title, text=lead)
    return body
