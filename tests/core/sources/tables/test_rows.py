import zipfile
from dataclasses import replace

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.message import Message
from core.sources.options import Markup
from tests.support.reading import read, utc

HEADER = "id,thread_id,parent_id,author,created_at,body"
ROWS = ['1,1,,Zoë,2026-03-03 10:00,"Can\'t sleep, again"', "2,1,1,Sam,2026-03-14 08:30,That's hard"]
CLEAN = "\n".join([HEADER, *ROWS, ""])
FIRST = Message("1", thread_id="1", author="Zoë", created_at=utc(2026, 3, 3, 10))
EXPECTED = [
    replace(FIRST, body="Can't sleep, again"),
    Message(
        "2", "", "1", "1", author="Sam", created_at=utc(2026, 3, 14, 8, 30), body="That's hard"
    ),
]


def separated(mark):
    return CLEAN.replace(",", mark).replace(f"sleep{mark}", "sleep,")


@pytest.mark.parametrize(
    "text",
    [
        *(separated(mark) for mark in (";", "\t", "|", ", ")),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", ",\n", "\n\n", "\n,,,,,\n  \n")),
        *(top + CLEAN for top in ("\ufeff", "Comments\n\n", "sep=,\n", "Title,Export\nDate,x\n")),
        CLEAN.replace(HEADER, "Post ID,Topic.Id,Reply To,User Name,DATE,Text "),
        CLEAN.replace("2026-03-03", "03/03/2026").replace("2026-03-14", "14/03/2026"),
        CLEAN.replace("1,1,,", "1.0,1.0,NA,").replace("2,1,1,", "2.0,1.0,1.0,"),
        CLEAN.replace("Zoë", " Zoe\u0308 "),
        "\n".join([f",{HEADER}", *(f"{at},{row}" for at, row in enumerate(ROWS))]),
        "\n".join([HEADER, ROWS[0], HEADER, ROWS[1]]),
        CLEAN.replace("created_at", "date,time").replace(" 10:", ",10:").replace(" 08:", ",08:"),
        f"{CLEAN}Total,2,1,,,\n",
        f"```csv\n{CLEAN}```\n",
    ],
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(tmp_path, text):
    assert read(tmp_path / "a.csv", text).messages == EXPECTED


def test_dates_that_could_be_either_way_stop_the_file(tmp_path):
    reading = read(tmp_path / "a.csv", "id,date,body\n1,03/04/2026,a\n2,05/04/2026,b\n")
    assert reading.kept == []
    assert "--date-order" in reading.problems[0][1]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("2,Sam,private, with a comma", "has 4 cell"),
        ("private words", "has 1 cell"),
        ('2,Sam,"private and never closed', "never closed"),
        ("1.23457E+17,Sam,private", "rounded by a spreadsheet"),
    ],
)
@pytest.mark.parametrize("last", ["c", '"c"'])
def test_a_bad_row_is_named_by_its_line(tmp_path, row, cause, last):
    reading = read(tmp_path / "a.csv", f'id,author,body\n1,Kit,"a\na"\n{row}\n3,Jo,{last}\n')
    [(line, reported)] = reading.problems
    assert line == 4
    assert cause in reported
    assert "private" not in reported
    assert [(each.id, each.body) for each in reading.kept] == [("1", "a\na"), ("3", "c")]


def test_unquoted_cells_may_hold_quotation_marks(tmp_path):
    text = 'id\tbody\n1\t"Fine" is what I say\n'
    assert read(tmp_path / "a.tsv", text).fields("body") == [('"Fine" is what I say',)]


def test_a_single_column_keeps_its_commas(tmp_path):
    text = 'text\nlow, but here\n"quoted, too"\n'
    assert read(tmp_path / "a.csv", text).fields("body") == [("low, but here",), ("quoted, too",)]


def test_unknown_columns_are_mapped_by_name_or_number(tmp_path):
    path = tmp_path / "a.csv"
    assert "--map body=" in read(path, "Wer;Beitrag\nKit;Hallo\n").problems[0][1]
    expected = [Message(author="Kit", body="Hallo")]
    assert read(path, columns={"body": "beitrag", "author": "1"}).messages == expected
    by_number = {"body": "2", "author": "1"}
    assert read(path, "Kit;Hallo\n", columns=by_number, header=False).messages == expected
    assert "no column 'Who'" in read(path, "text\na\n", columns={"author": "Who"}).problems[0][1]


def test_a_value_is_not_taken_for_a_header(tmp_path):
    reading = read(tmp_path / "a.csv", "type,story\npost,a\ncomment,b\n")
    assert reading.kept == []
    assert "--map body=" in reading.problems[0][1]


def test_titles_are_not_imported_without_the_story_beside_them(tmp_path):
    text = "id,title,story\n1,Hello,one two three four five six seven eight\n"
    assert "--map body=story," in read(tmp_path / "a.csv", text).problems[0][1]
    assert read(tmp_path / "a.csv", columns={"body": ""}).messages == [Message("1", title="Hello")]


def test_columns_of_one_name_must_be_told_apart(tmp_path):
    reading = read(tmp_path / "a.csv", "post_id,username,message,username\n1,Kit,a,Jo\n")
    assert "--map author=2" in reading.problems[0][1]
    assert read(tmp_path / "a.csv", columns={"author": "2"}).fields("author") == [("Kit",)]


def test_labels_are_taken_only_when_asked_for(tmp_path):
    reading = read(tmp_path / "a.csv", "text,label\na, Crisis\nb,\nc,1\n")
    assert reading.fields("label") == [(None,)] * 3
    assert "--labels" in reading.layout.notes[0]
    reading = read(tmp_path / "a.csv", labels=True)
    assert [message.label for message in reading.kept] == ["crisis", None]
    assert reading.problems == [(4, "label is not one of green, amber, red, crisis")]


def test_post_id_is_the_thread_beside_a_comment_id(tmp_path):
    reading = read(tmp_path / "a.csv", "comment_id,post_id,comment\n5,9,a\n")
    assert reading.fields("id", "thread_id") == [("5", "9")]


def test_markup_is_told_from_the_column_or_named(tmp_path):
    assert read(tmp_path / "a.csv", "content\n<p>a &amp; b</p>\n").fields("body") == [("a & b",)]
    assert read(tmp_path / "a.csv", "body\n<p>a</p>\n").fields("body") == [("<p>a</p>",)]
    assert read(tmp_path / "a.csv", markup=Markup.HTML).fields("body") == [("a",)]


def test_phpbb(tmp_path):
    text = """\
post_id,topic_id,poster_id,post_username,post_time,post_subject,post_text,post_visibility
2,1,1,,1700000100,Re: Low &amp; tired,<r><QUOTE><s>[quote]</s>x<e>[/quote]</e></QUOTE>y</r>,1
1,1,7,,1700000000,Low &amp; tired,<t>x</t>,1
3,1,1,Visitor,1700000200,Re: Low &amp; tired,<t>z</t>,2
"""
    assert read(tmp_path / "a.csv", text).fields("author", "opens", "title", "body", "deleted") == [
        (None, False, "", "> x\n\ny", False),
        ("7", None, "Low & tired", "x", False),
        ("Visitor", False, "", "", True),
    ]


def test_xenforo_gives_the_threads_title_to_its_first_post_alone(tmp_path):
    text = """\
post_id,thread_id,username,post_date,title,message,message_state,position,last_edit_date
8,3,Kit,1700000000,Low,[B]so[/B] low,visible,0,0
9,3,Jo,1700000100,Low,"[QUOTE=""Kit, post: 8""]so low[/QUOTE]here",visible,1,0
20,4,Jo,1700000200,Other,later in its thread,visible,6,0
"""
    assert read(tmp_path / "a.csv", text).fields("opens", "title", "body", "edited_at") == [
        (None, "Low", "so low", None),
        (False, "", "> so low\n\nhere", None),
        (False, "", "later in its thread", None),
    ]


def test_xenforos_deleted_threads_bring_no_words_and_its_waiting_posts_are_held(tmp_path):
    text = """\
post_id,thread_id,message,message_state,discussion_state
1,1,a,visible,deleted
2,2,b,moderated,visible
"""
    reading = read(tmp_path / "a.csv", text)
    assert reading.fields("body", "deleted", "held") == [("", True, False), ("b", False, True)]
    assert reading.skipped == ["the words of a post in a deleted thread"]


def test_any_table_can_mark_its_private_messages(tmp_path):
    reading = read(tmp_path / "a.csv", "id,body,is_pm\n1,a,0\n2,b,1\n")
    assert (reading.fields("id"), reading.skipped) == ([("1",)], ["a private message"])
    assert len(read(tmp_path / "a.csv", private=True).messages) == 2


@pytest.mark.parametrize("top", ["", "Export\n\n"])
def test_a_database_dump_with_tabs_has_no_quoting(tmp_path, top):
    text = 'id\tauthor\tbody\n1\tKit\t"Onwards\n2\tJo\tso\\nlow \\\\o/\n3\tSam\tnow 6"\n'
    assert read(tmp_path / "a.tsv", top + text).fields("author", "body") == [
        ("Kit", '"Onwards'),
        ("Jo", "so\nlow \\o/"),
        ("Sam", 'now 6"'),
    ]
    quoted = 'id\tauthor\tbody\n1\tKit\t"one\ntwo ""C:\\new"""\n'
    assert read(tmp_path / "a.tsv", quoted).fields("body") == [('one\ntwo "C:\\new"',)]


def test_rows_that_stray_marks_have_joined_go_to_no_one(tmp_path):
    text = 'id,author,body\n1,Kit,"Onwards\n2,Jo,so low\n3,Sam,now 6"\n4,Al,"a, b, c\nd, e, f"\n'
    reading = read(tmp_path / "a.csv", text)
    assert reading.problems == [(2, "has a quotation mark that joins it to the rows down to 4")]
    assert [message.id for message in reading.kept] == ["4"]


@pytest.mark.parametrize(
    ("cell", "body"),
    [
        (r'"said \"no\", twice"', 'said "no", twice'),
        (r'"now 6\", at last"', 'now 6", at last'),
        ('"one\nsaid \\"no\\""', 'one\nsaid "no"'),
        ('"said "no" twice"', 'said "no" twice'),
        ('"a shrug \\"', "a shrug \\"),
    ],
)
def test_quotation_marks_however_they_were_escaped(tmp_path, cell, body):
    text = f'"id","body","author"\n"1",{cell},"Kit"\n"2","b","Jo"\n'
    assert read(tmp_path / "a.csv", text).fields("body", "author") == [(body, "Kit"), ("b", "Jo")]


def test_what_r_writes(tmp_path):
    text = '"","id","parent_id","title","body"\n"1",2e+05,NA,"T",NA\n"2",1.2e+07,2e+05,NA,"NA"\n'
    assert read(tmp_path / "a.csv", text).fields("id", "parent_id", "title", "body") == [
        ("200000", None, "T", ""),
        ("12000000", "200000", "", "NA"),
    ]


def test_ids_that_a_spreadsheet_has_zeroed_are_named_and_overwrite_nothing(tmp_path):
    text = "id,body\n1311111111111110000,a\n1311111111111110000,b\n"
    reading = read(tmp_path / "a.csv", text)
    assert "damaged by a spreadsheet" in reading.problems[0][1]
    assert [(each.id, each.body) for each in reading.kept] == [
        ("1311111111111110000", "a"),
        (None, "b"),
    ]
    assert read(tmp_path / "a.csv", text + "1311111111111110007,c\n").problems == []


@pytest.mark.parametrize(
    "names", ["Date posted,Time", "Post date,Post time", "Created,Time posted", "Date,Created time"]
)
@pytest.mark.parametrize(
    "cells", ["2026-03-14,13:48", "14.03.2026,1:48 PM", "2026-03-14 00:00:00,13:48:00"]
)
def test_a_day_and_a_time_of_day_are_joined(tmp_path, names, cells):
    reading = read(tmp_path / "a.csv", f"Post ID,{names},Message\n1,{cells},a\n")
    assert reading.fields("created_at") == [(utc(2026, 3, 14, 13, 48),)]
    assert reading.layout.format == "CSV"


def test_a_picture_with_no_words_is_a_message(tmp_path):
    text = "Author,Content,Attachments\nKit,,https://example.org/a.png\nJo,,b.png\nAl,hi,c.png\n"
    bodies = [("https://example.org/a.png",), ("[image]",), ("hi",)]
    assert read(tmp_path / "a.csv", text).fields("body") == bodies


@pytest.mark.parametrize(
    "body",
    [
        "<BLOCKQUOTE><P>theirs</P></BLOCKQUOTE><P>mine</P>",
        "[quote=Kit]theirs[/quote]\nmine",
        "<blockquote>theirs</blockquote>mine",
    ],
)
def test_a_quotation_is_marked_even_in_a_body_of_unnamed_markup(tmp_path, body):
    assert read(tmp_path / "a.csv", f'body\n"{body}"\n').fields("body") == [("> theirs\n\nmine",)]
    assert read(tmp_path / "a.csv", markup=Markup.PLAIN).fields("body") == [(body,)]


def test_a_column_of_unread_sentences_is_named_once_and_costs_no_row(tmp_path):
    rows = "".join(f"{n},a,Low days,I rang them on Monday\n" for n in range(3))
    reading = read(tmp_path / "a.csv", f"id,body,Section,Staff notes\n{rows}")
    [(line, cause)] = reading.problems
    assert (line, len(reading.kept)) == (2, 3)
    assert "--ignore 'Staff notes'" in cause
    assert len(read(tmp_path / "a.csv", ignored=("staff_notes",)).messages) == 3


@pytest.mark.parametrize(
    "label",
    [
        *("Suicidal thoughts", "serious replies only", "Anxiety and panic attacks", "My Story"),
        *("Maria van der Berg", "sleep, work, family, money, school", "Sat 14 March 2026 at 10 am"),
        *(
            "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko)",
            "checked by AB",
        ),
        "<p>So <b>very</b> tired of it all &amp; I can't sleep</p>",
        "So very tired of it all…",
    ],
)
def test_labels_and_copies_of_the_text_are_not_unread_words(tmp_path, label):
    text = f'body,extra\nSo very tired of it all & I can\'t sleep,"{label}"\n'
    assert read(tmp_path / "a.csv", text).problems == []


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_workbook_reads_like_the_csv(tmp_path):
    rows = [
        [None, *HEADER.split(",")],
        [None, 1, 1.0, None, "Zoë", utc(2026, 3, 3, 10).replace(tzinfo=None), "Can't sleep, again"],
        [None, "2", 1, 1, "Sam", "14/03/2026 08:30", "That's hard"],
    ]
    notes, march, april = [["Comment"], ["From Kit"]], [["Export"], [], *rows[:2]], rows[::2]
    reading = read(workbook(tmp_path / "a.xlsx", Notes=notes, March=march, April=april))
    assert reading.messages == EXPECTED
    assert reading.skipped == ["a sheet with no table of messages", "above the header"]


def test_words_that_a_spreadsheet_took_for_a_formula_are_kept(tmp_path):
    rows = [["id", "body"], [1, "a_x000D_\nb"], [2, "=-I feel low"], [3, "=1+1"], [4, "#NAME?"]]
    reading = read(workbook(tmp_path / "a.xlsx", Posts=rows))
    assert [message.body for message in reading.kept] == ["a\nb", "-I feel low", "=1+1"]
    assert [line for line, _ in reading.problems] == [5]


def test_what_is_no_sound_workbook_says_so(tmp_path):
    whole = workbook(tmp_path / "a.xlsx", Posts=[["body"], ["a"]]).read_bytes()
    assert "damaged or cut short" in read(tmp_path / "b.xlsx", whole[:-500]).problems[0][1]
    with zipfile.ZipFile(tmp_path / "c.zip", "w") as archive:
        archive.writestr("posts.csv", CLEAN)
    assert "Unpack it" in read(tmp_path / "c.zip").problems[0][1]


@given(st.text('ab1,;"\t\r\n\0 ', max_size=40))
def test_no_rubbish_in_a_row_costs_the_rows_above(tmp_path, rubbish):
    assert read(tmp_path / "a.csv", CLEAN + rubbish).kept[:2] == EXPECTED
