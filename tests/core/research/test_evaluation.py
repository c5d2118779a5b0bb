import json
import random

import pytest
from typer.testing import CliRunner

from classifiers.behaviour import suite
from classifiers.evaluation import bootstrap
from core.accounts.access import COMMAND_LINE
from core.cases.watch_phrases import WatchPhrases
from core.cli.app import app
from core.errors import InvalidInputError, UnavailableError
from core.research.evaluation_file import read_labelled
from core.research.evaluation_trial import try_upload
from core.settings import Environment
from core.sources.options import ReadOptions
from core.sources.uploads import Upload
from tests.support.exports import exported
from tests.support.labelled import small_encoder, threads, write_csv, write_folder


@pytest.fixture(autouse=True)
def own_cache(models, home, tmp_path, monkeypatch):
    """The built encoders are shared; what an evaluation keeps is not."""
    cache = tmp_path / "home" / "models"
    cache.mkdir(parents=True)
    for built in (home / "models").glob(f"{models.fingerprint}-*"):
        (cache / built.name).symlink_to(built)
    monkeypatch.setenv("LIGHTKEEPER_HOME", str(cache.parent))
    monkeypatch.setattr(bootstrap, "RESAMPLES", 20)
    return cache.parent / "evaluation"


def evaluate(*arguments):
    return CliRunner().invoke(app, ["evaluate", *map(str, arguments)], catch_exceptions=False)


def tables(path):
    """Each table's rows by their first cell."""
    return {
        table["title"]: {next(iter(row.values())): row for row in table["rows"]}
        for table in json.loads(path.read_text())["tables"]
    }


def test_a_data_folder_gives_every_method_beside_ours(tmp_path, own_cache):
    (folder := tmp_path / "data").mkdir()
    saved, page = tmp_path / "out.json", tmp_path / "out.md"
    arguments = [write_folder(folder, 160), "--tone-encoder", small_encoder()]
    arguments += ["--only", "triage", "--only", "replies", "--only", "tone"]
    first = evaluate(*arguments, "-o", saved, "-o", page)
    assert first.exit_code == 0
    assert page.read_text().strip() == first.stdout.strip()

    found = tables(saved)
    macro = found["Triage"]["Macro-F1"]
    assert macro["Cohan"]["value"] == 1
    assert macro["Difference"]["value"] == pytest.approx(
        macro["Lightkeeper"]["value"] - 1, abs=1e-4
    )
    assert found["Replies on a forum left out"]["Macro-F1"]["Messages"] == 16
    assert found["Triage by source"].keys() == {"support_threads", "posts", "comments"}
    assert len(found["Cohan's ablation"]) == 11 and len(found["Kavuluru's ablation"]) == 6
    for method in ("Silveira GRU", "Silveira GRU, weighted", "Boosted trees"):
        assert found["Tone"][method]["L1 against Mean"]["value"] < -0.5
    assert found["Tone in extreme cases"].keys() >= {"Unchanged", "Mean", "Last"}

    again = evaluate(*arguments)
    assert again.stdout == first.stdout
    assert "Fitting" in first.stderr and "Fitting" not in again.stderr
    kept = b"".join(file.read_bytes() for file in own_cache.iterdir())
    for word in ("lonely", "garden"):
        assert word not in first.output + saved.read_text()
        assert word.encode() not in kept and word.encode("utf-32-le") not in kept
    assert not (own_cache.parent / "lightkeeper.db").exists()


def test_an_own_file_is_measured_whole_with_cross_validated_baselines(tmp_path):
    path, saved = write_csv(tmp_path / "own.csv", [*threads(50)]), tmp_path / "out.json"
    assert (
        evaluate(path, "--only", "replies", "--reply-column", "reply", "-o", saved).exit_code == 0
    )
    macro = tables(saved)["Replies"]["Macro-F1"]
    assert macro["Messages"] == 50 and macro["Kavuluru"]["value"] > 0.9


@pytest.mark.parametrize(
    ("count", "options", "said"), [(3, [], "needs 50 threads"), (50, ["--no-baselines"], "")]
)
def test_ours_can_be_measured_alone(tmp_path, count, options, said):
    result = evaluate(write_csv(tmp_path / "own.csv", [*threads(count)]), "--only=triage", *options)
    assert result.exit_code == 0 and said in result.stderr
    assert "Macro-F1" in result.stdout and "Cohan" not in result.stdout


def test_the_behaviour_suite_needs_no_data(tmp_path, monkeypatch):
    monkeypatch.setattr(suite, "KINDS", {"no_words": suite.KINDS["no_words"]})
    evaluate("--only", "behaviour", "-o", tmp_path / "out.json")
    row = tables(tmp_path / "out.json")["Behaviour suite"]["no words"]
    cases = len(suite.load_cases("no_words"))
    assert row["Passed"] == row["Without the spelling rules"] == f"{cases} of {cases}"


def test_a_file_as_a_spreadsheet_saves_it_gives_the_same_examples(tmp_path):
    def facts(path, options, column):
        return [
            (e.record, e.triage, e.reply)
            for e in read_labelled(path, options, Environment(), column)[0]
        ]

    rows = [*threads(6)]
    clean = facts(write_csv(tmp_path / "clean.csv", rows), ReadOptions(), "reply")
    for row in rows:
        row["Our verdict"] = f" {row.pop('label').title()}"
        row["Reply Label"] = row.pop("reply").upper()
    random.Random(0).shuffle(rows)
    path = write_csv(tmp_path / "saved.csv", rows, delimiter=";")
    assert facts(path, ReadOptions({"label": "Our verdict"}), "reply label") == clean
    (post, _, _), (comment, triage, reply), (follow_up, *labels) = clean[:3]
    assert post.opens and comment.opener == post.own and follow_up.by_thread_author
    assert (triage, reply, labels) == ("green", "harmful", [None, None])


def test_rows_with_unknown_labels_are_named_and_fail_the_command(tmp_path):
    rows = [*threads(3)]
    rows[0]["label"], rows[4]["reply"] = "purple", "nice"
    result = evaluate(
        write_csv(tmp_path / "own.csv", rows), "--only=replies", "--reply-column=reply"
    )
    assert result.exit_code == 1
    assert "line 2: label is not one of" in result.stderr
    assert "line 6: reply is not one of" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "Name a data folder"),
        (["missing.csv"], "no file or folder"),
        (["own.csv", "--map", "label="], "--map label=COLUMN"),
        (["own.csv", "--only", "replies"], "--reply-column"),
        (["own.csv", "--reply-column", "absent"], "No message could be read"),
        (["own.csv", "--split", "dev"], "for a data folder"),
        (["own.csv", "-o", "own.csv"], "must end in"),
        (["own.csv", "-o", "nowhere/out.md"], "no folder"),
        (["own.json", "-o", "own.json"], "part of the data"),
        (["folder"], "lacks"),
        (["folder", "--encoding", "cp1252"], "takes no options"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused(tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    write_csv(tmp_path / "own.csv", [*threads(2)])
    (tmp_path / "own.json").write_text(json.dumps([*threads(2)]))
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder" / "labels.tsv").write_text("id\ttriage\n")
    with pytest.raises((InvalidInputError, UnavailableError), match=cause):
        evaluate(*arguments)


def test_the_liwc_setting_is_read(tmp_path, monkeypatch):
    monkeypatch.setenv("LIGHTKEEPER_LIWC", str(tmp_path / "gone.dic"))
    with pytest.raises(UnavailableError, match="LIWC dictionary"):
        evaluate(write_csv(tmp_path / "own.csv", [*threads(2)]))


def test_each_sensitivity_is_tried_alike_by_the_command_and_on_an_upload(tmp_path, sqlite_store):
    grave = "I am going to end my life tonight. Goodbye."
    calm = "I had a lovely day planting lettuces with my family."
    rows = [
        {"id": f"m{day}", "created_at": f"2026-03-0{day}", "body": body, "label": label}
        for day, (body, label) in enumerate(
            [(grave, "crisis"), (calm, "crisis"), (grave, "green"), (grave, "")], 1
        )
    ]
    path, saved = write_csv(tmp_path / "own.csv", rows), tmp_path / "out.json"
    result = evaluate(path, "--only=sensitivity", "-o", saved)
    found = tables(saved)
    assert list(found) == ["Sensitivity", "Misses", "Sensitivity, for specialists"]
    assert found["Sensitivity"]["Crises found"]["Standard"] == "1 of 2"
    assert found["Sensitivity"]["False alarms"]["Low"] == "1 of 1"
    assert found["Sensitivity"]["Cases a day"]["High"]["value"] == 3 / 4
    assert found["Misses"].keys() == {"m2"} and "lettuces" not in result.output
    assert "lettuces" in evaluate(path, "--only=sensitivity", "--show-words").stdout

    def upload(content):
        return try_upload(sqlite_store, COMMAND_LINE, Upload("own.csv", content), ReadOptions())

    tried = upload(path.read_bytes())
    standard = tried.trial.results["standard"]
    assert (standard.crises_found, standard.cases.value) == ((1, 2), 3 / 4)
    assert [words.body for words in tried.words.values()] == [calm]
    assert exported(sqlite_store) == []
    assert not any((sqlite_store.environment.home / "uploads").iterdir())

    with sqlite_store.write() as session:
        WatchPhrases(red=("lettuces",)).save(session)
    assert upload(path.read_bytes()).trial.results["low"].crises_found == (2, 2)
    with pytest.raises(InvalidInputError, match="no message with words has a triage label"):
        upload(b"id,body\n1,Hello there\n")
    with pytest.raises(InvalidInputError, match="10 MB"):
        upload(bytes(11 << 20))
