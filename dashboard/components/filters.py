"""The filters that Browse and Export share. They carry over from one page to the other."""

from datetime import date

import streamlit as st

from core.errors import InvalidInputError
from core.threads.browsing import list_communities
from core.threads.filters import LABELS, Filters, check_filters
from dashboard.components.html import draw_notice
from dashboard.components.labels import label_text
from dashboard.context import current_actor, current_store

EARLIEST, LATEST = date(1970, 1, 2), date(2100, 1, 1)


def choose_filters(label_caption: str) -> Filters:
    def day(label: str) -> date | None:
        return st.date_input(
            label,
            value=None,
            min_value=EARLIEST,
            max_value=LATEST,
            format="YYYY-MM-DD",
            key=f"filter-{label}",
            persist_state="session",
            width=150,
        )

    with st.container(horizontal=True, vertical_alignment="bottom"):
        labels = st.pills(
            label_caption,
            LABELS,
            selection_mode="multi",
            format_func=label_text,
            key="filter-labels",
            persist_state="session",
            size="large",
            wrap=True,
        )
        communities = st.multiselect(
            "Communities",
            list_communities(current_store(), current_actor()),
            placeholder="All",
            key="filter-communities",
            persist_state="session",
            width=340,
        )
        since, until = day("From (UTC)"), day("To (UTC)")
    filters = Filters(
        labels=tuple(labels), communities=tuple(communities), since=since, until=until
    )
    try:
        check_filters(filters)
    except InvalidInputError as refusal:
        draw_notice(str(refusal), problem=True)
        st.stop()
    return filters
