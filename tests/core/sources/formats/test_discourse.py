import json

import pytest

from core.accounts.access import COMMAND_LINE
from core.sources.options import ReadOptions
from core.sources.summary import describe_warnings
from core.sources.uploads import Upload, import_uploads, preview_uploads
from tests.support.discourse import post
from tests.support.reading import read, utc

EXPLORER = (
    "id,topic_id,user_id,post_number,reply_to_post_number,raw,post_type,created_at,deleted_at,"
    "archetype,title\n"
)


def test_latest_posts(tmp_path):
    (tmp_path / "categories.json").write_text(
        json.dumps({"category_list": {"categories": [{"id": 4, "slug": "low-days"}]}})
    )
    posts = [
        post(12, "Here", topic=9, number=3, reply_to_post_number=2, moderator=True, raw=[{}]),
        post(10, "Low", topic=9, username=None, category_id=5),
    ]
    reading = read(tmp_path / "posts.json", json.dumps({"latest_posts": posts}))
    names = ("id", "thread_id", "number", "parent_number", "title", "body", "community")
    assert reading.fields(*names) == [
        ("12", "9", 3, 2, "", "Here", "low-days"),
        ("10", "9", 1, None, "A topic", "Low", "category 5"),
    ]
    assert reading.fields("author", "author_role") == [("member12", "moderator"), (None, None)]


def test_a_topic_keeps_whispers_notices_and_placeholders_out(tmp_path):
    posts = [
        {key: value for key, value in post(1).items() if key != "topic_title"},
        post(2, number=2, post_type=4),
        post(3, number=3, post_type=3),
        post(4, number=4, cooked_hidden=True),
        post(5, "(post deleted by author)", number=5, user_deleted=True),
    ]
    topic = {"id": 1, "title": "Low", "archetype": "regular", "post_stream": {"posts": posts}}
    reading = read(tmp_path / "topic.json", json.dumps(topic))
    assert reading.fields("id", "title", "body", "deleted") == [
        ("1", "Low", "Hello", False),
        ("5", "", "", True),
    ]
    private = read(tmp_path / "topic.json", json.dumps(topic | {"archetype": "private_message"}))
    assert private.messages == []
    assert set(private.skipped) == {"a private message"}


def test_data_explorer_as_csv_and_as_json(tmp_path):
    rows = [
        "1,9,7,1,,**Low**,1,2024-01-31 12:34:56 UTC,,regular,T",
        "2,9,8,2,,Gone,1,2024-01-31 12:35:56 UTC,2024-02-01 00:00:00 UTC,regular,T",
        "3,9,8,3,,Psst,4,2024-01-31 12:36:56 UTC,,regular,T",
        "4,6,8,1,,Private,1,2024-01-31 12:37:56 UTC,,private_message,T",
    ]
    reading = read(tmp_path / "q.dcqresult.csv", EXPLORER + "\n".join(rows))
    assert reading.fields("id", "author", "title", "body", "deleted") == [
        ("1", "7", "T", "Low", False),
        ("2", "8", "", "", True),
    ]
    assert reading.messages[0].created_at == utc(2024, 1, 31, 12, 34, 56)
    document = {"columns": EXPLORER.strip().split(","), "rows": [row.split(",") for row in rows]}
    assert read(tmp_path / "q.json", json.dumps(document)).messages == reading.messages


def test_data_explorers_silent_cap_is_pointed_out(tmp_path):
    rows = "".join(f"{n},{n},1,a\n" for n in range(10_000))
    reading = read(tmp_path / "q.csv", f"id,topic_id,post_number,raw\n{rows}")
    assert len(reading.kept) == 10_000
    assert "stops at 10,000 rows" in reading.problems[0][1]


@pytest.mark.parametrize(("rows", "capped"), [(1_000, True), (999, False)])
def test_so_is_the_lower_cap_on_its_json(tmp_path, rows, capped):
    columns = ["id", "topic_id", "post_number", "raw", "archetype"]
    result = {"columns": columns, "rows": [[n, n, 1, "a", "regular"] for n in range(rows)]}
    reading = read(tmp_path / "q.json", json.dumps(result))
    assert len(reading.kept) == rows
    assert ["stops at 1,000 rows" in cause for _, cause in reading.problems] == [True] * capped


@pytest.mark.parametrize("private", [False, True])
def test_a_list_of_categories_keeps_the_restricted_ones_out(tmp_path, private):
    rota = {"id": 6, "slug": "rota"}
    staff = {"id": 5, "slug": "staff", "read_restricted": True, "subcategory_list": [rota]}
    listing = {"category_list": {"categories": [{"id": 4, "slug": "low-days"}, staff]}}
    (tmp_path / "categories.json").write_text(json.dumps(listing))
    posts = [post(id_, "Hello", topic=id_, category_id=id_) for id_ in (4, 5, 6)]
    reading = read(tmp_path / "posts.json", json.dumps({"latest_posts": posts}), private=private)
    communities = [message.community for message in reading.kept]
    assert communities == (["low-days", "staff", "rota"] if private else ["low-days"])


def test_a_post_reads_as_it_was_typed(tmp_path):
    raw = '[details="Warning"]\nso **low** :pill: :wave:t3: at 10:100:5 :our_own:\n[/details]'
    posts = [
        post(1, "so ■■■", raw=raw, topic_title="Night :sleeping:"),
        post(2, 'so <img class="emoji" src="/e.png" alt=":pill:">'),
        post(3, "so blue on this diet", raw="so low on this diet"),  # a watched word, replaced
        post(4, "it’s <b>so</b> low", raw="it's **so** low"),
        post(5, "<p>so это</p>", raw="so плохо"),  # replaced, in another alphabet
    ]
    reading = read(tmp_path / "a.json", json.dumps({"latest_posts": posts}))
    assert reading.fields("title", "body") == [
        ("Night 😴", "Warning\n\nso low 💊 👋 at 10:100:5 :our_own:"),
        ("A topic", "so 💊"),
        ("A topic", "so low on this diet"),
        ("A topic", "it’s so low"),  # as it reads when `raw` is not sent
        ("A topic", "so плохо"),
    ]


@pytest.mark.parametrize("as_json", [False, True])
@pytest.mark.parametrize(
    ("column", "public", "closed", "reason"),
    [
        ("is_pm", "f", "t", "a private message"),
        ("category_id", "4", "", "may be a private message"),
        ("archetype", "regular", "", "may be a private message"),
        ("archetype,read_restricted", "regular,false", "regular,true", "in a restricted category"),
    ],
)
def test_what_is_not_public_stays_out_unless_chosen(
    tmp_path, as_json, column, public, closed, reason
):
    lines = [f"id,topic_id,post_number,raw,{column}", f"1,1,1,a,{public}", f"2,2,1,b,{closed}"]
    path = explorer_result(tmp_path, lines, as_json)
    assert read(path).fields("id") == [("1",)]
    assert read(path).skipped == [reason]
    assert read(path, private=True).fields("id") == [("1",), ("2",)]


@pytest.mark.parametrize("as_json", [False, True])
def test_the_table_of_posts_is_refused_if_nothing_marks_its_private_messages(tmp_path, as_json):
    path = explorer_result(tmp_path, ["id,topic_id,post_number,raw", "1,1,1,a"], as_json)
    reading = read(path)
    assert (reading.kept, reading.skipped) == ([], ["may be a private message"])
    assert "archetype" in reading.problems[0][1]
    assert read(path, private=True).fields("body") == [("a",)]
    renamed = read(tmp_path / "posts.csv", "id,topic_id,user_id,post_number,raw\n1,1,7,1,a\n")
    assert renamed.kept == []


POSTS = json.dumps({"latest_posts": [post(1), post(2, category_id=5)]})
QUERY = "id,topic_id,post_number,raw,archetype{}\n1,1,1,a,regular{}\n"
RESULT = {"columns": ["topic_id", "post_number", "raw", "is_pm"], "rows": [[1, 1, "a", False]]}


def listing(*ids):
    return json.dumps({"category_list": {"categories": [{"id": id_} for id_ in ids]}})


@pytest.mark.parametrize(
    ("files", "remedy"),
    [
        ({"posts.json": POSTS}, "categories.json"),
        ({"posts.json": POSTS, "categories.json": listing(4)}, "categories.json"),
        ({"posts.json": POSTS, "categories.json": listing(4, 5)}, None),
        ({"q.csv": QUERY.format("", "")}, "read_restricted"),
        ({"q.json": json.dumps(RESULT)}, "read_restricted"),
        ({"q.csv": QUERY.format(",read_restricted", ",f")}, None),
    ],
)
def test_an_export_that_cannot_show_restricted_categories_says_so(sqlite_store, files, remedy):
    def warnings(report):
        return [line for line in describe_warnings(report) if "are restricted" in line]

    given = (sqlite_store, COMMAND_LINE, [Upload(n, text.encode()) for n, text in files.items()])
    said = warnings(preview_uploads(*given, ReadOptions()).report)
    assert [remedy in line for line in said] == ([True] if remedy else [])
    assert warnings(import_uploads(*given, ReadOptions(), source="forum")) == said
    assert warnings(preview_uploads(*given, ReadOptions(private=True)).report) == []


def explorer_result(folder, lines, as_json):
    columns, *rows = (line.split(",") for line in lines)
    path = folder / f"q.dcqresult.{'json' if as_json else 'csv'}"
    path.write_text(json.dumps({"columns": columns, "rows": rows}) if as_json else "\n".join(lines))
    return path
