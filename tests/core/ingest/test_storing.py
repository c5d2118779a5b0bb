from dataclasses import replace
from datetime import timedelta

import pytest
from sqlalchemy import func, select

from core import clock
from core.message import Message
from db.tables.cases import CaseRow
from db.tables.forum import PersonRow, TextRow
from db.tables.scoring import Lane, ScoreRow, WorkRow
from tests.support.exports import column, exported
from tests.support.forum import START, add, judge, post, take_in

LATER = START + timedelta(hours=1)
LATEST = START + timedelta(hours=2)


def count(store, table):
    with store.read() as session:
        return session.scalar(select(func.count()).select_from(table))


def test_importing_twice_adds_nothing(store):
    messages = [post("1"), post("2", 1), Message(body="No id, author, time or thread.")]
    first, second = take_in(store, *messages, *messages), take_in(store, *messages)
    assert (first.new, first.unchanged, second.new, second.unchanged) == (3, 3, 0, 3)
    assert count(store, WorkRow) == len(exported(store)) == 3


def test_ids_and_names_belong_to_their_source_and_kind(store):
    add(store, post("1", kind="post"), post("1", 1, "Other words.", kind="comment"))
    add(store, post("1", body="Another forum."), source="other")
    assert (len(exported(store)), count(store, PersonRow)) == (3, 2)


def test_messages_without_an_author_are_not_one_person(store):
    add(store, post("1", author=None), post("2", 1, author=None))
    add(store, post("3", 2, author=None))
    assert count(store, PersonRow) == 3
    assert column(store, "by_thread_author") == {"1": "1", "2": "0", "3": "0"}


@pytest.mark.parametrize(
    ("stored", "stranger"),
    [
        (post("1"), post("1", 5, "Other words.", author="bo")),
        (post("1", None), post("1", None, "Other words.", author="bo")),
        (post("1"), post("1", 5, author="bo")),
        (post("1"), post("1", 5, deleted=True)),
        (post("1", None), post("1", None, author="bo", deleted=True)),
    ],
)
def test_another_message_with_a_known_id_is_refused(sqlite_store, stored, stranger):
    add(sqlite_store, stored)
    result = take_in(sqlite_store, replace(stranger, line=7), post("2", 9), live=False)
    [(line, cause)] = result.refusals
    assert (line, result.new) == (7, 1)
    assert "--source" in cause
    assert column(sqlite_store, "body")["1"] == "Some words."


def test_an_edit_is_not_green_until_it_is_scored_again(store):
    judge(store, {add(store, post("1"))["1"]: "green"})
    assert take_in(store, post("1", body="New words.")).edited == 1
    [row] = exported(store)
    assert (row["body"], row["triage"], row["unread_reason"]) == ("New words.", "unread", "pending")
    assert count(store, WorkRow) == 1


@pytest.mark.parametrize(
    "copies",
    [
        [("a", None), ("b", None), ("a", None)],
        [("b", LATER), ("a", None)],
        [("b", LATEST), ("a", LATER)],
        [("a", LATER), ("b", LATEST)],
        [("b", None), ("a", LATER), ("b", LATEST)],
        [("b", None), ("b", LATEST), ("a", LATER)],
    ],
)
def test_an_older_copy_never_undoes_an_edit(sqlite_store, copies):
    for body, edited_at in copies:
        add(sqlite_store, post("1", body=body, edited_at=edited_at), live=False)
    assert column(sqlite_store, "body") == {"1": "b"}


def test_a_deletion_takes_the_words_and_keeps_the_place(store):
    ids = add(store, post("1"), post("2", 1, parent="1"))
    add(store, post("1", body="Edited.", edited_at=LATER))
    judge(store, dict.fromkeys(ids.values(), "green"))
    assert take_in(store, Message(id="1", deleted=True)).deleted == 1
    add(store, post("1"))
    assert column(store, "unread_reason") == {"1": "deleted", "2": ""}
    assert [count(store, table) for table in (TextRow, ScoreRow)] == [1, 1]


def test_a_deletion_may_come_before_its_message(store):
    take_in(store, Message(id="1", deleted=True))
    add(store, post("1"))
    assert column(store, "body") == {"1": ""}


def test_a_message_restored_after_its_deletion_returns(store):
    deletion = Message(id="1", deleted=True, edited_at=LATER)
    add(store, post("1"), deletion, post("1", edited_at=LATEST), deletion)
    assert column(store, "body") == {"1": "Some words."}


def test_deleted_and_empty_messages_are_not_scored(store):
    add(store, post("1", body=" \n"), post("2", 1, deleted=True), post("3", 2, "", title="Hi"))
    assert column(store, "unread_reason") == {"1": "empty", "2": "deleted", "3": "pending"}
    assert count(store, WorkRow) == 1


def test_old_messages_open_no_case_until_they_are_queued(store):
    old = post("old", created_at=clock.now() - timedelta(days=8))
    recent = post("recent", thread="u", created_at=clock.now() - timedelta(days=6))
    untimed = post("untimed", None, thread="v")
    assert take_in(store, old, recent, untimed, live=False).too_old == 1
    judge(store, dict.fromkeys(add(store, old, recent, untimed).values(), "crisis"))
    assert count(store, CaseRow) == 2
    add(store, old, live=False, queue=True)
    assert count(store, CaseRow) == 3


def test_a_live_edit_of_an_old_message_is_new(store):
    add(store, post("1"), live=False)
    ids = add(store, post("1", body="New words."))
    with store.read() as session:
        assert session.scalar(select(WorkRow.lane)) == Lane.LIVE
    judge(store, {ids["1"]: "crisis"})
    assert count(store, CaseRow) == 1


def test_a_label_in_the_file_is_a_persons(store):
    judge(store, {add(store, post("1", label="red"))["1"]: "green"})
    [row] = exported(store)
    assert (row["triage"], row["triage_model"], row["triage_human"]) == ("red", "green", "red")


def test_a_name_too_long_to_index_is_refused(store):
    result = take_in(store, post("1", author="x" * 3000, line=3), post("2"))
    assert (result.new, result.refusals[0].line) == (1, 3)


def numbered(*bodies):
    """A file that has only ids from 1 and bodies. `None` is a deleted message."""
    return [
        Message(id=str(line), body=body or "", deleted=body is None, line=line)
        for line, body in enumerate(bodies, 1)
    ]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (numbered("a", "b"), numbered("c", None)),
        (numbered("a"), numbered("c", None)),
        (numbered("a", None), numbered("c", "d")),
        (numbered("a", "b") + numbered("a", None), numbered("c", "d")),
    ],
)
def test_a_second_file_numbered_from_one_neither_deletes_nor_vanishes(store, first, second):
    take_in(store, *first, live=False)
    before = column(store, "body")
    result = take_in(store, *second, live=False)
    assert sorted(line for line, cause in result.refusals if "--source" in cause) == [1, 2]
    assert column(store, "body") == before


@pytest.mark.parametrize("field", ["community", "thread_id", "parent_id"])
@pytest.mark.parametrize("deleted_first", [False, True])
def test_a_deletion_in_another_place_is_of_another_message(sqlite_store, field, deleted_first):
    add(sqlite_store, Message(id="1", body="Here.", deleted=deleted_first, **{field: "here"}))
    other = Message(id="1", body="There.", deleted=not deleted_first, **{field: "there"})
    assert len(take_in(sqlite_store, other, live=False).refusals) == 1
    assert column(sqlite_store, "body") == {"1": "" if deleted_first else "Here."}


def test_a_stranger_holds_up_no_deletion_that_is_certain_or_live(sqlite_store):
    add(sqlite_store, post("1"), post("2", 1), post("3", 2))
    stranger = post("1", 9, "Other words.", author="bo")
    assert take_in(sqlite_store, stranger, post("2", 1, deleted=True), live=False).deleted == 1
    assert take_in(sqlite_store, stranger, Message(id="3", deleted=True)).deleted == 1


def test_rows_without_ids_that_differ_only_in_their_links_are_two_messages(sqlite_store):
    rows = [Message(body="The same words.", url=f"https://example.org/{n}") for n in (1, 2, 2)]
    assert take_in(sqlite_store, *rows).new == 2
