import json

import pytest

from core.message import Message
from tests.support.reading import json_lines, read, utc

POST = {
    "id": "p1",
    "subreddit": "lowdays",
    "author": "kit",
    "created_utc": "1700000000",
    "title": "Work &amp; sleep",
    "selftext": "Both a **mess**",
    "edited": False,
}
LINK = "https://www.reddit.com/r/lowdays/comments/p1/"


def comment(id_, **fields):
    common = {"link_id": "t3_p1", "parent_id": "t3_p1", "subreddit": "lowdays", "author": "jo"}
    return {"id": id_, **common, "created_utc": 1700000060, "body": "Here", **fields}


def listing(*things):
    children = [{"kind": kind, "data": data} for kind, data in things]
    return {"kind": "Listing", "data": {"children": children}}


def test_a_dump(tmp_path):
    reply = comment("p1", body="&gt; a mess\n\n&amp;lt;3", edited=1700000100.0, author="[deleted]")
    common = {"id": "p1", "thread_id": "p1", "community": "lowdays"}
    assert read(tmp_path / "dump.json", json_lines(POST, reply)).messages == [
        Message(
            **common,
            kind="post",
            opens=True,
            author="kit",
            created_at=utc(2023, 11, 14, 22, 13, 20),
            title="Work & sleep",
            body="Both a mess",
            url=LINK,
        ),
        Message(
            **common,
            kind="comment",
            opens=False,
            parent_id="p1",
            parent_kind="post",
            created_at=utc(2023, 11, 14, 22, 14, 20),
            edited_at=utc(2023, 11, 14, 22, 15),
            body="> a mess\n\n<3",
            url=f"{LINK}_/p1/",
        ),
    ]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"parent_id": 36**6 + 10}, ("p1", "comment", "100000a")),
        ({"parent_id": None}, ("p1", "post", "p1")),
        ({"link_id": None}, ("p1", "post", "p1")),
        (
            {"link_id": None, "parent_id": "t1_b", "permalink": "/r/lowdays/comments/p1/x/a/"},
            ("p1", "comment", "b"),
        ),
    ],
)
def test_parents_in_every_spelling(tmp_path, fields, expected):
    reading = read(tmp_path / "a.ndjson", json_lines(comment("a", **fields)))
    assert reading.fields("thread_id", "parent_kind", "parent_id") == [expected]


@pytest.mark.parametrize(
    "fields",
    [
        {"selftext": "[deleted]", "author": "[deleted]"},
        {"selftext": "[removed]", "title": "[ Removed by moderator ]"},
        {"removed_by_category": "deleted"},
        {"_meta": {"was_deleted_later": True}},
    ],
)
def test_what_has_gone_from_reddit_brings_no_words(tmp_path, fields):
    reading = read(tmp_path / "a.ndjson", json_lines(POST | fields))
    assert reading.fields("deleted", "title", "body") == [(True, "", "")]


@pytest.mark.parametrize("selftext", ["[removed]", "[deleted]", "[ Removed by Reddit ]"])
def test_a_title_outlives_its_removed_text(tmp_path, selftext):
    post = POST | {"selftext": selftext, "removed_by_category": "automod_filtered"}
    reading = read(tmp_path / "a.ndjson", json_lines(post, comment("a", body=selftext)))
    assert reading.fields("deleted", "title", "body") == [
        (False, "Work & sleep", ""),
        (True, "", ""),
    ]


def test_reddits_own_notes_are_not_taken_for_unread_words(tmp_path):
    note = "This is a sentence that somebody other than the member wrote."
    notes = dict.fromkeys(("link_flair_text", "collapsed_reason", "mod_note", "link_title"), note)
    nested = {"all_awardings": [{"description": note}], "media": {"oembed": {"title": note}}}
    gallery = {"gallery_data": {"items": [{"caption": "my last picture"}, {}]}}
    reading = read(tmp_path / "a.ndjson", json_lines(POST | notes | nested | gallery))
    assert reading.fields("body") == [("Both a mess\n\nmy last picture",)]


def test_filters(tmp_path):
    text = json_lines(
        comment("a"), comment("b", subreddit="other"), comment("c", created_utc=1600000000)
    )
    path = tmp_path / "a.ndjson"
    assert read(path, text, communities=("r/LowDays",)).fields("id") == [("a",), ("c",)]
    assert read(path, since=utc(2023, 1, 1)).fields("id") == [("a",), ("b",)]
    assert (
        read(path, before=utc(2023, 1, 1)).skipped
        == ["outside the chosen communities or dates"] * 2
    )


@pytest.mark.parametrize("indent", [None, 2])
def test_a_thread_from_the_api(tmp_path, indent):
    inner = comment("b", parent_id="t1_a", body="`&amp;`", body_html="<p>…</p>", replies="")
    top = comment("a", replies=listing(("t1", inner), ("more", {"children": ["c"]})))
    thread = [listing(("t3", POST)), listing(("t1", top), ("t4", {"body": "private mail"}))]
    reading = read(tmp_path / "thread.json", json.dumps(thread, indent=indent))
    assert reading.fields("id", "body") == [("p1", "Both a mess"), ("a", "Here"), ("b", "&amp;")]
    assert len(reading.skipped) == 2


def test_more_children_and_saved_errors(tmp_path):
    more = {"json": {"errors": [], "data": {"things": [{"kind": "t1", "data": comment("a")}]}}}
    assert read(tmp_path / "a.json", json.dumps(more)).fields("id") == [("a",)]
    assert "saved error" in read(tmp_path / "a.json", '{"error": 429}').problems[0][1]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "title,score,id,url,comms_num,created,body,timestamp\n"
            "Comment,1,a,,0,1700000000.0,x,2023-11-15 01:13:20\n",
            ("comment", "a", None, None, None, ""),
        ),
        (
            f"author,score,created,link,body\nu/jo,1,2023-11-14 22:13:20,{LINK}x/a/,x\n",
            ("comment", "a", "p1", None, "jo", ""),
        ),
        (
            f"url,author,timestamp,golds,comment,comment_id\n{LINK}x/,jo,1700000000,0,x,1_1_2\n",
            ("comment", "p1_1_1_2", "p1", "p1_1_1", "jo", ""),
        ),
        (
            "name,created_utc,title,selftext\nt3_p1,1700000000,T,x\n",
            ("post", "p1", "p1", None, None, "T"),
        ),
        (
            "id,link_id,parent_id,created_utc,title,selftext,body\n"
            "a,t3_p1,t3_p1,1700000000,The post's title,,x\n",
            ("comment", "a", "p1", "p1", None, ""),
        ),
    ],
)
def test_spreadsheets_made_from_reddit(tmp_path, text, expected):
    reading = read(tmp_path / "a.csv", text)
    assert reading.fields("kind", "id", "thread_id", "parent_id", "author", "title") == [expected]
    assert reading.fields("body", "created_at") == [("x", utc(2023, 11, 14, 22, 13, 20))]
