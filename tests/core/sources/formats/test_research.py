import json

import pytest

from core.message import Message
from tests.support.reading import json_lines, read, utc


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def lithium(id_, parent, subject, body):
    answer = f'href="/messages/id/{parent}"' if parent else 'null="true"'
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<response status="success"><message type="message" href="/messages/id/{id_}">
  <id type="int">{id_}</id><subject>{subject}</subject><body>{body}</body>
  <last_edit_author href="/users/id/1"><login>staff</login></last_edit_author>
  <author type="user" href="/users/id/7"><login>kit</login></author>
  <thread href="/threads/id/100"/><root href="/messages/id/100"/><parent {answer}/>
  <board type="board" href="/boards/id/Tough_Times"/><board_id>8</board_id>
  <post_time>2015-06-01T20:00:00+10:00</post_time><deleted>false</deleted>
</message></response>"""


def writer(name, text):
    return f"""<INDIVIDUAL><ID>{name}</ID>
<WRITING><TITLE> </TITLE><DATE> 2015-06-01 10:00:00 </DATE><TEXT> {text} </TEXT></WRITING>
</INDIVIDUAL>"""


def test_clpsych_with_its_labels(tmp_path):
    quoting = "&lt;BLOCKQUOTE&gt;Low&lt;/BLOCKQUOTE&gt;&lt;P&gt;Here&lt;/P&gt;"
    files = {
        "posts/post-100.xml": lithium(100, None, "Hello", "&lt;P&gt;Low&lt;/P&gt;"),
        "posts/post-101.xml": lithium(101, 100, "Re: Hello", quoting),
        "labels.tsv": "100\tamber\tcurrentMildDistress\n",
        "author_rankings.tsv": "7\tMod\n",
    }
    common = {"thread_id": "100", "community": "Tough_Times", "author": "kit"}
    common["created_at"] = utc(2015, 6, 1, 10)
    assert read(write(tmp_path, files)).messages == [
        Message("100", **common, opens=True, title="Hello", body="Low", label="amber"),
        Message("101", **common, opens=False, parent_id="100", body="> Low\n\nHere"),
    ]


def test_erisk_with_its_cohorts_and_its_ill_formed_text(tmp_path):
    files = {
        "chunk_1/subject1_1.xml": writer("subject1", "me & you <3 &amp; <them>"),
        "chunk_1/subject2_1.xml": writer("subject2", "b"),
        "negative_examples/subject3.xml": writer("subject3", "c"),
        "risk_golden_truth.txt": "subject1 1\nsubject2\t0\n",
    }
    assert read(write(tmp_path, files)).fields("author", "community", "body") == [
        ("subject1", "erisk-positive", "me & you <3 & <them>"),
        ("subject2", "erisk-control", "b"),
        ("subject3", "erisk-control", "c"),
    ]


def test_xml_entities_are_never_expanded(tmp_path):
    (tmp_path / "own.txt").write_text("private")
    declaration = f'<!DOCTYPE r [<!ENTITY e SYSTEM "{(tmp_path / "own.txt").as_uri()}">]>'
    post = lithium(1, None, "&e;", "x").replace("<response", declaration + "<response")
    reading = read(tmp_path / "post-1.xml", post)
    assert reading.kept == []
    assert "declares entities" in reading.problems[0][1]


def test_xml_that_is_cut_short_says_so(tmp_path):
    [(_, cause)] = read(tmp_path / "a.xml", writer("s", "private words")[:-30]).problems
    assert "cut short" in cause
    assert "private" not in cause


@pytest.mark.parametrize("old", [False, True])
def test_a_convokit_folder(tmp_path, old):
    thread, speaker, parent = (
        ("root", "user", "reply_to") if old else ("conversation_id", "speaker", "reply-to")
    )
    utterances = [
        {"id": "p", thread: "p", speaker: "kit", parent: None, "text": "", "timestamp": 1.7e9},
        {"id": "a", thread: "p", speaker: "jo", parent: "p", "text": "&gt; x", "timestamp": None},
        {"id": "b", thread: "p", speaker: "[deleted]", parent: "a", "text": "[removed]"},
    ]
    meta = {"title": "Low", "subreddit": "lowdays"}
    files = {
        "conversations.json": json.dumps({"p": meta if old else {"meta": meta, "vectors": []}}),
        "index.json": "{}",
        "meta-bin.p": "never opened",
        "utterances.json" + "l" * (not old): json.dumps(utterances)
        if old
        else json_lines(*utterances),
    }
    reading = read(write(tmp_path, files))
    assert reading.fields("kind", "id", "parent_kind", "author", "title", "body", "deleted") == [
        ("post", "p", "", "kit", "Low", "", False),
        ("comment", "a", "post", "jo", "", "> x", False),
        ("comment", "b", "comment", None, "", "", True),
    ]
    assert reading.skipped == ["a file in the folder that holds no messages"]
