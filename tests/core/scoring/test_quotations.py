"""Quotations and lead-ins, as threads arrive and change."""

import random
from dataclasses import replace
from datetime import timedelta
from functools import partial

import pytest
from sqlalchemy import select

from classifiers.text.quotations import Post, texts_of_thread
from core.cases.watch_phrases import WatchPhrases
from core.research.words import own_words
from core.scoring import context, judging
from core.scoring.scorer import score_pending
from core.threads.reading import get_thread
from db.research import message_texts
from db.tables.cases import CaseRow
from db.tables.forum import PersonRow
from tests.support import forum
from tests.support.accounts import add_team
from tests.support.exports import column, exported
from tests.support.forum import post
from tests.support.scoring import remembering, tapped

CRISIS = "I have written the note and I am going to end my life tonight."
OPENER = post("1", 0, CRISIS, title="I am going to kill myself")
SUPPORT = f"> {CRISIS}\n\nPlease ring a helpline. I am glad that you told us."
URGENT = ("red", "crisis")
add = partial(forum.add, live=False, queue=True)


def reply(id_, body, author="bo", **fields):
    return post(str(id_), id_, body, parent="1", author=author, **fields)


def edited(message, body):
    return replace(message, body=body, edited_at=message.created_at + timedelta(days=1))


def with_cases(store):
    with store.read() as session:
        query = select(PersonRow.name).join(CaseRow, CaseRow.person_id == PersonRow.id)
        return set(session.scalars(query))


def test_only_words_that_stand_earlier_are_discounted(store, models):
    with store.write() as session:
        WatchPhrases(crisis=("the note", "kill myself")).save(session)
    own = "Thanks for this.\n> I have taken an overdose and I want to die.\nanyway"
    add(
        store,
        OPENER,
        reply(2, SUPPORT),
        reply(3, "Please ring the helpline.", "cy", title=f"Re: {OPENER.title}"),
        reply(4, "", "di", title=OPENER.title),
        reply(5, own, "ed"),
        reply(6, f"> {CRISIS}", "flo"),
    )
    score_pending(store, models)
    assert with_cases(store) == {"ann", "ed", "flo"}


def test_a_message_is_read_again_only_when_its_quotations_change(store, models):
    read = []
    source, quoting = reply(2, CRISIS, "cy"), reply(40, SUPPORT)
    others = [reply(n, f"> hello\nNumber {n}", f"p{n}") for n in range(3, 18)]
    add(store, post("1", 0, "How is everyone?"), *others, quoting)
    score_pending(store, models)
    for change, urgent in ((source, False), (edited(source, "All well."), True)):
        read.clear()
        add(store, change)
        score_pending(store, tapped(models, read.append))
        assert sorted(read) == sorted([change.body, SUPPORT])
        assert (column(store, "triage")["40"] in URGENT) == urgent


def test_deleting_the_quoted_message_gives_its_supporter_no_case(store, models):
    add(store, OPENER, reply(2, SUPPORT), reply(3, "We are here for you."))
    score_pending(store, models)
    add(store, replace(OPENER, title="", body="", deleted=True))
    assert score_pending(store, models).scored == 0
    assert with_cases(store) == {"ann"}


def test_a_change_during_the_reading_is_not_missed(sqlite_store, models):
    add(sqlite_store, OPENER)
    score_pending(sqlite_store, models)
    add(sqlite_store, reply(2, SUPPORT))
    score_pending(
        sqlite_store, tapped(models, lambda _: add(sqlite_store, edited(OPENER, "Never mind.")))
    )
    assert column(sqlite_store, "triage")["2"] in URGENT


def test_a_crisis_in_pieces_opens_a_case(store, models):
    add(store, post("1", 0, "What did you cook today?"))
    for number, body in enumerate(("i want to", "kill", "myself"), 2):
        add(store, reply(number, body))
        score_pending(store, models)
    assert with_cases(store) == {"bo"}
    assert set(column(store, "triage").values()) & set(URGENT)


@pytest.mark.parametrize("seed", range(3))
def test_any_order_of_arrival_ends_in_the_readings_of_the_whole_thread(store, models, seed):
    rng, lines = random.Random(seed), [CRISIS, "i want to", "end it all", "The beans are up."]
    thread = [OPENER]
    for number in range(2, 14):
        body = "\n".join(rng.choice(["", "> "]) + rng.choice(lines) for _ in range(2))
        thread.append(reply(number, body, rng.choice(["bo", "bo", "cy"])))
    models, seen = remembering(models), set()
    spy = replace(models, reader=Spy(models, seen))
    for message in rng.sample(thread, len(thread)):
        add(store, message)
        if rng.random() < 0.4:
            score_pending(store, spy)
    add(store, *thread, source="whole")
    score_pending(store, spy)
    rows = [(row["id"], row["p_crisis"], row["reasons"], row["tone"]) for row in exported(store)]
    assert rows[: len(thread)] == rows[len(thread) :]
    assert seen >= set(texts_of_thread(Post(m.author, m.title, m.body) for m in thread))


class Spy:
    def __init__(self, models, seen):
        self.models, self.seen = models, seen

    def read(self, text):
        self.seen.add(text)
        return self.models.read(text)


def test_a_long_thread_is_searched_only_so_far(sqlite_store, monkeypatch):
    monkeypatch.setattr(judging, "QUOTATION_REACH", 10)
    add(sqlite_store, OPENER, *(reply(n, f"This is number {n}.", f"p{n}") for n in range(2, 101)))
    body = "".join(f"> This is number {n}.\n\nYes.\n" for n in (5, 50, 95)) + f"> {CRISIS}"
    with sqlite_store.read() as session:
        text = context.EarlierMessages(session).text_at(1, 100, Post("bo", "", body), 49)
    assert [s.text for s in text.own_sentences() if s.text != "Yes."] == ["This is number 5."]


def test_research_and_the_page_take_the_scorers_quotations(store):
    body = f"> {CRISIS}\n> mine\nStay."
    ids = add(store, OPENER, reply(2, body, title=f"Re: {OPENER.title}"))
    forum.judge(store, dict.fromkeys(ids.values(), "green"))
    with store.read() as session:
        assert own_words(message_texts(session, [ids["2"]])[0]) == ["mine", "stay"]
    shown = get_thread(store, add_team(store).admin, 1).messages[1]
    assert [body[a:b] for field, a, b in shown.quotations if field == "body"] == [CRISIS]
