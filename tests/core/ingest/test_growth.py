"""Awkward orders cost no more than plain ones. Rows are counted, since times vary."""

import json
from contextlib import contextmanager
from datetime import timedelta

import pytest
from sqlalchemy import event

from core.accounts.access import COMMAND_LINE
from core.sources.importing import import_files
from core.sources.live.receiving import receive_messages
from core.sources.live.tokens import create_token
from tests.support.exports import column
from tests.support.forum import START, post, take_in


@contextmanager
def counting(store):
    """Yields a list that gains, for each statement, how many rows of values it was given."""
    sizes = []

    def count(_connection, _cursor, _statement, values, _context, is_many):
        sizes.append(len(values) if is_many else 1)

    event.listen(store.engine, "before_cursor_execute", count)
    yield sizes
    event.remove(store.engine, "before_cursor_execute", count)


@pytest.mark.parametrize("parent_of", [lambda n: n - 1, lambda n: n // 3], ids=["chain", "tree"])
def test_undated_replies_that_come_newest_first_are_stored_once(sqlite_store, tmp_path, parent_of):
    rows = [{"id": n, "parent_id": parent_of(n) if n else None, "body": "x"} for n in range(2000)]
    file = tmp_path / "thread.jsonl"
    file.write_text("\n".join(map(json.dumps, reversed(rows))))
    with counting(sqlite_store) as sizes:
        assert import_files(sqlite_store, COMMAND_LINE, [file]).stored.new == len(rows)
    assert sum(sizes) < 6 * len(rows)  # its person, row, words and work, and never a move
    positions = {int(id_): int(at) for id_, at in column(sqlite_store, "position").items()}
    assert all(positions[parent_of(n)] < positions[n] for n in range(1, len(rows)))


@pytest.mark.parametrize(
    ("parent_of", "per_request"),
    [(lambda n: n - 1, 50), (lambda n: n - 1, 1500), (lambda n: n // 3, 1500)],
    ids=["a chain in many requests", "a chain", "a tree"],
)
def test_undated_replies_that_are_sent_newest_first_are_not_moved_again_and_again(
    sqlite_store, parent_of, per_request
):
    token = create_token(sqlite_store, COMMAND_LINE, "forum")
    rows = [{"id": f"m{n}", "parent_id": f"m{parent_of(n)}", "body": "x"} for n in range(1, 1500)]
    rows = [*reversed(rows), {"id": "m0", "body": "x"}]
    with counting(sqlite_store) as sizes:
        for start in range(0, len(rows), per_request):
            receive_messages(sqlite_store, token, json.dumps(rows[start:][:per_request]).encode())
    assert sum(sizes) < 7 * len(rows)  # each is shifted once, when the opening post comes
    assert column(sqlite_store, "thread_id") == {row["id"]: "m0" for row in rows}


@pytest.mark.parametrize("dated", [True, False])
def test_many_edits_of_one_message_take_no_more_statements_than_two(store, dated):
    def statements(id_, count):
        times = [START + timedelta(seconds=n) if dated else None for n in range(count)]
        edits = [post(id_, body=f"{n}.", thread=id_, edited_at=at) for n, at in enumerate(times)]
        with counting(store) as sizes:
            assert take_in(store, *edits, live=False, queue=True).edited == count - 1
        return len(sizes)

    assert statements("a", 3) >= statements("b", 400)
    assert column(store, "body") == {"a": "2.", "b": "399."}
