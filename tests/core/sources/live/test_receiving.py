import json

import pytest

from core.accounts.actors import COMMAND_LINE
from core.errors import ForbiddenError, InvalidInputError
from core.sources.live import admin, tokens
from core.sources.live.receiving import receive_messages, receive_webhook
from tests.support.discourse import post, signature
from tests.support.reading import bodies, json_lines, stored

SECRET = "example-secret"
RECORDS = [{"id": 1, "body": "a"}, {"id": 2, "body": "b"}]


@pytest.fixture
def send(store, monkeypatch):
    monkeypatch.setenv("LIGHTKEEPER_SECRET_HOOK", SECRET)
    config = {"kind": "discourse", "address": "https://forum.example.org"}
    config["webhook_secret_variable"] = "LIGHTKEEPER_SECRET_HOOK"
    admin.save_feed(store, COMMAND_LINE, "forum", config)

    def send(event, payload, secret=SECRET, source="forum"):
        body = json.dumps({"post": payload}).encode()
        receive_webhook(store, source, event, signature(body, secret), body)

    return send


def test_the_signature_is_discourses(store, send):
    known = "sha256=5a8b369bdfcc911b5fb41fc7a231950a27295fefbabe3b15672cf6ea9a7cb991"
    receive_webhook(store, "forum", "ping", known, b'{"ping":"OK"}')
    assert admin.list_feeds(store, COMMAND_LINE)[0].webhook_at is not None


def test_nothing_unsigned_gets_in(store, send, monkeypatch):
    for wrong in ({"secret": "other"}, {"source": "other"}, {"source": "\0"}):
        with pytest.raises(ForbiddenError):
            send("post_created", post(1), **wrong)
    monkeypatch.delenv("LIGHTKEEPER_SECRET_HOOK")
    with pytest.raises(ForbiddenError):
        send("post_created", post(1), secret="")
    assert stored(store) == {}


def test_private_messages_and_whispers_never_get_in(store, send):
    send("post_created", post(1, topic_archetype="private_message"))
    send("post_created", post(2, topic_archetype="regular", post_type=4))
    send("post_created", post(3, category_id=None))
    assert stored(store) == {}


def test_events_may_repeat_and_come_in_any_order(store, send, poller):
    created = post(1, "First", topic_archetype="regular", category_slug="low-days")
    poller.now = poller.now.replace(year=poller.now.year + 1)
    edited = created | {"cooked": "<p>Second</p>", "updated_at": poller.now.isoformat()}
    for event, payload in [("post_edited", edited), *[("post_created", created)] * 2]:
        send(event, payload)
    assert bodies(store) == {"1": "Second"}
    send("post_destroyed", edited)
    send("post_edited", edited)
    assert bodies(store) == {"1": None}
    poller.now = poller.now.replace(year=poller.now.year + 1)
    send("post_recovered", edited)
    assert bodies(store) == {"1": "Second"}


@pytest.mark.parametrize("body", [json.dumps(RECORDS), json_lines(*RECORDS)])
def test_a_token_posts_until_it_is_revoked(store, body):
    token = tokens.create_token(store, COMMAND_LINE, "forum")
    assert receive_messages(store, token, body.encode()).new == 2
    assert receive_messages(store, token, body.encode()).unchanged == 2
    assert stored(store)["1"].import_id is None
    [listed] = tokens.list_tokens(store, COMMAND_LINE)
    assert listed.used_at is not None
    tokens.revoke_token(store, COMMAND_LINE, listed.id)
    with pytest.raises(ForbiddenError):
        receive_messages(store, token, body.encode())


@pytest.mark.parametrize("body", [b"", b'{"body": "private', b"\xff", b"[" * 5000])
def test_a_body_that_is_not_json_stores_nothing(sqlite_store, body):
    token = tokens.create_token(sqlite_store, COMMAND_LINE, "forum")
    with pytest.raises(InvalidInputError, match="Nothing was stored") as refusal:
        receive_messages(sqlite_store, token, body)
    assert "private" not in str(refusal.value)
