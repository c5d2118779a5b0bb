"""Scoring a forum's request: its site's rules, its limits, and its share of the machine."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from core.cases.watch_phrases import WatchPhrases
from core.errors import BusyError, InvalidInputError, TooLargeError
from core.library import requests
from core.library.requests import RequestScorer
from tests.support.scoring import tapped, wait_until

CALM = "We planted tomatoes today."


@pytest.fixture
def answer(sqlite_store):
    scorer = RequestScorer(sqlite_store)
    return lambda sent: scorer.answer(sent if type(sent) is bytes else json.dumps(sent).encode())


def test_the_sites_watch_phrases_apply_at_once(sqlite_store, answer):
    assert answer({"body": CALM})["triage"] == "green"
    with sqlite_store.write() as session:
        WatchPhrases(red=("tomatoes",)).save(session)
    assert answer({"body": CALM})["triage"] == "red"


def test_earlier_messages_need_only_their_words(answer):
    assert answer({"text": CALM, "earlier": [CALM]})["reply"]
    assert answer({"body": CALM, "earlier": []}) == answer({"body": CALM, "earlier": None})
    own = {"author": "ash", "body": CALM}
    assert answer(own | {"earlier": [own]})["reply"] is None
    assert answer({"body": "", "earlier": [CALM]})["unread_reason"] == "empty"


@pytest.mark.parametrize(
    ("sent", "error", "words"),
    [
        (b"", InvalidInputError, "not valid JSON"),
        (b"\xff", InvalidInputError, "UTF-8"),
        (CALM, InvalidInputError, "Send one message"),
        ({}, InvalidInputError, '"title" and "body"'),
        ({"body": CALM, "earlier": CALM}, InvalidInputError, "are lists"),
        ({"body": "Hi", "context": "I want to die."}, InvalidInputError, "context holds sentences"),
        ({"body": "Hi", "messages": [CALM]}, InvalidInputError, "Send one message"),
        ([{"id": 1, "body": "Hi", "replies": [{"body": CALM}]}], InvalidInputError, "not inside"),
        ([CALM, 7], InvalidInputError, "Message 2: is not a JSON object"),
        ([{"body": CALM, "earlier": ["sad"]}], InvalidInputError, "only for a single message"),
        ({"body": CALM, "earlier": [CALM] * 200}, TooLargeError, "200 messages"),
        (["so " * 40_000] * 2, TooLargeError, "200,000 characters"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_nothing_is_scored_in_part(answer, sent, error, words):
    with pytest.raises(error, match=words):
        answer(sent)


def test_requests_take_turns_on_one_thread_and_a_crowd_is_refused(
    sqlite_store, quick_models, use_models, monkeypatch
):
    def note(body):
        order.append((body, threading.get_ident()))
        assert go_on.wait(30)

    order, go_on = [], threading.Event()
    use_models(tapped(quick_models, note))
    monkeypatch.setattr(requests, "MOST_AT_ONCE", 2)
    scorer = RequestScorer(sqlite_store)
    with ThreadPoolExecutor() as clients:
        batch = clients.submit(scorer.answer, json.dumps([CALM] * 20).encode())
        wait_until(lambda: order)
        single = clients.submit(scorer.answer, b'{"body": "Hello."}')
        wait_until(scorer._encoder._work_queue.qsize)
        with pytest.raises(BusyError):
            scorer.answer(b"[]")
        go_on.set()
    assert (len(batch.result()["scores"]), single.result()["language"]) == (20, "en")
    assert order[1][0] == "Hello." and len({thread for _, thread in order}) == 1
    assert scorer.answer(b"[]") == {"scores": []}
