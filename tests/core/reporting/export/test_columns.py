"""What Arrow does to whole columns, against the same done to one cell at a time."""

import csv
import io
import random
import re
import sys
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa
from hypothesis import example, given
from hypothesis import strategies as st
from pyarrow import compute as pc

from core.accounts import masking, pseudonyms
from core.accounts.masking import MAY_HOLD_DETAILS, mask
from core.reporting.export.columns import ColumnKind
from core.reporting.export.request import ExportRequest
from core.reporting.export.writing import as_csv, masked
from core.reporting.files import inert

IDENTIFIED = ExportRequest(identified=True)
DETAILS = """https://a.b/c|WWW.a|a@b.c|a.İo/x|/u/wren|uſer/wren|@wren|wren#4821|(555) 010-0199
٥٥٥٠١٠٠|221B, Old Baker ſtreet|4 5th Hıll|4 elm road|NW1 6XE|K1A 0B1|p.o. box 12
My real name ıs Jo March|my name’s Jo|Wren|ann lee""".replace("\n", "|").split("|")


def written(kind, values, arrow_type):
    """The CSV of rows in which every column of that kind holds the values."""
    blank = pa.nulls(len(values), pa.float64())
    own = pa.array(values, arrow_type)
    chunk = [own if each.kind is kind else blank for each in IDENTIFIED.columns]
    return list(as_csv(IDENTIFIED, [chunk]))[1].decode()


def expected(kind, cells):
    text = io.StringIO()
    csv.writer(text).writerows(
        [cell if each.kind is kind else None for each in IDENTIFIED.columns] for cell in cells
    )
    return text.getvalue()


@given(st.lists(st.none() | st.text('=+-@＝ \t\r\n\x1c\u3000\ufeff",.1aé'), min_size=1, max_size=8))
def test_text_is_quoted_as_by_the_csv_module_and_made_inert(texts):
    assert written(ColumnKind.WORDS, texts, pa.string()) == expected(
        ColumnKind.WORDS, map(inert, texts)
    )


@given(st.lists(st.none() | st.floats(-1e7, 1e7), min_size=1, max_size=8))
@example([0.0, -0.00001, 0.0001, 0.03125, -0.09375, 1.0])
def test_numbers_have_four_decimals_and_no_negative_zero(numbers):
    cells = [None if each is None else f"{np.round(each, 4):z.4f}" for each in numbers]
    assert written(ColumnKind.NUMBER, numbers, pa.float64()) == expected(ColumnKind.NUMBER, cells)


@given(st.datetimes(timezones=st.just(UTC)))
@example(datetime(1969, 12, 31, 23, 59, tzinfo=UTC))
def test_times_are_iso(time):
    cell = time.isoformat().replace("+00:00", "Z")
    assert written(ColumnKind.TIME, [time], pa.timestamp("us")) == expected(ColumnKind.TIME, [cell])


def test_a_column_is_masked_as_each_of_its_texts_would_be():
    chance, names = random.Random(0), {0: ["wren", "Ann Lee"], 1: [], 2: ["_", "..."]}
    streets = [f"12 Elm {street}" for street in masking._ALL_STREETS.split("|")]
    signs = "aAuw1٣ \n.,/@#:-()’"

    def blurred(detail):
        """With a few characters changed, so that many lie just inside or outside a pattern."""
        return "".join(chance.choice(signs) if chance.random() < 0.06 else c for c in detail)

    texts = [
        chance.choice(signs).join(map(blurred, chance.sample(DETAILS + streets, size)))
        for size in (1, 1, 1, 3) * 3000
    ]
    texts += [*DETAILS, *streets, "", None]
    threads = [chance.choice(list(names)) for _ in texts]
    singly = [text and mask(text, names[id_]) for text, id_ in zip(texts, threads, strict=True)]
    assert masked(pa.array(texts), threads, names).to_pylist() == singly
    assert all(mask(detail, names[0]) != detail for detail in DETAILS + streets)


def test_arrow_knows_every_digit_that_python_does():
    digits = re.findall(r"\d", "".join(map(chr, range(sys.maxunicode + 1))))
    numbers = pa.array([digit * 7 for digit in digits])
    assert pc.match_substring_regex(numbers, MAY_HOLD_DETAILS).false_count == 0


def test_pseudonyms_stay_those_of_earlier_exports():
    ours = pseudonyms.Pseudonyms(b"a" * 32)
    assert [
        ours.person("forum", "wrén"),
        ours.message("forum", "", "81"),
        ours.thread("forum", "81"),
        *ours.each(pseudonyms.CASE, ["7"]),
        *ours.each(pseudonyms.STAFF, ["mo"]),
    ] == [
        "member-2ff9b5303d81",
        "m-55bd9e0c686e2d02",
        "t-dbd4427e4b5c49f2",
        "c-e98826dcec00b4f7",
        "staff-df6fd3ab",
    ]
