"""`lightkeeper score FILE`: every row in its order, and every cell as it was."""

import csv
import gzip
import io
import json
import signal
import tracemalloc
from datetime import date, datetime

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from openpyxl.utils.escape import unescape
from pyarrow import parquet
from typer.testing import CliRunner

from core.cli.app import app
from core.errors import InvalidInputError
from core.library import files
from core.library.scores import SCORE_COLUMNS
from core.message import Message
from core.settings import Environment
from core.sources.files import read_file
from core.sources.options import ReadOptions

CRISIS, CALM = "I am going to kill myself tonight.", "We planted tomatoes today."
STUDY = [
    ["id", "date", "text", "", "=note", "=note"],
    ["007", "week 3", CRISIS, "1.50", "-3", "NA"],
    ["007", "01/02/2024", f'  {CALM}\r\n"Café", at last 🌱', "1e5", "TRUE", "_x000D_\x07"],
    ["", "", "", "", "", ""],
    ["12345678901234567890", "NULL", "", " a ", "+44 1", "@a"],
    ["8", "", "=1+1", "", "", ""],
]


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def rows_in(file):
    with file.open(encoding="utf-8", newline="") as stream:
        return list(csv.reader(stream))


def own(rows):
    return [list(row[: -len(SCORE_COLUMNS)]) for row in rows]


def added(rows, name):
    return [row[rows[0].index(name)] for row in rows[1:]]


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Scores a file with this content, and gives the command's result."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LIGHTKEEPER_DB", f"sqlite:///{tmp_path}/store.db")
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def run(content, *arguments, name="in.csv", output="out.csv"):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        result = CliRunner().invoke(app, ["score", name, "-o", output, *arguments])
        if not isinstance(result.exception, SystemExit | None):
            assert not (tmp_path / "out.csv").exists()
            raise result.exception
        assert not (tmp_path / "store.db").exists()
        result.rows = rows_in(tmp_path / output) if output == "out.csv" else None
        return result

    return run


@pytest.mark.parametrize(
    "content",
    [
        as_csv(STUDY),
        "\ufeff" + as_csv(STUDY, delimiter=";", quoting=csv.QUOTE_ALL),
        "Wave 2\n\n" + as_csv(STUDY) + "\n  \n",
        gzip.compress(as_csv(STUDY).encode()),
    ],
    ids=["plain", "semicolons", "titled", "packed"],
)
def test_csv_keeps_every_cell_and_runs_none(run, content):
    result = run(content)
    formulas = {"=note", "+44 1", "@a", "=1+1"}
    assert own(result.rows) == [[f"'{c}" if c in formulas else c for c in row] for row in STUDY]
    assert added(result.rows, "triage")[:4] == ["crisis", "green", "unread", "unread"]
    assert (result.exit_code, "Wrote 5 rows" in result.stdout) == (0, True)


def test_a_workbook_and_parquet_keep_every_cell_exactly(run, tmp_path):
    run(as_csv(STUDY), output="out.xlsx")
    cells = list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.iter_rows())
    assert [[unescape(cell.value or "") for cell in row] for row in own(cells)] == STUDY
    assert {cell.data_type for row in cells for cell in row} == {"s", "n"}
    run(None, output="out.parquet")
    table = pd.read_parquet(tmp_path / "out.parquet")
    assert own(table.to_numpy().tolist()) == STUDY[1:]
    assert table.p_crisis[0] == cells[1][table.columns.get_loc("p_crisis")].value > 0.5


def test_a_workbooks_own_values_come_back(run, tmp_path):
    book, day = openpyxl.Workbook(), datetime(2026, 3, 1, 9, 30)  # noqa: DTZ001
    rows = [["who", "seen", "text", "mean"], [7, day, CRISIS, "#DIV/0!"], [], [8, day, "#NAME?", 2]]
    for row in rows:
        book.active.append(row)
    book.active["A2"].number_format = "000"
    book.save(tmp_path / "in.xlsx")
    result = run(None, name="in.xlsx", output="out.xlsx")
    scored = list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.values)
    assert own(scored) == [rows[0], ["007", *rows[1][1:]], [None] * 4, rows[3]]
    assert added(scored, "unread_reason") == [None, "empty", "refused"]
    assert (result.exit_code, "Row 4: has an error" in result.stderr) == (1, True)


def test_parquet_comes_back_with_its_types(tmp_path):
    table = pa.table(
        {
            "id": [2**62, 1],
            "person": ["007", None],
            "day": [date(2024, 1, 2), None],
            "created_at": pa.array([10**18, None], pa.timestamp("ns", "Asia/Tokyo")),
            "change": [-1e-05, 2.0],
            "text": [CRISIS, None],
        }
    )
    parquet.write_table(table, file := tmp_path / "study.parquet")
    for name in ("scored.parquet", "scored.csv"):
        files.score_file(file, tmp_path / name, ReadOptions(), Environment())
    scored = parquet.read_table(tmp_path / "scored.parquet")
    assert scored.select(table.column_names).to_pylist() == table.to_pylist()
    assert scored["triage"].to_pylist() == ["crisis", "unread"]
    assert rows_in(tmp_path / "scored.csv")[1][4] == "-1e-05"
    assert [each.body for each in read_file(file) if isinstance(each, Message)] == [CRISIS, ""]
    file.write_bytes(file.read_bytes()[:-20])
    with pytest.raises(InvalidInputError, match="cut short"):
        files.score_file(file, tmp_path / "scored.csv", ReadOptions(), Environment())


def test_parquet_gets_no_name_twice(tmp_path):
    (file := tmp_path / "study.csv").write_text(f"x,x,x.1,text\n1,2,3,{CALM}\n")
    files.score_file(file, output := tmp_path / "scored.parquet", ReadOptions(), Environment())
    assert list(pd.read_parquet(output))[:3] == ["x", "x.2", "x.1"]


def test_json_records_share_their_keys_as_columns(run):
    records = [{"id": "007", "text": CRISIS, "tags": ["é"]}, {"text": None}, {"n": 1, "text": CALM}]
    result = run("\n".join(map(json.dumps, records)) + "\n{broken", name="in.jsonl")
    assert own(result.rows) == [
        ["id", "text", "tags", "n"],
        ["007", CRISIS, '["é"]', ""],
        ["", "", "", ""],
        ["", CALM, "", "1"],
        ["", "", "", ""],
    ]
    assert added(result.rows, "unread_reason") == ["", "empty", "", "refused"]


def test_empty_cells_of_one_column_and_of_r_are_never_green(run):
    result = run(f"answer\n{CALM}\n\n{CALM}\n\n", "--map", "body=answer")
    assert added(result.rows, "triage") == ["green", "unread", "green"]
    result = run(f'"","text"\n"1",NA\n"2","{CALM}"\n')
    assert (own(result.rows)[1], added(result.rows, "triage")) == (["1", "NA"], ["unread", "green"])


def test_a_row_that_cannot_be_read_is_kept_and_named(run):
    result = run(f"id,text\n1,Well, {CRISIS}\n2,{CRISIS}\nid,text\nTotal,\n")
    assert own(result.rows)[1] == ["1", "Well", f" {CRISIS}"]
    assert added(result.rows, "unread_reason") == ["refused", "", "skipped", "skipped"]
    assert (result.exit_code, "Line 2: has 3 cell(s)" in result.stderr) == (1, True)


def test_its_own_output_can_be_scored_again(run):
    first = run(as_csv(STUDY)).rows
    result = run(as_csv(first))
    assert own(result.rows) == first
    assert added(result.rows, "triage_lightkeeper")[:4] == added(first, "triage")[:4]


@pytest.mark.parametrize(
    ("content", "arguments", "output", "words"),
    [
        ("answer\nHello there.\n", (), "out.csv", "--map body=COLUMN"),
        ("text\n", (), "out.csv", "no rows"),
        ("text\nCafé\n".encode("cp1252"), (), "out.csv", "--encoding"),
        ('{"words": "Hello"}', (), "out.csv", "--map body=KEY"),
        ("text\nHi\n", (), "out.ods", "must end in"),
        ("text\nHi\n", (), "in.csv", "replace the file itself"),
        ("text\nHi\n", (), "nowhere/out.csv", "Cannot write"),
        ("text\nHi\n", ("--follow",), "out.csv", "for the store"),
        ("text\n" + "so " * 11_000, (), "out.xlsx", "a workbook holds 32,767"),
        (None, (), "out.csv", "no file"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_what_cannot_work_is_refused_before_any_scoring(
    run, monkeypatch, content, arguments, output, words
):
    monkeypatch.setattr(files, "shipped_models", None)
    with pytest.raises(InvalidInputError, match=words):
        run(content, *arguments, output=output)


def test_memory_does_not_grow_with_the_file(tmp_path):
    def peak(count):
        rows = [[n, n - 10 if n % 30 >= 10 else "", CALM, "x" * 4000] for n in range(count)]
        (file := tmp_path / "in.csv").write_text(as_csv([["id", "parent", "text", "x"], *rows]))
        tracemalloc.start()
        try:
            files.score_file(file, tmp_path / "out.csv", ReadOptions(), Environment())
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(3)
    assert peak(1200) < peak(400) + 400_000
