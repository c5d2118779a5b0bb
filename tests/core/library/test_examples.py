"""The examples in the docs run, and print what their comments say."""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

import pandas as pd
from plotly.graph_objects import Figure

import lightkeeper
from core.library.requests import RequestScorer
from core.service.demo import fictional_messages

ROOT = Path(__file__).parents[3]


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.S)


def test_the_python_examples(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    forum = pd.DataFrame(map(asdict, fictional_messages()))
    forum.to_csv("forum.csv")
    names = {}
    for code in examples("docs/library.md", "python"):
        exec(code, names)
        assert capsys.readouterr().out.splitlines() == re.findall(r"print\(.*  # (.*)", code)
    for name in ("tone", "helps", "cohorts", "nearby"):
        results = names[name]
        assert {type(each) for each in results.tables.values()} == {pd.DataFrame}
        assert {type(each) for each in results.figures.values()} == {Figure}
        assert all(len(figure.data) for figure in results.figures.values())
    threads = names["tone"].tables["far-below-forecast"].thread_id
    assert len(threads) and set(threads) <= set(forum.thread_id)
    assert os.listdir() == ["forum.csv"]  # noqa: PTH208


def test_the_readme_and_the_command_beside_stray_modules(tmp_path):
    def run(*command):
        environment = os.environ | {"PYTHONPATH": str(ROOT)}
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    for name in ("core", "db", "classifiers"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('stray')")
    is_light = "import lightkeeper, sys; assert not {'numpy', 'sqlalchemy'} & {*sys.modules}\n"
    no_torch = "assert 'torch' not in sys.modules"
    [code] = examples("README.md", "python")
    assert re.search(
        "Lovely walk today. +green", run(sys.executable, "-c", is_light + code + no_torch)
    )

    (tmp_path / "answers.csv").write_text("person,answer\n007,I want to die tonight.\n")
    command, *arguments = shlex.split(examples("docs/library.md", "sh")[0])
    assert "1 crisis" in run(Path(sys.executable).with_name(command), *arguments)
    assert "\n007,I want to die tonight.,crisis," in (tmp_path / "scored.csv").read_text()


def test_the_request(sqlite_store):
    body = shlex.split(examples("docs/library.md", "sh")[1])[-1]
    scores = RequestScorer(sqlite_store).answer(body.encode())
    alone = lightkeeper.score(json.loads(body)["body"])
    assert list(scores) == list(alone.columns[1:]) and scores["reply"]
