"""The style sheets and the one script that every page shares."""

from functools import cache
from pathlib import Path

import streamlit as st

ASSETS = Path(__file__).with_name("assets")


def apply() -> None:
    st.html(_style_sheets())


@cache
def _style_sheets() -> str:
    return f"<style>{''.join(path.read_text('utf-8') for path in sorted(ASSETS.glob('*.css')))}</style>"
