import csv
import subprocess
import sys

import pytest

from core.errors import InvalidInputError
from core.settings import Environment
from tests.support.commands import started


def modules_after(code):
    script = f"import sys\n{code}\nprint(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_import_score_and_export(models, tmp_path):
    def run(*arguments):
        with started(f"sqlite:///{tmp_path}/new/store.db", *arguments, cwd=tmp_path) as process:
            return process.stdout.read(), process.wait()

    (tmp_path / "core.py").write_text("raise SystemExit('a stray file was imported')")
    (tmp_path / "in.csv").write_text("id,community,body\n1,low,I feel low.\n2,other,Hello there.\n")
    assert run("import", "in.csv")[1] == 0
    assert run("score")[0].startswith("Scored 2 messages")
    assert run("export", "messages", "-o", "out.csv", "--community", "low") == (
        "Exported 1 row.\n",
        0,
    )
    [row] = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert row["model_version"] == models.version
    assert run("export", "messages", "-o", "out.csv", "--label", "blue") == (
        "Error: There is no label 'blue'. Use crisis, red, unread, amber, green, pending.\n",
        1,
    )


def test_help_loads_nothing_heavy():
    assert not modules_after("import core.cli.app") & {"sqlalchemy", "numpy", "pydantic", "httpx"}


def test_listing_versions_loads_no_training_code():
    loaded = modules_after("import core.scoring.learning.versions")
    assert not loaded & {"scipy", "sklearn", "torch", "onnxruntime"}


def test_scoring_loads_no_torch(models, sqlite_store):
    loaded = modules_after(
        "from core.scoring import models as loading, scorer; from core.store import Store\n"
        f"store = Store.open({sqlite_store.url!r})\n"
        "models = loading.shipped_models(store.environment); "
        f"from classifiers.records import Text; models.read(Text('', 'Hello there.'))\n"
        "scorer.score_pending(store, models)"
    )
    assert "onnxruntime" in loaded
    assert not loaded & {"torch", "transformers"}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("LIGHTKEEPER_PUBLIC_URL", "triage.example.org"),
        ("LIGHTKEEPER_PUBLIC_URL", "https://example.org/triage"),
        ("LIGHTKEEPER_HEARTBEAT_URL", "s3cret"),
        ("LIGHTKEEPER_SCORING_THREADS", "none"),
    ],
)
def test_a_bad_variable_is_named_and_not_quoted(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(InvalidInputError, match=name) as caught:
        Environment()
    assert "s3cret" not in str(caught.value)
