import gzip
import sqlite3
from contextlib import closing

import pytest
from typer.testing import CliRunner

from core.cli.app import app
from core.errors import ConflictError, InvalidInputError
from tests.support.forum import judge
from tests.support.reading import bodies, json_lines, stored, utc


@pytest.fixture
def run(sqlite_store, tmp_path, monkeypatch):
    monkeypatch.setenv("LIGHTKEEPER_DB", sqlite_store.url)
    monkeypatch.chdir(tmp_path)
    return lambda line, **options: CliRunner().invoke(app, line, catch_exceptions=False, **options)


def test_bad_rows_are_reported_and_set_the_exit_status(run, sqlite_store, tmp_path):
    text = json_lines({"id": 1, "body": "a"}) + '{"body": "private\n' + json_lines({"body": "c"})
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(text.encode()))
    result = run("import a.jsonl.gz")
    assert result.exit_code == 1
    assert result.stderr.startswith("a.jsonl.gz, line 2: is not valid JSON")
    assert "Imported 2 new messages." in result.stdout
    assert "private" not in result.output
    assert len(stored(sqlite_store)) == 2


def test_the_summary_says_that_old_messages_open_no_cases(run, sqlite_store, tmp_path):
    (tmp_path / "a.csv").write_text("id,created_at,body\n1,2017-01-01,a\n")
    result = run("import a.csv")
    assert result.exit_code == 0
    assert "open no cases. To queue them, import again with --queue" in result.stdout
    assert not stored(sqlite_store)["1"].may_open_case
    assert "open no cases" not in run("import a.csv --queue").stdout
    assert stored(sqlite_store)["1"].may_open_case


def test_the_options_reach_the_reader(run, sqlite_store, tmp_path):
    rows = ["1;low;03/04/2026 23:30;<p>é</p>;red", "2;low;04/04/2026 00:10;b;", "3;x;03/04/2026;c;"]
    (tmp_path / "a.csv").write_bytes("\n".join(rows).encode("cp1252"))
    fields = enumerate(["id", "community", "created_at", "body", "label"], 1)
    result = run(
        "import a.csv --no-header --encoding cp1252 --date-order day-first --markup html --labels "
        "--timezone Europe/London --community low --since 2026-04-03 --until 2026-04-03 "
        + " ".join(f"--map {field}={number}" for number, field in fields)
    )
    assert "Left out 2: outside the chosen" in result.stdout
    [row] = stored(sqlite_store).values()
    assert (row.body, row.created_at, row.triage_human) == ("é", utc(2026, 4, 3, 22, 30), "red")


@pytest.mark.parametrize(
    "options",
    ["", "a --map body", "a --map story=x", "a --encoding x", "a --timezone x", "--query x"],
)
def test_a_wrong_option_is_explained(run, options):
    with pytest.raises(InvalidInputError):
        run(f"import {options}")


def test_a_database_is_imported(run, sqlite_store, tmp_path):
    with closing(sqlite3.connect(tmp_path / "forum.db")) as forum:
        forum.execute("CREATE TABLE posts AS SELECT 1 AS id, 'a' AS body")
    assert run("import --database sqlite:///forum.db --query 'SELECT * FROM posts'").exit_code == 0
    assert bodies(sqlite_store) == {"1": "a"}


def test_erasing_says_first_what_will_go_and_stay(run, sqlite_store, tmp_path):
    (tmp_path / "a.csv").write_text("id,author,body\n1,heron,a\n2,otter,Where is heron?\n")
    run("import a.csv")
    said = run("erase --author heron --dry-run").stdout
    goes, stays = said.split("What will stay")
    assert "of 1 message" in goes and "Their name in 1 message by others" in stays
    with pytest.raises(ConflictError, match="Nothing was erased"):
        run("erase --author heron", input="no\n")
    assert bodies(sqlite_store)["1"] == "a"
    assert run("erase --author heron").stdout.startswith(said)  # a script, with nothing to say
    assert bodies(sqlite_store)["1"] is None


def test_erasing_someone_with_an_urgent_case_asks_first(run, sqlite_store, tmp_path):
    (tmp_path / "a.csv").write_text("id,author,body\n1,heron,a\n")
    run("import a.csv")
    judge(sqlite_store, {stored(sqlite_store)["1"].id: "crisis"})
    for answer in ("", "n\n"):
        with pytest.raises(ConflictError, match="Nothing was erased"):
            run("erase --author heron", input=answer)
    assert bodies(sqlite_store) == {"1": "a"}
    assert "Erased 1 message" in run("erase --author heron", input="y\n").stdout
    assert "Left out 1: erased" in run("import a.csv").stdout
    assert bodies(sqlite_store) == {"1": None}
