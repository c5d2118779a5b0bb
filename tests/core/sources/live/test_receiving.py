import json

import pytest

from core.accounts.access import COMMAND_LINE
from core.errors import ForbiddenError, InvalidInputError
from core.sources.live import admin, tokens
from core.sources.live.admin import source_problems
from core.sources.live.receiving import receive_messages, receive_webhook
from tests.support.discourse import post
from tests.support.reading import bodies, json_lines, other_wordings, stored
from tests.support.settings import set_variables

RECORDS = [{"id": 1, "body": "a"}, {"id": 2, "body": "b"}]


def test_the_signature_is_discourses(store, send):
    known = "sha256=5a8b369bdfcc911b5fb41fc7a231950a27295fefbabe3b15672cf6ea9a7cb991"
    receive_webhook(store, "forum", "ping", known, b'{"ping":"OK"}')
    assert admin.list_feeds(store, COMMAND_LINE)[0].webhook_at is not None


def test_nothing_unsigned_gets_in(store, send, monkeypatch):
    for wrong in ({"secret": "other"}, {"source": "other"}, {"source": "\0"}):
        with pytest.raises(ForbiddenError):
            send("post_created", post(1), **wrong)
    set_variables(store, monkeypatch, SECRET_HOOK=None)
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


def test_a_paused_sources_webhook_loses_nothing(store, send, poller):
    first, second = post(1, "First"), post(2)
    send("post_created", first)
    send("post_created", second)
    admin.pause_feed(store, COMMAND_LINE, "forum")
    poller.poll()
    send("post_edited", first | {"cooked": "<p>Edited</p>", "updated_at": poller.now.isoformat()})
    send("post_destroyed", second)
    send("post_created", post(3))
    admin.pause_feed(store, COMMAND_LINE, "forum", paused=False)
    assert bodies(store) == {"1": "Edited", "2": None, "3": "Hello"}


def test_a_change_of_settings_in_mid_call_loses_nothing(store, send, configure, discourse):
    answer = discourse.answer

    def answer_after_a_change(*request):
        configure(every_seconds=30)
        return answer(*request)

    discourse.answer = answer_after_a_change
    send("post_created", post(1))
    assert bodies(store) == {"1": "Hello"}


def test_a_post_that_a_webhook_cannot_read_is_refused_aloud(store, send):
    [cause] = send("post_created", post(1, created_at="never")).refused
    assert admin.list_feeds(store, COMMAND_LINE)[0].refusals == (cause,)
    with pytest.raises(InvalidInputError, match="not one of Discourse's"):
        send("post_created", [post(2)])


CRISIS = "I am going to end my life tonight and I have said my goodbyes."


@pytest.mark.parametrize(
    "record",
    [
        {"id": 1, "title": "Hello", "story": CRISIS},
        {"id": 1, "body": "Hello", "extra": {"notes": [CRISIS]}},
        {"id": 1, "body": "Hello", "replies": [{"id": 2, "body": CRISIS}]},
        {"kind": "post", "data": {"id": "1", "body": CRISIS}},
        {"id": 1, "body": CRISIS, "deleted": True},
        {"data": {"id": 1, "text": CRISIS}},
        {"id": 1, "body": CRISIS, "created_at": "03/04/2026 10:00"},
        post(1, CRISIS, topic_archetype="private_message"),
        post(1, CRISIS, post_type=4),
        {"category_list": {}, "about": CRISIS},
        CRISIS,
    ],
)
def test_words_sent_to_the_api_are_stored_or_refused(sqlite_store, record):
    token = tokens.create_token(sqlite_store, COMMAND_LINE, "forum")
    result = receive_messages(sqlite_store, token, json.dumps([RECORDS[1], record]).encode())
    refused = {line for line, _ in result.refusals}
    read = [*bodies(sqlite_store).values(), *other_wordings(sqlite_store)]
    assert refused == {2} or (CRISIS in read and not refused)
    [listed] = tokens.list_tokens(sqlite_store, COMMAND_LINE)
    said = repr((result.refusals, listed.refusals))
    assert "--" not in said
    assert "goodbyes" not in said


def test_what_the_api_refuses_is_shown_until_dismissed(store, poller):
    token = tokens.create_token(store, COMMAND_LINE, "forum")

    def shown():
        [listed] = tokens.list_tokens(store, COMMAND_LINE)
        with store.read() as session:
            assert bool(source_problems(session)) == bool(listed.refusals)
        return listed

    bad = json.dumps({"id": 7, "body": "a", "created_at": "never"}).encode()
    receive_messages(store, token, bad)
    first = shown()
    assert "Message 7: created_at is not a date" in first.refusals[0]
    with pytest.raises(InvalidInputError):
        receive_messages(store, token, b"{")
    tokens.dismiss_token_refusals(store, COMMAND_LINE, first.id, first.refusals)
    [later] = shown().refusals
    assert "Nothing was stored" in later
    tokens.dismiss_token_refusals(store, COMMAND_LINE, first.id, (later,))
    assert shown().refusals == ()
    receive_messages(store, token, bad)
    assert shown().refusals == first.refusals
