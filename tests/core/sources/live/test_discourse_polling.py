import json
import time
from datetime import timedelta

import pytest
from sqlalchemy import event

from core.accounts.access import COMMAND_LINE
from core.errors import InvalidInputError
from core.sources.live import admin
from core.sources.live.admin import FeedStatus, source_problems
from core.sources.live.polling import Poller
from tests.support.discourse import JSON, post, running_forum
from tests.support.forum import judge
from tests.support.reading import bodies, stored
from tests.support.settings import set_variables

KEY = "the-api-key"
sqlite_only = pytest.mark.parametrize("backend", ["sqlite"])


@pytest.fixture
def forum(store, poller, monkeypatch):
    set_variables(store, monkeypatch, SECRET_KEY=KEY)
    with running_forum() as forum:
        config = {"kind": "discourse", "address": forum.url + "/", "api_username": "reader"}
        config["api_key_variable"] = "LIGHTKEEPER_SECRET_KEY"
        admin.save_feed(store, COMMAND_LINE, "forum", config)
        yield forum


def problems(store):
    with store.read() as session:
        return source_problems(session)


def ids(store):
    return sorted(map(int, stored(store)))


def test_new_posts_arrive_live_and_whispers_do_not(store, forum, poller):
    forum.add(post(1, "Low"), post(2, "Psst", topic=1, number=2, post_type=4))
    state = poller.poll()
    assert (state.status, state.received) == (FeedStatus.WORKING, 1)
    [row] = stored(store).values()
    assert (row.body, row.community, row.url) == ("Low", "low-days", f"{forum.url}/t/1/1")
    assert row.import_id is None
    assert {(each["Api-Key"], each["Api-Username"]) for _, each in forum.requests} == {
        (KEY, "reader")
    }


@sqlite_only
@pytest.mark.parametrize("windowed", [False, True])
def test_it_catches_up_after_downtime_newest_first(store, forum, poller, windowed):
    forum.windowed = windowed
    forum.add(post(1))
    poller.poll()
    missed = [*range(2, 200), *range(320, 500)]
    forum.add(*map(post, missed))
    assert poller.poll(after=3600).status is FeedStatus.CATCHING_UP
    assert 499 in ids(store)
    forum.add(post(500))
    poller.poll()
    assert poller.poll().status is FeedStatus.WORKING
    assert ids(store) == [1, *missed, 500]


def test_a_kill_between_pages_misses_and_doubles_nothing(store, forum, poller):
    forum.add(*map(post, range(1, 181)))
    inserts = []

    @event.listens_for(store.engine, "before_cursor_execute")
    def die(_connection, _cursor, statement, *_):
        if statement.startswith("UPDATE feeds") and "received" in statement:
            inserts.append(statement)
            if len(inserts) == 2:
                raise SystemExit

    with pytest.raises(SystemExit):
        poller.poll()
    assert len(ids(store)) == 50
    assert poller.poll().received == 180
    assert ids(store) == list(range(1, 181))


@sqlite_only
def test_the_first_poll_stops_at_old_posts(store, forum, poller):
    long_ago = poller.now - timedelta(days=30)
    forum.add(*(post(n, at=long_ago) for n in range(1, 200)), post(200))
    assert poller.poll().status is FeedStatus.WORKING
    assert ids(store) == list(range(101, 201))


@sqlite_only
def test_a_post_that_shows_up_late_is_found(store, forum, poller):
    forum.add(post(100), post(102))
    poller.poll()
    forum.add(*map(post, [101, *range(103, 152)]))
    poller.poll()
    assert 101 in ids(store)


@sqlite_only
def test_a_reply_in_an_older_topic_brings_its_beginning(store, forum, poller):
    forum.listed_from = 5
    forum.add(post(1, "Low", topic=7), post(9, "Here", topic=7, number=2))
    poller.poll()
    assert (stored(store)["1"].title, stored(store)["1"].opens) == ("A topic", True)


def test_open_cases_posts_are_read_again(store, forum, poller):
    first = {n: post(n) for n in range(1, 6)}
    forum.add(*first.values())
    poller.poll()
    judge(store, {row.id: "crisis" for row in stored(store).values()})
    forum.listed_from = 99
    later = (poller.now + timedelta(seconds=5)).isoformat()
    forum.add(first[1] | {"cooked": "<p>Edited</p>", "updated_at": later})
    del forum.posts[5]
    poller.poll()
    poller.poll()
    assert bodies(store) == {"1": "Edited", "2": "Hello", "3": "Hello", "4": "Hello", "5": None}
    assert (stored(store)["1"].title, stored(store)["2"].revision) == ("A topic", 0)


@sqlite_only
@pytest.mark.parametrize(
    ("headers", "body", "seconds"),
    [
        ({**JSON, "Retry-After": "90"}, json.dumps({"extras": {"wait_seconds": 5}}), 90),
        (JSON, json.dumps({"error_type": "rate_limit", "extras": {"wait_seconds": 70}}), 70),
        ({"Retry-After": "50", "Discourse-Rate-Limit-Error-Code": "ip"}, "Slow down", 50),
        ({}, "<html>429 Too Many Requests</html>", 20),
    ],
)
def test_every_form_of_429_is_waited_out(store, forum, poller, headers, body, seconds):
    forum.add(post(1))
    forum.replies = [(429, headers, body)]
    assert poller.poll().status is FeedStatus.RETRYING
    poller.poll(after=seconds - 1)
    assert len(forum.requests) == 1
    assert poller.poll(after=1).status is FeedStatus.WORKING
    assert ids(store) == [1]


@sqlite_only
@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((403, JSON, json.dumps({"errors": [KEY]})), "answered 403"),
        ((502, {}, "Bad gateway"), "answered 502"),
        ((302, {"Location": "/login"}, ""), "redirects"),
        ((200, {}, "<html>Parked</html>"), "not Discourse's"),
        ((200, JSON, '{"latest_posts": [1]}'), "not Discourse's"),
    ],
)
def test_a_failing_forum_is_reported_and_recovers(store, forum, poller, caplog, reply, cause):
    forum.replies = [reply] * 9
    state = poller.poll()
    assert cause in state.error
    assert KEY not in repr(state) + caplog.text
    assert problems(store) == []
    assert poller.poll(after=200).status is FeedStatus.STOPPED
    assert problems(store) == ["No messages are arriving from the source forum."]
    forum.replies = []
    assert poller.poll(after=200).status is FeedStatus.WORKING
    assert problems(store) == []


@sqlite_only
def test_a_post_that_cannot_be_read_is_shown_until_dismissed(store, forum, poller):
    forum.add(post(1), post(2, created_at="never"))
    state = poller.poll()
    assert state.refusals[0].startswith("Message 2: created_at is not a date")
    assert ids(store) == [1]
    assert "could not be read" in problems(store)[0]
    admin.dismiss_refusals(store, COMMAND_LINE, "forum", state.refusals)
    assert poller.poll().refusals == ()


@sqlite_only
def test_a_paused_source_is_left_alone(store, forum, poller):
    admin.pause_feed(store, COMMAND_LINE, "forum")
    assert poller.poll(after=9999).status is FeedStatus.PAUSED
    assert (forum.requests, problems(store)) == ([], [])


@sqlite_only
def test_a_missing_secret_is_named(store, forum, poller, monkeypatch):
    set_variables(store, monkeypatch, SECRET_KEY=None)
    assert "LIGHTKEEPER_SECRET_KEY is not set" in poller.poll().error


@pytest.mark.parametrize(
    "values",
    [
        {"address": "forum.example.org"},
        {"address": "http://forum.example.org"},
        {"address": "https://reader:hunter2@forum.example.org"},
        {"api_key_variable": "LIGHTKEEPER_DB", "api_username": "reader"},
        {"webhook_secret_variable": "hunter2"},
        {"every_seconds": 0},
    ],
)
def test_unsafe_settings_are_refused_without_being_repeated(sqlite_store, values):
    config = {"kind": "discourse", "address": "https://forum.example.org", **values}
    with pytest.raises(InvalidInputError) as refusal:
        admin.save_feed(sqlite_store, COMMAND_LINE, "forum", config)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("values", "said"),
    [
        ({"every_seconds": 2}, "The seconds between polls must be at least 5."),
        ({"api_username": "a b"}, "The username of the API key may hold only letters"),
        ({"kind": "database", "address": "sqlite:///a.db", "query": " "}, "Give the query."),
    ],
)
def test_a_bad_setting_is_refused_in_the_pages_words(sqlite_store, values, said):
    config = {"kind": "discourse", "address": "https://forum.example.org", **values}
    with pytest.raises(InvalidInputError, match=said):
        admin.save_feed(sqlite_store, COMMAND_LINE, "forum", config)


def test_a_forum_that_hangs_holds_up_no_other(store, forum, poller):
    forum.awake.clear()
    worker = Poller(store)
    with running_forum() as other:
        admin.save_feed(store, COMMAND_LINE, "other", {"kind": "discourse", "address": other.url})
        for post_id in (1, 2):
            other.add(post(post_id))
            deadline = time.monotonic() + 10  # half of what the first poll waits for its forum
            while post_id not in ids(store) and time.monotonic() < deadline:
                poller.now += timedelta(seconds=30)
                worker.start_due()
                time.sleep(0.02)
        assert ids(store) == [1, 2]
        assert len(forum.requests) == 1
        forum.awake.set()
        worker.finish()
