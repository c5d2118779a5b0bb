import random
from dataclasses import replace
from datetime import timedelta

from core.accounts.access import COMMAND_LINE
from core.threads.search import search_messages
from core.threads.search_index import index_all
from db.threads import search
from db.threads.filters import Filters
from db.threads.search import narrowed
from tests.support.forum import START, add, judge, post

DAY = 24 * 60


def all_pages(store, filters):
    ids, after = [], None
    while True:
        page = search_messages(store, COMMAND_LINE, filters, after, limit=3)
        ids += [row.id for row in page.rows]
        if not (after := page.next):
            return ids


def test_skipping_spans_of_ids_loses_no_match(store, monkeypatch):
    monkeypatch.setattr(search, "_FIRST_SPAN", 2)
    chance, facts = random.Random(7), {}
    for n in range(40):
        day, word = chance.randrange(6), chance.choice(["sleep", "sleep", "rain"])
        home, label = "abc"[n // 15], chance.choice(["green", "red", "amber", "pending"])
        opening = post(f"{n}", day * DAY, word, thread=f"{n}", community=home)
        own = chance.choice([None, home, "d"])  # a reply's own community beats its thread's
        reply = replace(opening, id=f"{n}r", parent_id=f"{n}", community=own)
        ids = add(store, opening, reply)
        if label != "pending":
            judge(store, dict.fromkeys(ids.values(), label))
        facts[ids[opening.id]] = (word, day, home, label)
        facts[ids[reply.id]] = (word, day, own or home, label)
    index_all(store)
    matched = 0
    for _ in range(30):
        labels = chance.sample(["green", "red", "amber", "crisis", "pending"], chance.randrange(3))
        communities = chance.sample("abcde", chance.randrange(3))
        first, last = sorted(chance.choices(range(-1, 7), k=2))
        days = (START.date() + timedelta(days=day) for day in (first, last))
        filters = Filters(tuple(labels), tuple(communities), *days, search="sleep")
        expected = [
            id_
            for id_, (word, day, community, label) in sorted(facts.items(), reverse=True)
            if word == "sleep" and first <= day <= last
            if label in (labels or [label]) and community in (communities or [community])
        ]
        assert all_pages(store, filters) == expected
        matched += len(expected)
    assert matched > 50


def test_filters_narrow_the_ids_that_are_read(store):
    ids = add(
        store, *(post(f"{n}", n * DAY, thread=f"{n}", community="ab"[n > 3]) for n in range(9))
    )
    judge(store, {id_: "red" if name in "25" else "green" for name, id_ in ids.items()})

    def left(**filters):
        with store.read() as session:
            kept = narrowed(session, Filters(**filters), range(1, 10))
        return "".join(sorted(name for name, id_ in ids.items() if id_ in kept))

    assert left(labels=("red",)) == "2345"
    assert left(labels=("pending",)) == ""
    assert left(labels=("red",), communities=("a",)) == "23"
    assert left(since=START.date() + timedelta(days=7)) == "78"
