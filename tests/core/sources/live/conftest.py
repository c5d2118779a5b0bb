from datetime import timedelta

import pytest

from core import clock
from core.accounts.actors import COMMAND_LINE
from core.sources.live.admin import list_feeds
from core.sources.live.polling import poll_due


class Poller:
    """Moves time on, and polls."""

    def __init__(self, store):
        self.store = store
        self.now = clock.now()

    def poll(self, after=30):
        self.now += timedelta(seconds=after)
        poll_due(self.store)
        [state] = list_feeds(self.store, COMMAND_LINE)
        return state


@pytest.fixture
def poller(store, monkeypatch):
    poller = Poller(store)
    monkeypatch.setattr("core.clock.now", lambda: poller.now)
    return poller
