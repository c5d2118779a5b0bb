"""Choosing communities and days for an analysis."""

from datetime import date
from typing import Any

import streamlit as st

from core.threads.reading import list_communities
from dashboard.components.filters import EARLIEST, LATEST
from dashboard.context import current_actor, current_store


def choose_scope(key: str) -> dict[str, Any]:
    def day(label: str) -> date | None:
        return st.date_input(
            label,
            value=None,
            min_value=EARLIEST,
            max_value=LATEST,
            format="YYYY-MM-DD",
            key=f"{key}-{label}",
            persist_state="session",
            width=140,
        )

    communities = st.multiselect(
        "Communities",
        list_communities(current_store(), current_actor()),
        placeholder="All",
        key=f"{key}-communities",
        persist_state="session",
        width=320,
    )
    return {"communities": communities, "since": day("From (UTC)"), "until": day("To (UTC)")}


def choose_number(key: str, parameters: type[Any], name: str, help: str) -> int:
    """For a whole-number parameter, with its own title, default and bounds."""
    schema = parameters.model_json_schema()["properties"][name]
    number = st.number_input(
        schema["title"],
        min_value=schema["minimum"],
        max_value=schema["maximum"],
        value=schema["default"],
        help=help,
        key=f"{key}-{name}",
        persist_state="session",
        width=210,
    )
    return int(number)
