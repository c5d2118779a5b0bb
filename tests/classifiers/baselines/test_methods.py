from dataclasses import replace

import numpy as np
import pytest

from classifiers.baselines.cache import Cache
from classifiers.baselines.cohan.classifier import Cohan
from classifiers.baselines.cohan.features import cohan_features
from classifiers.baselines.kavuluru.classifier import BinaryKavuluru, Kavuluru
from classifiers.baselines.kavuluru.features import kavuluru_features
from classifiers.baselines.silveira.selection import training_follow_ups
from classifiers.baselines.silveira.simple import RULES, Rule, Tones
from classifiers.baselines.silveira.vectors import FrozenEncoder
from classifiers.data.examples import Example, Text, last_record
from classifiers.data.folder import load_examples
from classifiers.errors import ModelError
from classifiers.lexicon.lists import load_lexicon
from tests.support.labelled import small_encoder, write_folder


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    return load_examples(write_folder(tmp_path_factory.mktemp("data"), 90), ["support_threads"])


def splits(examples, field):
    chosen = [e for e in examples if getattr(e, field)]
    return ([e for e in chosen if e.split == split] for split in ("train", "dev", "test"))


def post(body, triage=None):
    return Example(last_record([("a", Text("", body))]), triage)


@pytest.mark.parametrize(
    ("kind", "features", "field"),
    [
        (Cohan, cohan_features, "triage"),
        (Kavuluru, kavuluru_features, "reply"),
        (BinaryKavuluru, kavuluru_features, "reply"),
    ],
)
def test_a_classifier_learns_plain_signs(examples, kind, features, field):
    train, dev, test = splits(examples, field)
    bank = features(load_lexicon())
    method = kind(bank, [*bank.groups]).fit(train, dev)
    assert method.predict(test).tolist() == method.truth(test).tolist()
    chances = method.predict_proba([*test, post("🙂")])
    assert chances.shape[1] == len(method.classes_)
    assert chances.sum(axis=1) == pytest.approx(1)


def test_boosting_lifts_a_grave_label_that_is_not_the_likeliest():
    train = [post("so tired", "red")] * 45 + [post("so tired", "green")] * 55
    bank = cohan_features(load_lexicon())
    plain, boosted = (Cohan(bank, ["body words"], b).fit(train, train) for b in (False, True))
    assert [plain.predict(train)[0], boosted.predict(train)[0]] == ["green", "red"]
    assert boosted.predict_proba(train)[0] == pytest.approx([0.55, 0, 0.45, 0], abs=0.03)


def test_the_last_sentence_is_a_feature_of_its_own():
    sad_last, sad_first = "I am glad. I am miserable.", "I am miserable. I am glad."
    train = [post(sad_last, "amber"), post(sad_first, "green")] * 20
    bank = cohan_features(load_lexicon())
    assert len(set(Cohan(bank, ["body words"]).fit(train, train).predict(train))) == 1
    method = Cohan(bank, ["body words", "last sentence"]).fit(train, train)
    assert method.predict(train[:2]).tolist() == ["amber", "green"]


def test_one_label_and_no_repeated_word_still_fit():
    bank, train = cohan_features(load_lexicon()), [post("hello", "green"), post("", "green")]
    assert Cohan(bank, [*bank.groups]).fit(train, train).predict(train).tolist() == ["green"] * 2


def test_the_rules_see_the_whole_thread_so_far_and_nothing_later():
    thread = [("a", Text("", "Great.")), *[("b", Text("", "A table."))] * 20]
    thread += [("b", Text("", "Awful.")), ("a", Text("", "Wonderful."))]
    examples = [Example(last_record(thread[:n])) for n in range(1, len(thread) + 1)]
    tones = Tones(examples)
    great, awful = tones.of(thread[0][1]), tones.of(thread[-2][1])
    assert {name: Rule(name, tones).predict([examples[-2]])[0] for name in RULES} == pytest.approx(
        {"Unchanged": great, "Mean": (great + awful) / 22, "Last": awful, "Always 0": 0}
    )


def test_the_cap_on_threads_keeps_a_small_source_whole(examples):
    small = [replace(e, source="small") for e in examples[:6]]
    chosen = training_follow_ups(examples + small, most=10)
    assert [sum(e.source == name for e in chosen) for name in ("small", "support_threads")] == [
        2,
        8,
    ]


def test_vectors_are_of_the_first_characters_and_are_kept(tmp_path):
    start = "walrus " * 40
    texts = [Text("", start + "one"), Text("", start + "two"), Text("", "Short.")]
    first = FrozenEncoder(Cache(tmp_path), small_encoder()).vectors(texts)
    assert (first[0] == first[1]).all() and (first[0] != first[2]).any()
    steps = []
    again = FrozenEncoder(Cache(tmp_path), small_encoder(), steps.append).vectors(texts[::-1])
    assert np.array_equal(again, first[::-1]) and steps == []
    with pytest.raises(ModelError, match="--tone-encoder"):
        FrozenEncoder(Cache(tmp_path), str(tmp_path)).vectors(texts)
