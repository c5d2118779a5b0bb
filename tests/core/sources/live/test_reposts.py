import json

import pytest

from core.cases.actions import resolve_case
from core.message import Message
from core.sources.live.receiving import receive_messages
from core.sources.live.tokens import create_token
from db.tables.forum import MessageRow
from tests.support.forum import take_in
from tests.support.shift import OUTCOME

CRY = {"author": "ash", "thread_id": "7", "body": "I cannot go on."}


def sender(shift):
    token = create_token(shift.store, shift.admin, "forum")
    return lambda record: receive_messages(shift.store, token, json.dumps(record).encode()).new


def test_the_same_cry_after_its_case_was_closed_reopens_it(any_shift):
    shift, send = any_shift, sender(any_shift)
    for _ in range(3):
        assert (send(CRY), send(CRY)) == (1, 0)  # the second is a retry
        message = shift.rows(MessageRow)[-1].id
        shift.score(message, "crisis")
        assert (send(CRY), shift.queue()) == (0, ["ash"])
        resolve_case(shift.store, shift.mo, shift.seen(message), OUTCOME)
    assert shift.alerts() == ["open", "reopen", "reopen"]


@pytest.mark.parametrize(
    ("mark", "new"),
    [
        ({}, 1),
        ({"id": "1"}, 0),
        ({"created_at": "2026-03-01T10:00:00Z"}, 0),
        ({"url": "https://forum.example.org/p/1"}, 0),
    ],
)
def test_a_late_copy_is_a_repost_unless_something_marks_it_as_the_same(shift, mark, new):
    send = sender(shift)
    send(CRY | mark)
    shift.wait(minutes=11)
    assert send([CRY | mark] * 2) == new


def test_a_file_with_no_ids_can_be_imported_again(shift):
    assert take_in(shift.store, Message(**CRY), live=False).new == 1
    shift.score(1, "crisis")
    resolve_case(shift.store, shift.mo, shift.seen(1), OUTCOME)
    shift.wait(days=1)
    assert (take_in(shift.store, Message(**CRY), live=False).new, shift.queue()) == (0, [])
