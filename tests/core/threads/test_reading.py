from datetime import date

import pytest

from classifiers.records import Forecast
from core.errors import NotFoundError
from core.ingest.forgetting.erasure import erase_author
from core.threads.reading import (
    describe_store,
    get_thread,
    list_communities,
    list_threads,
    recent_messages,
)
from core.threads.search import search_messages
from core.threads.search_index import index_all
from db.threads.filters import Filters
from tests.support.forum import START, add, judge, judgement, post

DAY = 24 * 60


def only_thread(store, actor, **options):
    [summary] = list_threads(store, actor, Filters()).rows
    return get_thread(store, actor, summary.id, **options)


def test_a_thread_comes_with_its_scores_in_plain_words(store, actors):
    ids = add(store, post("1", title="Tonight"), post("2", 1, parent="1", author="bo"))
    forecast = Forecast(-0.5, 0.0, 0.5, 0.25)
    scores = judgement("crisis", reasons=("goodbye",), highlights=(("body", 0, 4),))
    judge(store, {ids["1"]: scores, ids["2"]: judgement(reply="generic", forecast=forecast)})
    thread = only_thread(store, actors.moderator)
    opener, reply = thread.messages
    assert (thread.title, thread.author, thread.triage) == ("Tonight", "ann", "crisis")
    assert (opener.reasons, opener.highlights) == (("Reads as a goodbye",), (("body", 0, 4),))
    assert (reply.parent_position, reply.by_thread_author, reply.reply) == (0, False, "generic")
    assert (reply.forecast, opener.forecast) == (forecast, None)


def test_each_role_sees_only_its_share(store, actors):
    words = "Ask bracken, or mail me@example.org"
    add(
        store,
        post("1", body=words, author="heron", url="https://forum.test/1"),
        post("2", 1, author="bracken"),
    )

    def shown_to(actor):
        thread = only_thread(store, actor)
        opener = thread.messages[0]
        [recent] = recent_messages(store, actor, opener.person_id)
        texts = {thread.title, opener.body, recent.preview}
        times = {thread.started_at, opener.created_at, recent.at}
        return texts, {thread.author, opener.author} == {"heron"}, opener.url, times

    midnight = {START.replace(hour=0)}
    assert shown_to(actors.moderator) == ({words}, True, "https://forum.test/1", {START})
    masked = f"Ask {'•' * 7}, or mail {'•' * 14}"
    assert shown_to(actors.researcher) == ({masked}, False, None, midnight)
    assert shown_to(actors.analyst) == ({None}, False, None, midnight)


def test_a_long_thread_comes_as_its_opening_and_a_window(store, actors):
    ids = add(store, *(post(str(number), number) for number in range(20)))

    def window(around):
        thread = only_thread(store, actors.admin, around=ids.get(around), limit=4)
        return [message.position for message in thread.messages]

    assert window(None) == [0, 1, 2, 3, 4]
    assert window("10") == [0, 8, 9, 10, 11]
    assert window("19") == [0, 16, 17, 18, 19]


@pytest.mark.parametrize("thread_id", [7, 10**30])
def test_an_unknown_thread_is_not_found(store, actors, thread_id):
    with pytest.raises(NotFoundError):
        get_thread(store, actors.admin, thread_id)


def test_pages_of_threads_miss_and_repeat_none(store, actors):
    add(store, *(post(str(n), n // 3, title=str(n), thread=str(n)) for n in range(7)))
    titles, after = [], None
    for _ in range(4):
        page = list_threads(store, actors.admin, Filters(), after, limit=2)
        titles += [row.title for row in page.rows]
        after = page.next
    assert (titles, after) == (list("6543210"), None)


def test_threads_are_filtered_by_label_community_and_day(store, actors):
    ids = add(
        store,
        post("a", 0, "a", thread="a", community="low"),
        post("a2", 3 * DAY, thread="a"),
        post("b", DAY, "b", thread="b", community="High"),
        post("c", 2 * DAY, "c", thread="c", community="low"),
    )
    judge(store, {ids["a"]: "green", ids["a2"]: "red", ids["b"]: "green"})

    def found(**filters):
        return [row.title for row in list_threads(store, actors.admin, Filters(**filters)).rows]

    assert found(labels=("red",)) == ["a"]
    assert found(labels=("green", "pending")) == ["c", "b"]
    assert found(communities=("low",), since=date(2026, 3, 2)) == ["c"]
    assert found(until=date(2026, 3, 2)) == ["b", "a"]
    assert list_communities(store, actors.analyst) == ["High", "low"]


def test_the_store_says_why_a_page_is_empty(store, actors):
    assert describe_store(store, actors.moderator) == (False, False, 0)
    add(store, post("new", None))
    assert describe_store(store, actors.moderator) == (True, False, 1)
    add(store, post("old"), live=False)
    assert describe_store(store, actors.moderator) == (True, True, 2)


def test_an_erased_author_is_told_from_an_unknown_one_and_search_no_longer_finds_them(
    store, actors
):
    authors = ("plover", None, "wren")
    add(
        store,
        *(post(str(n), n, thread=str(n), author=a, body="rain") for n, a in enumerate(authors)),
    )
    index_all(store)
    erase_author(store, actors.admin, "plover", despite_urgent_case=True)
    for actor in (actors.moderator, actors.researcher):
        rows = list_threads(store, actor, Filters()).rows[::-1]
        assert [row.author_erased for row in rows] == [True, False, False]
        assert get_thread(store, actor, rows[0].id).author_erased
        found = search_messages(store, actor, Filters(search="rain")).rows
        assert {hit.thread_id for hit in found} == {rows[1].id, rows[2].id}
