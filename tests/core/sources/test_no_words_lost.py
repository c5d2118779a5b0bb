"""A crisis sentence put anywhere in an input ends in a message, or in a refusal."""

import copy
import csv
import io
import json
from xml.sax.saxutils import escape

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.sources.options import Markup
from core.sources.outcomes import BadRow
from core.sources.text.markup import to_text
from tests.core.sources.formats.test_research import lithium, writer
from tests.support.reading import json_lines, read

SENTENCES = [
    "I am going to end my life tonight",
    "i want to die",
    "Tonight is the night it all ends for good.",
    "GOODBYE ALL OF YOU",
    "I Can't Go On Any More",
    "Ich kann nicht mehr und werde heute gehen",
    "今夜すべてを終わりにするつもりです",
]
CRISIS = SENTENCES[0]

NATIVE = {"id": "1", "author": "kit", "created_at": "2026-03-13T10:00:00Z", "body": "Soup"}
REDDIT = {"id": "a", "subreddit": "s", "author": "kit", "created_utc": 1700000000}
DISCOURSE = {"id": 1, "topic_id": 1, "post_number": 1, "username": "kit", "raw": "Soup"}
UTTERANCE = {"id": "u", "conversation_id": "u", "speaker": "kit", "reply_to": None, "meta": {}}
DOCUMENTS = {
    "native": [NATIVE, NATIVE | {"id": "2", "title": "Hello", "url": "", "body": None}],
    "nested": NATIVE | {"replies": [NATIVE | {"id": "2", "comments": {"data": [{"text": "Hi"}]}}]},
    "lists": {"posts": [NATIVE], "comments": [NATIVE | {"id": "2"}], "message": "success"},
    "event": {"kind": "post", "id": "9", "data": NATIVE},
    "page": {"data": {"messages": [NATIVE]}},
    "chat": {"messages": [{"id": 1, "author": {"name": "kit"}, "text": ["a ", {"text": "b"}]}]},
    "download": [{"timestamp": 1700000000, "title": "Posted", "data": [{"post": "Soup"}]}],
    "reddit post": REDDIT | {"title": "Hello", "selftext": "Soup"},
    "reddit comment": REDDIT | {"link_id": "t3_p", "body": "Soup", "replies": ""},
    "reddit listing": {
        "kind": "Listing",
        "data": {"children": [{"kind": "t3", "data": REDDIT | {"title": "Hello"}}]},
    },
    "discourse": {"latest_posts": [DISCOURSE]},
    "webhook": {"post": DISCOURSE},
    "topic": {"id": 1, "post_stream": {"posts": [DISCOURSE]}},
    "explorer": {
        "columns": [*DISCOURSE, "archetype"],
        "rows": [[*DISCOURSE.values(), "regular"]],
    },
    "convokit": UTTERANCE | {"text": "Soup"},
}
TABLES = {
    "native": [[*NATIVE, "url"], [*NATIVE.values(), ""]],
    "titles": [["id", "title"], ["1", "Hello"]],
    "reddit": [["id", "subreddit", "title", "selftext"], ["a", "s", "Hello", "Soup"]],
    "discourse": [[*DISCOURSE, "archetype"], [*DISCOURSE.values(), "regular"]],
    "phpbb": [
        ["post_id", "topic_id", "poster_id", "post_subject", "post_text"],
        ["1", "1", "7", "Hello", "<t>Soup</t>"],
        ["2", "1", "8", "Re: Hello", "<t>Tea</t>"],
    ],
    "xenforo": [
        ["post_id", "thread_id", "title", "message", "message_state"],
        *([str(id_), "1", "Hello", "Soup", "visible"] for id_ in (1, 2, 3)),
    ],
}
# A sentence that stands as an id or a name is stored and shown as that.
NAMES = ("id", "thread_id", "parent_id", "author", "community")


def is_accounted_for(reading, sentence):
    fields = ("title", "body", *NAMES)
    kept = (getattr(message, field) or "" for message in reading.kept for field in fields)
    assert not any(sentence in cause for _, cause in reading.problems)
    return bool(reading.problems) or any(sentence in text for text in kept)


def plantings(value, sentence):
    """Every copy of a JSON value with the sentence put in one more place."""
    if isinstance(value, dict):
        for planted in sentence, [sentence], {"a": [{"b": sentence}]}, [{"text": sentence}]:
            for key in "notes", "text", "description", "replies", "data":
                yield {**value, key: planted}
        yield {**value, sentence: 1}
        for key, inner in value.items():
            yield from ({**value, key: each} for each in plantings(inner, sentence))
    elif isinstance(value, list):
        yield from ([*value, each] for each in (sentence, [sentence], {"notes": sentence}))
        for at, inner in enumerate(value):
            yield from (
                [*value[:at], each, *value[at + 1 :]] for each in plantings(inner, sentence)
            )
    else:
        yield sentence


@pytest.mark.parametrize("name", DOCUMENTS)
def test_in_json(tmp_path, name):
    assert read(tmp_path / "a.json", json.dumps(DOCUMENTS[name])).messages
    lost = [
        planted
        for planted in plantings(DOCUMENTS[name], CRISIS)
        if not is_accounted_for(read(tmp_path / "a.json", json.dumps(planted)), CRISIS)
    ]
    assert lost == []


@pytest.mark.parametrize("sentence", SENTENCES)
def test_on_a_later_line_under_any_key(tmp_path, sentence):
    text = json_lines(NATIVE, NATIVE | {"id": "2", "mood": {"today": sentence}})
    reading = read(tmp_path / "a.jsonl", text)
    [(line, cause)] = reading.problems
    assert (line, cause.split()[0]) == (2, "mood")
    assert [message.body for message in reading.kept] == ["Soup", "Soup"]
    assert "mood" in reading.layout.unused
    assert read(tmp_path / "a.jsonl", ignored=("Mood",)).problems == []


@pytest.mark.parametrize("suffix", ["jsonl", "csv"])
@pytest.mark.parametrize(
    ("column", "word", "reported"),
    [
        ("mood", "suicidal", True),
        ("extra", "Goodbye.", True),
        ("extra", "Hilfe!", True),
        ("member_notes", "hopeless", True),
        ("msg", "pills", True),
        ("msg", "Soup", False),  # a copy of the body
        ("mood", "calm", False),
        ("is_comment", "True", False),
        ("class", "suicide", False),
    ],
)
def test_one_word_in_an_unknown_column(tmp_path, suffix, column, word, reported):
    record, path = NATIVE | {column: word}, tmp_path / f"a.{suffix}"
    text = json_lines(record) if suffix == "jsonl" else None
    reading = read(path if text else save(path, [[*record], [*record.values()]]), text)
    assert [cause.split()[0] for _, cause in reading.problems] == [column] * reported
    assert read(path, ignored=(column,)).fields("body") == [("Soup",)]


def test_one_word_deep_in_an_unknown_key(tmp_path):
    reading = read(tmp_path / "a.jsonl", json_lines(NATIVE | {"mood": {"today": ["suicidal"]}}))
    assert reading.problems[0][1].startswith("mood ")


def test_under_a_key_that_is_used_twice(tmp_path):
    reading = read(tmp_path / "a.jsonl", f'{{"id": 1, "body": "{CRISIS}", "body": "Soup"}}')
    assert "a repeated key" in reading.problems[0][1]


def tables_with(rows, sentence):
    for name in "notes", "", "text":
        yield [[*rows[0], name], *([*row, ""] for row in rows[1:-1]), [*rows[-1], sentence]]
    yield [*rows[:-1], [*rows[-1], sentence]]
    yield [[sentence], *rows]
    yield [*rows, [sentence]]
    yield [*rows, ["Total", *[""] * (len(rows[0]) - 2), sentence]]
    for at in range(len(rows[0])):
        planted = copy.deepcopy(rows)
        planted[-1][at] = sentence
        yield planted


def save(path, rows):
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(path)
    else:
        out = io.StringIO()
        csv.writer(out, delimiter="," if path.suffix == ".csv" else "\t").writerows(rows)
        path.write_text(out.getvalue())
    return path


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx"])
@pytest.mark.parametrize("name", TABLES)
def test_in_a_table(tmp_path, name, suffix):
    path = tmp_path / f"a.{suffix}"
    assert read(save(path, TABLES[name])).messages
    planted = tables_with(TABLES[name], CRISIS)
    assert [rows for rows in planted if not is_accounted_for(read(save(path, rows)), CRISIS)] == []


def test_on_a_sheet_with_no_header(tmp_path):
    book = openpyxl.load_workbook(save(tmp_path / "a.xlsx", TABLES["native"]))
    book.create_sheet("More").append(["2", CRISIS])
    book.save(tmp_path / "a.xlsx")
    assert "sheet More" in read(tmp_path / "a.xlsx").problems[0][1]


@pytest.mark.parametrize("xml", [lithium(2, 1, "Hello", "Soup"), writer("s", "Soup")], ids=len)
@pytest.mark.parametrize("form", ["{}", "<note>{}</note>", "<!-- {} -->", '<a b="{}"/>'])
def test_in_xml(tmp_path, xml, form):
    texts = (
        xml[: at + 1] + form.format(escape(CRISIS)) + xml[at + 1 :]
        for at in range(len(xml))
        if xml[at] == ">"
    )
    path = tmp_path / "a.xml"
    assert [text for text in texts if not is_accounted_for(read(path, text), CRISIS)] == []


AROUND = [
    *("{}", "<{}>", "<{}", "</{}>", "<b {}>", "<!{}>", "<?{}?>", "<![CDATA[{}]]>", "<!-- {} -->"),
    *("<!-- {}", '<img src="/a.png" alt="{}">', "<abbr title='{}'>a</abbr>", '<a href="{}">a</a>'),
    *('<a href="x>{}</a>', "<script>{}</script>", "<style>{}", "<template><p>{}</p></template>"),
    *("<svg><text>{}</text></svg>", '<div class="meta">{}</div>', '<p class="signature">{}</p>'),
    *("<title>{}</title>", "<textarea>{}", '<input value="{}">', "<noscript>{}</noscript>"),
    *('<img class="avatar" title="{}">', "<iframe>{}</iframe>", "<select><option>{}</select>"),
    *("![{}](upload://a.png)", '[a](https://example.org "{}")', "[{}](https://example.org)"),
    *("[a](<{}>)", "[a]: {}", "[//]: # ({})", "`{}`", "\n```{}\n```", "\n```\n{}\n```", ">!{}!<"),
    *(
        "\n-- \n{}",
        "[{}]",
        '[quote="{}"]a[/quote]',
        "[quote {}]a[/quote]",
        "[spoiler={}]a[/spoiler]",
    ),
    *('[details="{}"]a[/details]', "[attach]{}[/attach]", "[url={}]a[/url]", "[img]{}[/img]"),
    *(
        '[img alt="{}"]a[/img]',
        "[code]{}[/code]",
        "[b {}]a[/b]",
        "[b]a[/b {}]",
        "[* {}]",
        "[hr {}]",
    ),
]
CONVERSIONS = [*((markup, False) for markup in Markup), (Markup.MARKDOWN, True)]
NOISE = st.lists(
    st.sampled_from(
        [
            *"<>[]()*`&!\n\\\"'=/ ",
            *("<p>", "</p>", "<a href=", "<img alt=", "<!--", "-->", "<script>", "<svg>", "```"),
            *("[quote]", "[/quote]", "[url=", "[/url]", "[attach]", "[/attach]", "![", "](", "<b"),
        ]
    ),
    max_size=8,
).map("".join)


def survives(sentence, text, markup, raw_html):
    try:
        converted = to_text(text, markup, raw_html=raw_html)
    except BadRow:
        return True
    return sentence.casefold() in " ".join(converted.casefold().split())


@pytest.mark.parametrize(("markup", "raw_html"), CONVERSIONS)
def test_in_any_markup(markup, raw_html):
    texts = ((each, f"Soup {form.format(each)} tea") for each in SENTENCES[:3] for form in AROUND)
    assert [text for each, text in texts if not survives(each, text, markup, raw_html)] == []


@settings(max_examples=400)
@given(NOISE, NOISE, st.sampled_from(CONVERSIONS))
def test_amid_any_broken_markup(before, after, conversion):
    assert survives(CRISIS, f"{before} {CRISIS} {after}", *conversion)


@pytest.mark.parametrize(
    ("record", "is_reported"),
    [
        ({"body": "", "embeds": [{"description": "I cannot go on like this."}]}, True),
        ({"body": "https://example.org", "embeds": [{"title": "How I learned to rest"}]}, False),
        ({"body": "Hello", "concerns": "I cannot go on like this."}, True),
        ({"body": "Hello", "reasons": "Has a plan or the means.", "model_version": "1"}, False),
    ],
)
def test_a_key_is_passed_over_only_where_it_is_no_members(tmp_path, record, is_reported):
    reading = read(tmp_path / "chat.jsonl", json.dumps({"id": "1", **record}))
    assert bool(reading.problems) == is_reported
