"""Python, the command, a request and the store's scorer agree, column for column."""

import csv
import json
import random

import pandas as pd
import pytest

import lightkeeper
from core.accounts.access import COMMAND_LINE
from core.cases.languages import change_languages
from core.library.files import score_file
from core.library.requests import RequestScorer
from core.library.scores import SCORE_COLUMNS
from core.scoring import judging
from core.scoring.scorer import score_pending
from core.sources.importing import import_files
from core.sources.options import ReadOptions
from tests.support.exports import exported

CRISIS = "I have decided to kill myself tonight."
THREAD = [
    ("ash", None, f"Nothing has helped since the winter. {CRISIS}"),
    ("birch", 0, f"> {CRISIS}\n\nI am so glad that you told us. Are you somewhere safe?"),
    ("cedar", None, "i think"),
    ("cedar", None, "i am going to"),
    ("cedar", None, "end it"),
    ("dale", 1, "Heute war ein ganz ruhiger Tag, ich war lange im Garten."),
    ("elm", 0, "Je veux mourir ce soir, je n'en peux plus. Adieu à tous."),
    ("fir", 0, "[deleted]"),
    (None, 7, "Nobody cares, stop whining."),
    (None, None, "https://example.org/picture.png"),
    ("ash", 1, "Thank you. My sister is here now."),
    ("gum", 3, ""),
    ("ivy", 0, "Samaritans are on 116 123, or write to me at ivy@example.org."),
    ("hazel", 1, "> I am so glad that you told us.\n\nSo am I."),
]
NAMES = [column.name for column in SCORE_COLUMNS]


def messages(name="t", thread=THREAD):
    return [
        {
            "id": f"{name}{at}",
            "thread_id": f"{name}0",
            "parent_id": None if parent is None else f"{name}{parent}",
            "author": author,
            "created_at": f"2026-03-01T10:{at:02}:00Z",
            "title": "" if at else "A long winter",
            "body": body,
        }
        for at, (author, parent, body) in enumerate(thread)
    ]


def written(scores):
    """As the export writes them."""
    cells = (scores[name] for name in NAMES)
    return ["" if pd.isna(c) else f"{c:z.4f}" if isinstance(c, float) else c for c in cells]


def in_store(store, models, rows, folder):
    (file := folder / "forum.jsonl").write_text("\n".join(map(json.dumps, rows)))
    import_files(store, COMMAND_LINE, [file])
    score_pending(store, models)
    by_id = {row["id"]: written(row) for row in exported(store)}
    return [by_id[row["id"]] for row in rows]


def in_python(rows, **options):
    scored = lightkeeper.score(pd.DataFrame(rows), **options)
    return [written(row) for row in scored.to_dict("records")]


@pytest.mark.parametrize("languages", [(), ("de",)])
def test_every_interface_gives_the_scorers_numbers(sqlite_store, quick_models, tmp_path, languages):
    rows = messages()
    change_languages(sqlite_store, COMMAND_LINE, languages)
    expected = in_store(sqlite_store, quick_models, rows, tmp_path)
    by_name = [dict(zip(NAMES, row, strict=True)) for row in expected]
    # Or the comparison would not show that quotations, runs and languages are read alike.
    assert by_name[1]["triage"] == "green" and by_name[1]["reply"]
    assert in_python([{"body": THREAD[1][2]}])[0][0] in ("red", "crisis")
    assert by_name[4]["p_crisis"] != in_python([{"body": "end it"}])[0][NAMES.index("p_crisis")]
    assert (by_name[5]["language"], by_name[5]["triage"] == "unread") == ("de", not languages)

    assert in_python(rows, languages=languages) == expected

    file, output = tmp_path / "forum.csv", tmp_path / "scored.parquet"
    with file.open("w", newline="") as stream:
        csv.writer(stream).writerows([rows[0], *(row.values() for row in rows)])
    score_file(file, output, ReadOptions(), sqlite_store.environment, languages=languages)
    assert [written(row) for row in pd.read_parquet(output).to_dict("records")] == expected

    def answer(request):
        return scorer.answer(json.dumps(request).encode())

    scorer = RequestScorer(sqlite_store)
    assert list(map(written, answer({"messages": rows})["scores"])) == expected
    one_by_one = [answer(row | {"earlier": rows[:at]}) for at, row in enumerate(rows)]
    assert list(map(written, one_by_one)) == expected


@pytest.mark.parametrize("seed", range(4))
def test_shuffled_and_broken_threads_are_arranged_as_in_the_store(
    sqlite_store, quick_models, tmp_path, monkeypatch, seed
):
    monkeypatch.setattr(judging, "QUOTATION_REACH", 6)
    draw = random.Random(seed)
    rows = [row for name in "abc" for row in messages(name) if draw.random() < 0.85]
    missing = [[], ["thread_id"], ["parent_id"], ["created_at"]][seed]
    rows = [{key: row[key] for key in row if key not in missing} for row in rows]
    draw.shuffle(rows)
    assert in_python(rows) == in_store(sqlite_store, quick_models, rows, tmp_path)
