from dataclasses import replace

import numpy as np
import pytest

from classifiers.baselines.cache import Cache
from classifiers.data.examples import Text, last_record
from classifiers.data.folder import LEFT_OUT_FORUM
from classifiers.data.reading import read_records
from classifiers.evaluation.bench import Bench
from classifiers.evaluation.dataset import folder_dataset, own_dataset
from classifiers.evaluation.highlights import highlight_tables, without
from classifiers.evaluation.ours import OurReplies, OurTone, OurTriage
from classifiers.evaluation.tone import weighted_l1
from tests.support.labelled import write_folder


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return folder_dataset(write_folder(tmp_path_factory.mktemp("data"), 80), "test")


def threads(examples):
    return {example.thread for example in examples}


def test_baselines_never_learn_from_what_is_measured_or_left_out(dataset):
    for task in (dataset.triage, dataset.replies, dataset.tone):
        [fold] = task.folds
        assert {e.split for e in task.measured} == {"test"}
        assert ({e.split for e in fold.train}, {e.split for e in fold.dev}) == ({"train"}, {"dev"})
        assert LEFT_OUT_FORUM not in {e.community for e in fold.train + fold.dev}
    assert {e.split for e in dataset.controls + dataset.rated} == {"test"}


def test_cross_validation_predicts_each_thread_once_and_unseen(dataset):
    own = own_dataset(dataset.examples, "fiction")
    for task in (own.triage, own.replies, own.tone):
        predicted = [e.id for fold in task.folds for e in fold.predicted]
        assert sorted(predicted) == sorted(e.id for e in task.measured)
        for fold in task.folds:
            assert sum(len(threads(part)) for part in fold) == len(threads(task.measured))


def test_our_answers_are_the_shipped_paths_also_from_the_cache(dataset, models, tmp_path):
    examples = dataset.replies.measured
    expected = models.judge(read_records(models.reader, [e.record for e in examples]))
    for each in (models, replace(models, reader=None)):  # the second could not read anything
        readings = Bench(dataset, each, Cache(tmp_path)).readings
        triage, replies, tone = (kind(each, readings) for kind in (OurTriage, OurReplies, OurTone))
        assert triage.judge([e.record for e in examples]) == expected
        assert triage.fit([], []).predict(examples).tolist() == [j.triage for j in expected]
        harmful = replies.predict_proba(examples)[:, replies.classes_.index("harmful")]
        assert harmful == pytest.approx([j.p_harmful for j in expected], abs=1e-4)
        assert tone.predict(examples).tolist() == [j.forecast.median for j in expected]


def test_a_baseline_is_fitted_again_only_when_its_data_changes(dataset, models, tmp_path):
    fits = []

    class Counter:
        def fit(self, train, dev):
            fits.append(len(train))
            return self

        def predict(self, examples):
            return np.array([e.triage for e in examples])

    task, [fold] = dataset.triage, dataset.triage.folds
    relabelled = fold._replace(train=[replace(e, triage="red") for e in fold.train])
    for each in (task, task, replace(task, folds=[relabelled])):
        method = Bench(dataset, models, Cache(tmp_path)).baseline("counter", Counter, each)
        assert method(task.measured).given.tolist() == [e.triage for e in task.measured]
    assert len(fits) == 2
    for file in tmp_path.iterdir():
        file.write_bytes(file.read_bytes()[:100])
    Bench(dataset, models, Cache(tmp_path)).baseline("counter", Counter, task)
    assert len(fits) == 3


def test_weighted_l1_is_the_mean_over_bins():
    assert weighted_l1(np.array([0.1, 0.1, 0.1, -0.9]), np.zeros(4)) == pytest.approx(0.5)


def test_removing_sentences_changes_the_message_and_not_its_context():
    opener = Text("", "One. Two. Three.")
    record = last_record([("a", opener), ("b", Text("Title", "One. Two. Three."))])
    shortened = without(record, [("body", 0, 4), ("body", 10, 16), ("title", 0, 5)])
    assert (shortened.own, shortened.opener) == (Text("", " Two. "), opener)
    assert shortened.history[-1][0] is shortened.own


def test_the_highlight_check_sees_the_sentence_that_matters(dataset, models, tmp_path):
    body = "The bus was late. I had soup. I will kill myself tonight. It rained. The shop shut."
    example = replace(dataset.examples[0], record=last_record([("a", Text("", body))]))
    [table] = highlight_tables(Bench(own_dataset([example], "fiction"), models, Cache(tmp_path)))
    assert dict(table.rows)["Difference"].value > 0.3
