"""The optional name model, as pages, search and exports meet it."""

from dataclasses import replace

import pytest

from core import clock
from core.reporting.export.request import ExportRequest
from core.threads import name_finding
from core.threads.name_finding import count_unread_for_names, find_all_names, name_finder
from core.threads.reading import get_thread
from core.threads.search import count_matches
from core.threads.search_index import index_all
from db.threads.filters import Filters
from db.threads.found_names import found_in
from tests.support.exports import rows_of
from tests.support.forum import add, post
from tests.support.whole_stores import contents


@pytest.fixture
def finding(store, monkeypatch):
    """A stand-in, which takes the word after "with" for a name."""

    def find(text):
        return set(text.partition("with ")[2].split()[:1])

    monkeypatch.setattr(name_finding, "name_finder", lambda _environment: find)
    store.environment = store.environment.changed(name_model=True)
    return store


def test_a_name_is_masked_in_its_whole_thread_and_search_cannot_find_it(finding, actors):
    store, reader = finding, actors.researcher
    add(store, post("1", body="Quill left, and took my quill."))
    index_all(store)
    find_all_names(store)
    add(store, post("2", 1, "I fell out with Quill too"), post("3", 2, "Quill", thread="other"))
    assert count_unread_for_names(store, reader) == 2
    find_all_names(store)
    index_all(store)

    masked = ["••••• left, and took my quill.", "I fell out with ••••• too"]
    assert [message.body for message in get_thread(store, reader, 1).messages] == masked
    rows = rows_of(store, ExportRequest(text=True), reader)
    assert [row["body"] for row in rows] == [*masked, "Quill"]
    search = Filters(search='"quill left" OR "with quill"')
    assert [count_matches(store, who, search, 9) for who in (reader, actors.moderator)] == [0, 2]


def test_what_was_found_goes_with_the_words(finding, actors):
    first = post("1", body="out with Quill")
    add(finding, first)
    find_all_names(finding)

    def kept():
        with finding.read() as session:
            return [name.word for _, name in found_in(session, [1])]

    add(finding, replace(first, body="out with Brill", edited_at=clock.now()))
    assert (kept(), count_unread_for_names(finding, actors.admin)) == ([], 1)
    find_all_names(finding)
    assert kept() == ["Brill"]
    assert "Brill" not in repr(contents(finding.url, without=["texts"]))
    add(finding, replace(first, body="", deleted=True, edited_at=clock.now()))
    assert (kept(), count_unread_for_names(finding, actors.admin)) == ([], 0)


def test_nothing_is_loaded_unless_it_is_asked_for(sqlite_store, monkeypatch):
    monkeypatch.delattr(name_finding, "name_finder")
    add(sqlite_store, post("1"))
    assert name_finding.find_names_for_a_while(sqlite_store) == 0


@pytest.mark.model
def test_the_model_finds_unlisted_names_anywhere_in_a_long_message(sqlite_store):
    find = name_finder(sqlite_store.environment)
    text = "It was a long week 😀 and nothing helped. " * 20 + "then i told oluwaseun and Mum"
    assert (find(text), find("")) == ({"oluwaseun"}, set())
