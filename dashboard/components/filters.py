"""The filters that Browse, Samples and Export share.

They live in the page's address, so that a view can be bookmarked or sent. An address without any
takes those that were last on screen, which carries them from one page to the next.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import date
from typing import Any

import streamlit as st

from core.accounts.access import Permission
from core.errors import ForbiddenError, InvalidInputError
from core.threads.coding import list_tags
from core.threads.filters import (
    LABELS,
    PARAMETERS,
    REPLIES,
    SHIFT_HELP,
    SHIFTS,
    Filters,
    from_parameters,
    selection_for,
    to_parameters,
)
from core.threads.reading import list_communities, list_outcomes
from core.threads.search_terms import MOST_WORDS, parse_query
from dashboard.components import links
from dashboard.components.html import draw_notice
from dashboard.components.labels import label_text
from dashboard.context import current_actor, current_store

EARLIEST, LATEST = date(1970, 1, 2), date(2100, 1, 1)
_LAST = "filters"
_SEARCH_HELP = (
    'Finds messages with all of the words. Use `"an exact phrase"`, `this OR that`, `-without` '
    "and `sleep*` for any ending."
)


def current_filters() -> Filters:
    given = {name: st.query_params.get_all(name) for name in PARAMETERS.values()}
    try:
        if any(given.values()) or "like" in st.query_params:  # its link names all that apply
            st.session_state[_LAST] = selection_for(current_actor(), from_parameters(given)).filters
    except (InvalidInputError, ForbiddenError) as refusal:
        draw_notice(f"{refusal} The filters in the address were not applied.", problem=True)
    set_filters(last_filters())
    return last_filters()


def last_filters() -> Filters:
    filters: Filters = st.session_state.get(_LAST, Filters())
    return filters


def set_filters(filters: Filters) -> None:
    st.session_state[_LAST] = filters
    now = {name: st.query_params.get_all(name) for name in st.query_params}
    others = {name: values for name, values in now.items() if name not in PARAMETERS.values()}
    if (wanted := to_parameters(filters) | others) != now:
        st.query_params.from_dict(wanted)


def link_with(path: str, filters: Filters, **more: object) -> str:
    return links.to(path, **to_parameters(filters), **more)


def similar_link(filters: Filters, message_id: int) -> str:
    """What is like a match need not hold the words searched for. They are kept for the way back."""
    others = replace(filters, search="")
    return link_with("browse", others, like=message_id, searched=filters.search or None)


def draw_filters(filters: Filters, label_caption: str) -> None:
    store, actor = current_store(), current_actor()

    def bound(field: str, shown: object, read: Callable[[Any], object]) -> dict[str, Any]:
        key = f"filter-{field}"
        st.session_state[key] = shown
        return {"key": key, "on_change": lambda: _change(field, read(st.session_state[key]))}

    def day(label: str, field: str) -> None:
        chosen = getattr(filters, field)
        options = bound(field, chosen and min(max(chosen, EARLIEST), LATEST), lambda day: day)
        st.date_input(label, None, EARLIEST, LATEST, format="YYYY-MM-DD", **options)

    def one_of(label: str, field: str, words: Mapping[str, str], help: str | None = None) -> None:
        chosen = getattr(filters, field)
        options = bound(field, chosen or None, lambda value: value or "")
        choices = _with(words, [chosen])
        st.selectbox(
            label,
            choices,
            None,
            lambda key: words.get(key, key),
            help=help,
            placeholder="Any",
            **options,
        )

    with st.container(key="filters", gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="bottom", key="filters-first"):
            if actor.can(Permission.READ_TEXT):
                st.text_input(
                    "Search",
                    placeholder="Words in a message",
                    icon=":material/search:",
                    help=_SEARCH_HELP,
                    **bound("search", filters.search, str.strip),
                )
            st.pills(
                label_caption,
                LABELS,
                selection_mode="multi",
                format_func=label_text,
                size="large",
                wrap=True,
                **bound("labels", list(filters.labels), tuple),
            )
            st.button(
                "Clear",
                type="tertiary",
                icon=":material/filter_alt_off:",
                disabled=filters == Filters(),
                on_click=set_filters,
                args=(Filters(),),
            )
        with st.container(horizontal=True, vertical_alignment="bottom", key="filters-more"):
            st.multiselect(
                "Communities",
                _with(list_communities(store, actor), filters.communities),
                placeholder="All",
                **bound("communities", list(filters.communities), tuple),
            )
            day("From (UTC)", "since")
            day("To (UTC)", "until")
            one_of("Author's tone", "shift", SHIFTS, SHIFT_HELP)
            one_of("Replies", "replies", REPLIES)
            one_of("Case outcome", "outcome", {each: each for each in list_outcomes(store, actor)})
            if actor.can(Permission.CODE):
                tags = list_tags(store, actor)
                one_of("Tag", "tag", {name: f"{name} ({count})" for name, count in tags.items()})
    if parse_query(filters.search).is_cut:
        draw_notice(f"Only the first {MOST_WORDS} words of the search are used.")


def _change(field: str, value: Any) -> None:
    filters = replace(st.session_state[_LAST], **{field: value})
    if filters.since and filters.until and filters.since > filters.until:
        filters = replace(filters, since=value, until=value)  # the other end follows
    set_filters(filters)


def _with(known: Iterable[str], chosen: Iterable[str]) -> list[str]:
    """What an address names stays on show, even where the store no longer has it."""
    return list(dict.fromkeys([*known, *filter(None, chosen)]))
