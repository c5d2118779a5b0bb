import gzip
import json

import numpy as np
import pytest
import torch

from classifiers.data.examples import Example, Text, last_record
from classifiers.data.folder import (
    LEFT_OUT_FORUM,
    for_fitting,
    load_examples,
    split_of,
    without_copies,
)
from classifiers.encoder.weights import ENGLISH, SHIPPED, find_base
from classifiers.encoder.windows import load_vocabulary
from classifiers.heads.heads import Heads
from classifiers.heads.network import MATRICES
from classifiers.heads.thresholds import Thresholds
from classifiers.labels import COLUMNS, HARMS, WIDTH
from classifiers.records import Reading, Record
from classifiers.tone.gru import forecast
from classifiers.training import forecaster, refitting
from classifiers.training.batches import Material, lesson_targets
from classifiers.training.calibration import triage_thresholds
from classifiers.training.fitting import Weights, fit, new_weights
from classifiers.training.forecaster import calibrate_interval, fit_forecaster
from classifiers.training.lessons import build_lessons, head_lessons
from classifiers.training.opinions import save_opinions
from classifiers.training.preparation import conditions
from classifiers.training.student import EnglishStudent
from core.settings import Environment


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    """Each thread's words name its split, so that a leak shows."""
    folder = tmp_path_factory.mktemp("data")
    labels = ["id\ttriage\treply"]
    for source in ("support_threads", "student_threads"):
        with gzip.open(folder / f"{source}.jsonl.gz", "wt") as file:
            for number in range(40):
                thread = f"{source}{number}"
                forum = LEFT_OUT_FORUM if number % 5 == 0 else "garden"
                for place, author in enumerate("abab"):
                    id_ = f"{thread}-{place}" if place else thread
                    body = f"Marked {split_of(thread)}-{forum}. Also {split_of(thread)}-{forum}."
                    row = {"id": id_, "thread_id": thread, "parent_id": None, "community": forum}
                    row |= {"author": author, "created_at": str(place), "title": "", "body": body}
                    print(json.dumps(row), file=file)
                    labels += [f"{id_}\tgreen\t"] * (place < 2)
    (folder / "labels.tsv").write_text("\n".join(labels))
    return load_examples(folder, ["support_threads", "student_threads"])


def test_tone_is_measured_before_the_authors_last_comment(examples):
    assert [(bool(e.follow_up), e.last_follow_up) for e in examples[:4]] == [
        (False, False),
        (True, True),
        (False, False),
        (False, False),
    ]


def test_no_lesson_holds_words_of_dev_test_or_the_left_out_forum(examples):
    assert for_fitting(examples, "dev")
    assert for_fitting(examples, "test")
    lessons = build_lessons(examples, scale=0.01) | {"heads": head_lessons(examples, 0.5)}
    words = " ".join(f"{e.record.opener} {e.record.own}" for pool in lessons.values() for e in pool)
    assert "train-garden" in words
    assert not any(mark in words for mark in ("dev-garden", "test-garden", LEFT_OUT_FORUM))


def test_teachers_soften_labels_and_stand_in_for_missing_ones(tmp_path):
    labelled, unlabelled, unseen = (last_record([("a", Text("", body))]) for body in "xyz")
    save_opinions(tmp_path / "teacher-0.npz", [labelled, unlabelled], np.eye(WIDTH)[[1, 2]])
    lessons = [Example(labelled, "green"), Example(unlabelled), Example(unseen)]
    np.testing.assert_allclose(
        lesson_targets(lessons, tmp_path)[:, :4], [[0.6, 0.4, 0, 0], [0, 0, 1, 0], [np.nan] * 4]
    )


def test_packed_windows_do_not_see_each_other():
    base = find_base(Environment().base_model)
    bodies = ["A short one.", "The beans are up. " * 70, "Rain again, and more to come."]
    lessons = [Example(last_record([("a", Text("", body))]), "green") for body in bodies]
    material, student = (
        Material(lessons, load_vocabulary(base / ENGLISH.vocabulary), None),
        EnglishStudent(base, SHIPPED),
    )
    alone = np.vstack([student.chances(material, [row]) for row in range(3)])
    np.testing.assert_allclose(student.chances(material, range(3)), alone, atol=0.003)
    assert np.abs(alone[0] - alone[1]).max() > 0.003


def test_a_stopped_run_resumes_to_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr("classifiers.training.fitting._CHECKPOINT_SECONDS", -1)

    def run(checkpoint, stop):
        model = Weights({"w": torch.zeros(1)})
        batches = torch.arange(20.0)

        def loss_of(target):
            return (model.named()["w"] - target).square().sum()

        fit(model, lambda step: batches[step:stop], loss_of, 20, 0.1, checkpoint)
        return model.arrays()["w"]

    assert run(tmp_path / "checkpoint", stop=7) != run(None, stop=20)
    assert run(tmp_path / "checkpoint", stop=20) == run(None, stop=20)


def test_thresholds_by_cost_flag_an_unlikely_crisis():
    chances = np.random.default_rng(0).dirichlet([0.5] * 4, 500)
    thresholds = triage_thresholds(Thresholds(), chances)
    doubtful, calm = [0.6, 0.15, 0.05, 0.2], [0.98, 0.02, 0, 0]
    assert thresholds.triage(np.array([doubtful, calm])).tolist() == [2, 0]


def test_a_reply_that_may_be_harmful_is_not_called_helpful():
    chances = np.array([[0.8, 0, 0.15, 0.05], [0.8, 0, 0, 0.2], [0.7, 0, 0, 0.3]])
    hostile = np.eye(len(HARMS))[[0, 0, 0]]
    assert Thresholds(hostile=0.25).reply(chances, hostile).tolist() == [0, 2, 3]


def test_each_harm_has_its_own_line():
    chances, harms = np.tile([0.3, 0, 0.4, 0.3], (len(HARMS), 1)), np.eye(len(HARMS))
    flagged = Thresholds(predatory=0.2).reply(chances, harms) == 3
    assert flagged.tolist() == [harm == "predatory" for harm in HARMS]


def test_a_concern_is_learned_from_urgent_messages_alone():
    record = last_record([("a", Text("", "x"))])
    lessons = [Example(record, label, concerns=frozenset(["eating"])) for label in ("amber", "red")]
    supposed = conditions(lesson_targets(lessons, None))
    assert supposed[:, COLUMNS["concerns"].start].tolist() == [0, 1]


def test_a_copy_of_a_held_back_post_is_not_trained_on():
    body = "One two three four five six seven eight nine ten eleven twelve thirteen fourteen."
    held, copy, other = (
        Example(last_record([("a", Text("", words))]), "green", split=split)
        for words, split in ((body, "test"), (f"{body} Edit: typo", "train"), ("One two", "train"))
    )
    assert without_copies([copy, other], [held, copy, other]) == [other]


def test_the_forecast_learns_a_pattern_and_its_interval_holds_four_in_five():
    rng = np.random.default_rng(0)

    def sample(count):
        tones = rng.uniform(-0.8, 0.8, count)
        readings = [Reading(*np.zeros((2, 384), np.float16), t, {"tokens": 50}) for t in tones]
        records = [Record(r, True, True, None, None, None, ((r, True),), 0) for r in readings]
        return records, -tones / 2 + rng.normal(0, 0.1, count)

    weights = calibrate_interval(fit_forecaster(*sample(1500), rate=0.01), *sample(1000))
    records, truth = sample(1000)
    low, median, high, _ = forecast(weights, records).T
    assert np.corrcoef(median, truth)[0, 1] > 0.85
    assert 0.75 < np.mean((low <= truth) & (truth <= high)) < 0.85


def test_the_forecast_and_the_heads_are_fitted_on_the_chosen_device(monkeypatch):
    """PyTorch's meta device stands in for a GPU: it too refuses to mix with the processor's."""
    devices = []

    def one_step(_model, batches_from, loss_of, *_, **__):
        loss = loss_of(batches_from(0)[0])
        loss.backward()
        devices.append(loss.device.type)

    monkeypatch.setattr(Weights, "arrays", lambda _: {})
    for module in (forecaster, refitting):
        monkeypatch.setattr(module, "device", lambda: torch.device("meta"))
        monkeypatch.setattr(module, "fit", one_step)
    vector = np.ones(384, np.float16)
    reading = Reading(vector, vector, 0.0, {"tokens": 9, "peaks": [0] * MATRICES["peaks"][0]})
    records = [Record(reading, True, True, None, None, None, ((reading, True),), 0)] * 2
    fit_forecaster(records, np.zeros(2))
    heads = Heads("", new_weights(MATRICES), {}, Thresholds())
    refitting._refit_network(heads, records, np.zeros((2, WIDTH), np.float32))
    assert devices == ["meta", "meta"]
