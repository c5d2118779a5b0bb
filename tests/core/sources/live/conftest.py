import json
from datetime import timedelta

import pytest

from core import clock
from core.accounts.access import COMMAND_LINE
from core.sources.live.admin import list_feeds, save_feed
from core.sources.live.polling import poll_due
from core.sources.live.receiving import receive_webhook
from tests.support.discourse import running_forum, signature
from tests.support.settings import set_variables

SECRET = "example-secret"


class Poller:
    """Moves time on, and polls."""

    def __init__(self, store):
        self.store = store
        self.now = clock.now()

    def poll(self, after=30, times=1):
        for _ in range(times):
            self.now += timedelta(seconds=after)
            poll_due(self.store)
        [state] = list_feeds(self.store, COMMAND_LINE)
        return state


@pytest.fixture
def poller(store, monkeypatch):
    poller = Poller(store)
    monkeypatch.setattr("core.clock.now", lambda: poller.now)
    return poller


@pytest.fixture
def discourse(store, poller, monkeypatch):
    """A forum that is polled with no key, and has a webhook."""
    set_variables(store, monkeypatch, SECRET_HOOK=SECRET)
    set_variables(store, monkeypatch, SECRET_KEY="the-api-key")
    with running_forum() as forum:
        config = {"kind": "discourse", "address": forum.url}
        config["webhook_secret_variable"] = "LIGHTKEEPER_SECRET_HOOK"
        save_feed(store, COMMAND_LINE, "forum", config)
        yield forum


@pytest.fixture
def configure(store, discourse):
    def configure(as_user=None, **values):
        if as_user:
            values |= {"api_key_variable": "LIGHTKEEPER_SECRET_KEY", "api_username": as_user}
        save_feed(store, COMMAND_LINE, "forum", values, replace=True)

    return configure


@pytest.fixture
def send(store, discourse):
    """Calls the webhook. "post_edited" is about a post, "topic_destroyed" about a topic."""

    def send(event, payload, secret=SECRET, source="forum"):
        body = json.dumps({event.partition("_")[0]: payload}).encode()
        return receive_webhook(store, source, event, signature(body, secret), body)

    return send
