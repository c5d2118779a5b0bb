from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from core import clock
from core.accounts.access import COMMAND_LINE
from core.errors import ForbiddenError, NotFoundError
from core.ingest.forgetting.erasure import erase_author
from core.threads import search_index
from core.threads.filters import forget_filters, save_filters, saved_filters
from core.threads.reading import list_threads
from core.threads.search import search_messages, similar_messages
from core.threads.search_index import index_all, scrub_index
from core.threads.search_terms import MOST_WORDS, parse_query
from db.tables.scoring import ReadingRow
from db.threads import search as search_queries
from db.threads import search_index as search_index_queries
from db.threads.filters import Filters
from tests.support.accounts import add_team
from tests.support.exports import exported
from tests.support.forum import add, judge, post

BODIES = [
    "I can’t sleep at the CAFÉ.",
    "Sleeping well at last, said mum's friend 💔",
    "The café cannot sleep; 我很难过",
    "filler " * 500 + "needle in hay",
]


def found(store, search, actor=COMMAND_LINE, **filters):
    """The ids of the matches, which the index alone must agree on."""
    ids = {row.id for row in search_messages(store, actor, Filters(search=search, **filters)).rows}
    assert len(exported(store, False, actor, search=search, **filters)) == len(ids)
    return ids


def on_disk(store):
    return b"".join(map(Path.read_bytes, Path(store.engine.url.database).parent.iterdir()))


def erase_ann_before_the_next_write(store):
    def write():
        del store.write
        erase_author(store, COMMAND_LINE, "ann")
        return store.write()

    store.write = write


def test_both_databases_understand_a_search_alike(store, monkeypatch):
    monkeypatch.setattr(search_queries, "_FIRST_SPAN", 1)
    add(store, *(post(str(n), n, body, community=f"c{n}") for n, body in enumerate(BODIES, 1)))
    assert search_messages(store, COMMAND_LINE, Filters(search="sleep")).waiting == 4
    index_all(store)
    expected = {
        "SLEEP cafe": {1, 3},
        "cafe\u0301": {1, 3},
        "cant": {1},
        "“can't sleep”": {1},
        '"sleep cafe"': set(),
        "sleep*": {1, 2, 3},
        'sleep* -"the café cannot" -mum': {1},
        "needle OR mum last": {2},
        "💔": {2},
        "难过": {3},
        "-sleep": set(),
    }
    assert {search: found(store, search) for search in expected} == expected
    assert found(store, "sleep", communities=("c3",)) == {3}
    [row] = search_messages(store, COMMAND_LINE, Filters(search="NEEDLE")).rows
    assert [row.excerpt[start:end] for start, end in row.hits] == ["needle"]
    first = search_messages(store, COMMAND_LINE, Filters(search="sleep*"), limit=2)
    rest = search_messages(store, COMMAND_LINE, Filters(search="sleep*"), first.next, limit=2)
    assert ([row.id for row in first.rows + rest.rows], rest.next) == ([3, 2, 1], None)


def test_no_typed_string_is_an_error(store):
    add(store, post("1", body="a near b " + "x" * 5000))
    index_all(store)
    pieces = st.sampled_from([*"\"'*-():^&|!<>\\_{}%\0\ud800 ", "OR ", "NOT ", "NEAR", "words:"])

    @settings(max_examples=80)
    @given(st.lists(pieces | st.text(max_size=3)).map("".join))
    @example("x" * 5000)
    @example("a OR " * 3000)
    def search(typed):
        assert len(search_messages(store, COMMAND_LINE, Filters(search=typed)).rows) <= 1

    search()


def test_a_researcher_cannot_find_what_is_masked(store, actors):
    body = "Ask Wren or Tern, ring 0161 496 0123 or dun@example.org, at 12 Marram Road"
    add(store, post("1", body=body), post("2", 1, author="Wren"))
    index_all(store)
    assert found(store, "tern", actors.researcher) == {1}
    add(store, post("3", 2, author="Tern"))
    assert not search_messages(store, actors.researcher, Filters(search="tern")).rows
    index_all(store)
    for hidden in ("wren", "tern", "_wren", "496", "016*", "example", "marram", '"ask wren"'):
        assert found(store, hidden, actors.researcher) == set()
        assert found(store, hidden, actors.moderator) == {1}
    assert found(store, "ask -wren", actors.researcher) == {1}
    assert found(store, "ask -wren", actors.moderator) == set()
    with pytest.raises(ForbiddenError):
        list_threads(store, actors.analyst, Filters(search="ask"))
    with pytest.raises(ForbiddenError):
        exported(store, False, actors.analyst, search="ask")


def test_edited_and_erased_words_are_forgotten(store, actors, backend, monkeypatch):
    monkeypatch.setattr(search_index, "BATCH_SIZE", 40)
    monkeypatch.setattr(search_index_queries, "PAGES_A_STEP", 1)
    edited, erased = post("1", body="qqzebra"), post("2", body="xxwalrus", author="heron")
    filler = [post(f"f{n}", body=" ".join(f"w{n}x{k}" for k in range(30))) for n in range(200)]
    ids = add(store, edited, erased, *filler)
    judge(store, {ids["1"]: "green"})  # or its words would be kept until they were scored
    index_all(store)
    save_filters(store, actors.moderator, "mentions", Filters(search="Heron"))
    add(store, replace(edited, body="a new wording", edited_at=clock.now()))
    assert found(store, "qqzebra") == set()
    index_all(store)
    assert (found(store, "wording"), found(store, "xxwalrus")) == ({1}, {2})
    scrub_index(store)
    assert backend != "sqlite" or (b"zebra" not in on_disk(store) and b"walrus" in on_disk(store))
    erase_author(store, actors.admin, "heron")
    assert backend != "sqlite" or b"walrus" not in on_disk(store)
    assert (found(store, "xxwalrus"), saved_filters(store, actors.moderator)) == (set(), {})
    assert len(found(store, "w7x7")) == 1


def test_words_erased_while_they_are_being_indexed_stay_out(sqlite_store):
    add(sqlite_store, post("1", body="xxwalrus"), post("2", author="otter"))
    erase_ann_before_the_next_write(sqlite_store)
    index_all(sqlite_store)
    assert b"walrus" not in on_disk(sqlite_store)


def test_an_index_merged_too_often_starts_again_and_loses_nothing(sqlite_store, monkeypatch):
    store = sqlite_store
    add(store, post("1", body="xxwalrus"), post("2", body="otter", author="bo"))
    index_all(store)
    add(store, post("3", body="otter", author="bo"))
    monkeypatch.setattr(search_index_queries, "MOST_MERGES", 0)
    erase_ann_before_the_next_write(store)
    search_index.index_batch(store)
    assert search_messages(store, COMMAND_LINE, Filters(search="otter")).waiting == 2
    search_index.index_for_a_while(store)
    assert (found(store, "otter"), b"walrus" in on_disk(store)) == ({2, 3}, False)


def test_similar_messages_come_from_the_filtered_set_and_one_encoder(store):
    vectors = {"a": [1, 0], "far": [0, 1], "near": [9, 1], "out": [1, 0], "old": [1, 0]}
    ids = add(store, *(post(id_, community="out" if id_ == "out" else "in") for id_ in vectors))
    with store.write() as session:
        for name, vector in vectors.items():
            mean, encoder = np.float16(vector).tobytes(), "old" if name == "old" else "new"
            rest = {"deciding": mean, "cues": {}, "tone": 0}
            session.add(ReadingRow(message_id=ids[name], fingerprint=encoder, mean=mean, **rest))
    alike = similar_messages(store, COMMAND_LINE, ids["a"], Filters(communities=("in",)))
    assert [(row.id, row.likeness) for row in alike.rows] == [
        (ids["near"], pytest.approx(9 / 82**0.5)),
        (ids["far"], 0),
    ]
    with pytest.raises(NotFoundError):
        similar_messages(store, COMMAND_LINE, 99, Filters())


def test_saved_filters_are_each_persons_own(sqlite_store):
    team = add_team(sqlite_store)
    filters = Filters(("red",), ("a & b",), clock.now().date(), shift="fell", search='"no sleep"')
    save_filters(sqlite_store, team.researcher, " Bad  nights ", filters)
    forget_filters(sqlite_store, team.moderator, "Bad nights")
    assert saved_filters(sqlite_store, team.researcher) == {"Bad nights": filters}
    assert saved_filters(sqlite_store, team.moderator) == {}
    forget_filters(sqlite_store, team.researcher, "Bad nights")
    assert saved_filters(sqlite_store, team.researcher) == {}


def test_a_search_knows_when_it_drops_words():
    fits = " OR ".join(f"w{number}" for number in range(MOST_WORDS))
    assert not parse_query(fits).is_cut
    assert parse_query(f"{fits} -more").is_cut
    assert parse_query(f'"{"rain " * (MOST_WORDS + 1)}"').is_cut
