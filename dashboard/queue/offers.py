"""Gives moderators who work at the same time different cases, so that they do not all read one.

This is a courtesy, kept in memory. Claims and versions are what keep decisions apart.
"""

from threading import Lock
from time import monotonic

import streamlit as st

from core.accounts.access import Actor
from core.cases.queue import next_case
from core.cases.views import QueueFilter
from core.store import Store
from dashboard.context import current_store

LASTS_SECONDS = 60


class Offers:
    """The case that each moderator was last offered."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._by_account: dict[int | None, tuple[int, float]] = {}  # a case, and the offer's end
        self._lock = Lock()

    def next_case(self, actor: Actor, view: QueueFilter, leaving: int | None = None) -> int | None:
        with self._lock:
            self._by_account.pop(actor.id, None)
            elsewhere = {case for case, until in self._by_account.values() if until > monotonic()}
            case_id = next_case(self._store, actor, view, leaving, elsewhere)
            if case_id is not None:
                self._by_account[actor.id] = (case_id, monotonic() + LASTS_SECONDS)
        return case_id


@st.cache_resource(show_spinner=False)
def shared_offers() -> Offers:
    """One for all of this server's sessions."""
    return Offers(current_store())
