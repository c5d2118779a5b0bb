import random

import pytest
from sqlalchemy import select

from core.ingest.scoring_queue import LIVE
from core.ingest.thread_order import rearrange
from db.tables.cases import CaseRow
from db.tables.forum import MessageRow, ThreadRow
from db.tables.scoring import WorkRow
from tests.support.exports import column
from tests.support.forum import add, judge, post


def order(store):
    positions = column(store, "position")
    assert list(positions.values()) == [str(number) for number in range(len(positions))]
    return list(positions)


def test_replies_may_come_before_their_parents(store):
    for message in post("c", 2, parent="b"), post("b", 1, parent="a"), post("a"):
        add(store, message)
    assert order(store) == ["a", "b", "c"]


def test_a_reply_of_the_same_moment_follows_its_parent(store):
    add(store, post("1", parent="2"), post("10", parent="3"), post("2", parent="3"), post("3"))
    assert order(store) == ["3", "2", "1", "10"]


def test_messages_without_times_stay_in_order_of_arrival(store):
    add(store, post("z", None), post("b", None))
    add(store, post("a", None))
    assert order(store) == ["z", "b", "a"]


def test_the_earliest_post_opens_a_flat_thread(store):
    add(store, post("8", 5, thread="8", author="bo"), post("9", 6, thread="8"))
    add(store, post("7", 0, thread="8"))
    assert column(store, "by_thread_author") == {"7": "1", "8": "0", "9": "1"}


def test_a_thread_without_its_opening_post_has_no_author(store):
    add(store, post("2", parent="1"))
    assert column(store, "by_thread_author") == {"2": "0"}


def test_parents_named_by_number_are_found(store):
    add(store, post("30", 2, number=3, parent_number=2, opens=False))
    add(store, post("10", number=1, opens=True), post("20", 1, number=2, opens=False))
    assert column(store, "parent_id") == {"10": "", "20": "", "30": "20"}


def test_a_late_parent_brings_its_replies_and_their_case_home(store):
    ids = add(store, post("c", None, thread=None, parent="b"), post("a", thread=None))
    judge(store, {ids["c"]: "crisis"})
    add(store, post("b", 1, thread=None, parent="a"))
    assert column(store, "thread_id") == {"a": "a", "b": "a", "c": "a"}
    with store.read() as session:
        thread = session.scalars(select(ThreadRow)).one()
        assert (thread.message_count, thread.triage) == (3, "crisis")
        assert session.scalars(select(CaseRow.thread_id)).one() == thread.id


def test_replies_in_a_circle_are_kept(store):
    add(store, post("a", thread=None, parent="b"), post("b", thread=None, parent="a"))
    add(store, post("c", 1, thread=None, parent="c"))
    assert len(column(store, "id")) == 3


def test_an_earlier_message_sends_only_the_later_ones_back(store):
    ids = add(store, post("a"), post("b", 1), post("d", 3))
    judge(store, dict.fromkeys(ids.values(), "green"))
    ids |= add(store, post("c", 2))
    with store.read() as session:
        assert set(session.scalars(select(WorkRow.message_id))) == {ids["c"], ids["d"]}


def test_a_thread_is_not_green_while_a_reply_is_pending(store):
    def label():
        with store.read() as session:
            return session.scalar(select(ThreadRow.triage))

    judge(store, {add(store, post("a"))["a"]: "green"})
    assert label() == "green"
    reply = add(store, post("b", 1))["b"]
    assert label() is None
    judge(store, {reply: "amber"})
    assert label() == "amber"


def test_a_late_parent_takes_only_its_own_replies_from_the_thread_of_its_id(store):
    add(store, post("reply", 2, thread=None, parent="b"), post("other", 3, thread="b"))
    add(store, post("b", 1, thread=None, parent="a"))
    assert column(store, "thread_id") == {"b": "a", "reply": "a", "other": "b"}


@pytest.mark.parametrize("seed", range(6))
def test_fitting_messages_in_ends_as_arranging_the_whole_thread_does(sqlite_store, seed):
    chance, messages = random.Random(seed), []
    for n in range(60):
        parent = chance.choice([None, 0, chance.randrange(62), n - 1]) if n else None
        by_id = {"parent": None if parent is None else str(parent)}
        links = {"number": n, "parent_number": parent} if seed % 2 else by_id
        messages.append(post(str(n), chance.choice([n // 4] * 9 + [None]), **links))
    messages.sort(key=lambda message: int(message.id) + chance.gauss(0, 2**seed))

    def stored(session):
        return [
            session.execute(select(*columns).order_by(columns[0])).all()
            for columns in (
                (MessageRow.id, MessageRow.position, MessageRow.parent_id, MessageRow.opens),
                (ThreadRow.first_message_id, ThreadRow.last_at, ThreadRow.message_count),
            )
        ]

    for start in range(0, len(messages), 3):
        add(sqlite_store, *messages[start : start + 3])
        with sqlite_store.write() as session:
            fitted = stored(session)
            rearrange(session, {1: LIVE})
            assert stored(session) == fitted
