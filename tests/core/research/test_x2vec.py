"""x2vec on the store: it fills its page, and nothing after the cut-off leaks in."""

import random
from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pytest
from sqlalchemy import func, select

from classifiers.x2vec import study as method
from classifiers.x2vec.history import History, outcomes
from core import clock
from core.errors import LightkeeperError
from core.reporting.findings import Holds
from core.research.analysis import AnalysisContext
from core.research.parameters import X2vecParameters
from core.research.x2vec import study as x2vec
from core.research.x2vec.study import (
    StoredContents,
    choose_cutoff,
    choose_target,
    load_forum,
    moment,
)
from core.scoring.scorer import score_pending
from core.service.demo import fictional_messages, fill
from db.ingest.labels import set_human_labels
from db.tables.alerts import AlertRow
from db.tables.cases import CaseRow
from tests.support.forum import START, add, post

CUTOFF = date(2026, 3, 2)
LATER = 24 * 60  # minutes from START
WORDS = [first + second for first in "bcdfghjk" for second in ("an", "el", "ip", "or", "us")]


def chatter(seed, count, minute):
    draw = random.Random(seed)
    vocabulary = [word + ending for word in WORDS for ending in ("", "s")]
    return [
        post(
            f"{seed}-{n}",
            minute + n,
            "This is about the " + " ".join(draw.choices(vocabulary, k=8)),
            thread=f"t{(thread := draw.randrange(12))}",
            author=f"p{draw.randrange(20 + seed)}",
            community="abc"[thread % 3],
        )
        for n in range(count)
    ]


def portrait(store, models):
    score_pending(store, models)
    forum = load_forum(store)
    cutoff = choose_cutoff(forum, CUTOFF)
    target = choose_target(forum, cutoff, "a")
    history = method.sample(History(forum.messages, cutoff), target, 16, 0)
    contents = StoredContents(store, moment(cutoff))
    found = method.portray(history, contents, history.number_of(target), 0, lambda *step: None)
    return found.blocks | {f"communities by {k}": each for k, each in found.communities.items()}


def test_nothing_after_the_cut_off_reaches_a_sample_an_embedding_or_a_feature(new_store, models):
    past = chatter(0, 60, 0)
    quiet, busy = new_store(), new_store()
    add(quiet, *past)
    # Later messages come first here, and so take the first ids. Some are in the same threads.
    add(busy, *chatter(9, 30, LATER), post("undated", None, author="p1", community="b"))
    ids = add(busy, *past)
    with busy.write() as session:
        set_human_labels(session, {ids["0-3"]: "crisis"})
    expected = portrait(quiet, models)
    assert expected.keys() >= {"activity", "graph", "DBOW", "DM", "stored"}
    np.testing.assert_equal(portrait(busy, models), expected)

    add(busy, *chatter(1, 5, 100))  # and what came before it does
    changed = portrait(busy, models)
    assert not any(np.array_equal(changed[name], expected[name], True) for name in expected)


def test_words_edited_in_after_the_cut_off_are_not_read(store, models):
    messages = [post(str(n), n, f"These are the first words, {n}.") for n in range(3)]
    ids = np.array(sorted(add(store, *messages).values()))
    edits = zip(messages, (START + timedelta(hours=1), START + timedelta(days=9)), strict=False)
    add(store, *(replace(each, body="Other words here.", edited_at=at) for each, at in edits))
    score_pending(store, models)
    contents = StoredContents(store, moment(choose_cutoff(load_forum(store), CUTOFF)))
    assert sorted(dict(contents.texts(ids))) == contents.readings(ids).rows.tolist() == [0, 2]


def test_the_demo_fills_every_part_and_opens_no_case(sqlite_store, models):
    def cases_and_alerts():
        with sqlite_store.read() as session:
            return [session.scalar(select(func.count(row.id))) for row in (CaseRow, AlertRow)]

    fill(sqlite_store)
    score_pending(sqlite_store, models)
    before = cases_and_alerts()
    found = x2vec.analyse_communities(
        AnalysisContext(sqlite_store, individuals=True), X2vecParameters()
    )
    assert all(section.table and section.table.rows for section in found.sections)
    assert len(found.tables()["auc"].rows) == 6
    [people] = [section for section in found.sections if "member-" in section.model_dump_json()]
    assert people.holds == Holds.PEOPLE
    written = found.model_dump_json()
    assert [m.id for m in fictional_messages() if m.author in written] == []
    assert cases_and_alerts() == before


@pytest.mark.parametrize("hour", range(0, 24, 4))
def test_the_demo_has_enough_joiners_whenever_it_starts(sqlite_store, hour):
    with clock.stopped_at(START + timedelta(hours=hour)):
        fill(sqlite_store)
    forum = load_forum(sqlite_store)
    cutoff = choose_cutoff(forum, None)
    target = choose_target(forum, cutoff, None)
    assert method.is_enough(outcomes(forum.messages, History(forum.messages, cutoff), target)[1])


def test_a_small_unscored_forum_gets_a_map_and_is_told_what_it_lacks(sqlite_store):
    add(sqlite_store, *(replace(message, body="ok") for message in chatter(0, 40, 0)))
    found = x2vec.analyse_communities(
        AnalysisContext(sqlite_store), X2vecParameters(target=" A", cutoff=CUTOFF)
    )
    sections = {section.name: section for section in found.sections}
    assert "needs 5 people" in sections["auc"].text and "need more words" in found.notes[0]
    assert sections["map"].chart and "are off" in sections["people"].text
    assert "member-" not in found.model_dump_json()


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({"target": "z", "cutoff": CUTOFF}, "There are: a, b, c, new"),
        ({"target": "new", "cutoff": CUTOFF}, "someone who wrote in new"),
        ({"cutoff": "2001-01-01"}, "10 named people"),
    ],
)
def test_a_question_that_cannot_be_answered_says_why(sqlite_store, asked, cause):
    add(sqlite_store, *chatter(0, 40, 0), post("n", LATER, community="new"))
    with pytest.raises(LightkeeperError, match=cause):
        x2vec.analyse_communities(AnalysisContext(sqlite_store), X2vecParameters.read(asked))


def test_an_empty_store_and_a_missing_extra_say_so(sqlite_store, monkeypatch):
    with pytest.raises(LightkeeperError, match="messages with dates"):
        x2vec.analyse_communities(AnalysisContext(sqlite_store), X2vecParameters())
    monkeypatch.setattr("classifiers.x2vec.libraries.find_spec", lambda module: None)
    with pytest.raises(LightkeeperError, match=r"gensim and umap-learn.*\[research\]"):
        x2vec.analyse_communities(AnalysisContext(sqlite_store), X2vecParameters())
