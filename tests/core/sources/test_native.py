import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.message import Message
from core.sources import limits
from core.sources.files import read_file
from core.stored_text import clean
from tests.support.reading import json_lines, read, utc

FULL = {
    "id": "m2",
    "thread_id": "m1",
    "parent_id": "m1",
    "community": "low-days",
    "author": "Zoë",
    "created_at": "2026-03-13T10:00:00Z",
    "title": "A title",
    "body": "<b>as</b> **typed** [b]here[/b]",
    "url": "https://forum.example.org/m2",
    "author_role": "moderator",
    "edited_at": "2026-03-13T11:00:00Z",
    "deleted": False,
}
EXPECTED = Message(
    **{**FULL, "created_at": utc(2026, 3, 13, 10), "edited_at": utc(2026, 3, 13, 11)}
)


def as_csv(*records):
    out = io.StringIO()
    writer = csv.DictWriter(out, list(records[0]))
    writer.writeheader()
    writer.writerows(records)
    return out.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        json_lines(FULL),
        "\ufeff" + json_lines(FULL).replace("\n", "\r\n\r\n  \r\n"),
        json.dumps([FULL]),
        json.dumps([FULL], indent=2),
        json.dumps(FULL, indent=2),
        json.dumps({"messages": [FULL]}),
        f"```json\n{json.dumps([FULL], indent=2)}\n```\n",
        json_lines({key.upper(): value for key, value in FULL.items()}),
        json_lines({**FULL, "subreddit": "x", "text": "y", "name": "z", "label": 3, "user": {}}),
        as_csv(FULL),
    ],
)
def test_every_field_is_read(tmp_path, text):
    assert read(tmp_path / "export", text).messages == [EXPECTED]


def test_a_title_or_a_body_is_enough(tmp_path):
    reading = read(tmp_path / "a.jsonl", json_lines({"title": "t"}, {"body": "b"}))
    assert reading.messages == [Message(title="t"), Message(body="b")]


def test_deleted_and_empty_messages_keep_their_place(tmp_path):
    records = [
        {"id": 1, "body": "secret", "deleted": True},
        {"id": 2, "deleted": "yes"},
        {"id": 3, "body": "[removed]", "author": "[deleted]"},
        {"id": 4, "body": None},
        {"id": 5, "title": "Still public", "body": "[removed]"},
    ]
    assert read(tmp_path / "a.jsonl", json_lines(*records)).messages == [
        *(Message(id=id_, deleted=True) for id_ in "123"),
        Message(id="4"),
        Message(id="5", title="Still public"),
    ]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ('{"id": 2, "body": "private', "not valid JSON"),
        ('"private"', "not a JSON object"),
        ('{"id": 2, "story": "private"}', "--map body="),
        ('{"id": 2, "body": {"private": 1}}', "body is not text"),
        ('{"id": {"private": 1}, "body": "x"}', "id is neither"),
        ('{"id": 2, "body": "x", "created_at": "private"}', "created_at is not a date"),
        ('{"id": 2, "body": "x", "deleted": "private"}', "deleted is neither"),
        ('{"id": "%s", "body": "x"}' % ("private" * 50), "limit of 255"),
        ('{"body": "%s"}' % ("private " * 130_000), "limit of 1,000,000"),
        ('{"body": "x", "private": %s}' % ("[" * 5000), "nested deeper"),
    ],
    ids=range(10),
)
@pytest.mark.parametrize("line", [1, 2])
def test_a_bad_row_is_named_and_costs_no_other(tmp_path, row, cause, line):
    rows = ['{"id": 1, "body": "a"}', '{"id": 3, "body": "c"}']
    rows.insert(line - 1, row)
    reading = read(tmp_path / "a.jsonl", "\n".join(rows))
    [(reported_line, reported)] = reading.problems
    assert reported_line == line
    assert cause in reported
    assert "private" not in reported
    assert [message.id for message in reading.kept] == ["1", "3"]


@pytest.mark.parametrize("write", [json_lines, as_csv])
def test_the_longest_real_bodies_fit(tmp_path, write):
    body = "😭\n" * 215_000 + "end"
    assert len(body) < limits.MESSAGE_CHARACTERS
    assert read(tmp_path / "a", write({"id": 1, "body": body})).fields("body") == [(body,)]


@pytest.mark.parametrize("write", [json_lines, as_csv])
@pytest.mark.parametrize(("other_id", "parent"), [(0, "0"), (7, None)])
def test_a_parent_of_zero_is_none_unless_a_message_has_that_id(tmp_path, write, other_id, parent):
    rows = [{"id": 1, "parent_id": 0, "body": "a"}, {"id": other_id, "parent_id": "", "body": "b"}]
    assert read(tmp_path / "a", write(*rows)).messages[0].parent_id == parent


def test_mapped_keys_may_be_missing_from_some_records_but_not_from_all(tmp_path):
    text = json_lines({"story": "a"}, {"story": "b", "answers": 1})
    reading = read(tmp_path / "a.jsonl", text, columns={"body": "story", "parent_id": "answers"})
    assert reading.fields("body", "parent_id") == [("a", None), ("b", "1")]
    reading = read(tmp_path / "a.jsonl", columns={"body": "story", "author": "who"})
    assert "no record has the key 'who'" in reading.problems[0][1]


def test_nested_replies_are_read_in_their_places(tmp_path):
    inner = {"comment_id": 3, "commenter_name": "Al", "comment_text": "c", "replies": []}
    post = {"id": 1, "forum": "low", "text": "a", "comment_ids": [2], "comments_count": 2}
    text = json.dumps(post | {"comments": [{"id": 2, "body": "b", "replies": [inner]}]})
    assert read(tmp_path / "a.json", text).fields("id", "parent_id", "community", "body") == [
        ("1", None, "low", "a"),
        ("2", "1", "low", "b"),
        ("3", "2", "low", "c"),
    ]


def test_the_replies_in_a_private_message_are_private_too(tmp_path):
    text = json.dumps({"id": 1, "body": "a", "is_pm": True, "replies": [{"id": 2, "body": "b"}]})
    reading = read(tmp_path / "a.json", text)
    assert (reading.messages, reading.skipped) == ([], ["a private message"] * 2)


@pytest.mark.parametrize(
    "record",
    [
        {"author": {"id": 7, "name": "kit", "isBot": False}, "content": "so low"},
        {"from": "kit", "text": ["so ", {"type": "bold", "text": "low"}]},
        {"user": {"username": "kit"}, "content": {"rendered": "<p>so low</p>"}},
        {"kind": "post", "data": {"author": "kit", "body": "so low"}},
        {"author": "kit", "message": {"text": "so low"}},
        {"author": "kit", "body": None, "text": "so low"},
        {"author": "kit", "description": "so low"},
        {"author": "kit", "timestamp": 1.7e9, "title": "T", "data": [{"post": "so low"}, {"a": 1}]},
    ],
)
def test_authors_and_texts_as_chats_and_apis_keep_them(tmp_path, record):
    reading = read(tmp_path / "a.json", json.dumps([record]))
    assert reading.fields("author", "body") == [("kit", "so low")]


def test_only_web_addresses_become_links(tmp_path):
    text = json_lines({"body": "a", "url": "javascript:alert(1)"})
    assert read(tmp_path / "a.jsonl", text).fields("url") == [(None,)]


def test_ambiguous_dates_in_json_are_settled_by_later_lines(tmp_path):
    text = json_lines(*({"body": "a", "created_at": day} for day in ("03/04/2026", "25/04/2026")))
    assert read(tmp_path / "a.jsonl", text).messages[0].created_at == utc(2026, 4, 3)


@given(st.lists(st.text(min_size=1).filter(clean), min_size=1, max_size=5), st.booleans())
def test_any_text_reads_back_from_both_formats(tmp_path, texts, as_json):
    records = [{"id": f"m{at}", "body": f"{text}."} for at, text in enumerate(texts)]
    reading = read(tmp_path / "a", (json_lines if as_json else as_csv)(*records))
    assert reading.fields("id", "body") == [(each["id"], clean(each["body"])) for each in records]


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("data"), inner),
    max_leaves=3,
)
SHAPES = [
    [*FULL, "label"],
    ["id", "link_id", "parent_id", "subreddit", "created_utc", "edited", "body", "_meta", "author"],
    ["id", "topic_id", "post_number", "username", "cooked", "raw", "post_type", "category_id"],
    ["id", "text", "reply_to", "conversation_id", "speaker", "meta", "timestamp"],
    ["kind", "data", "post_stream", "latest_posts", "columns", "rows"],
]


@pytest.mark.parametrize("keys", SHAPES)
@given(data=st.data())
def test_no_json_value_makes_a_reader_raise(tmp_path, keys, data):
    record = dict.fromkeys(keys, "1700000000") | data.draw(
        st.dictionaries(st.sampled_from(keys), JSON, max_size=2)
    )
    (tmp_path / "a.jsonl").write_text(json_lines(record, {"id": "last", "body": "b"}))
    *_, last = read_file(tmp_path / "a.jsonl")
    assert last.id == "last"
