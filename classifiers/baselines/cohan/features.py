"""The paper's feature groups. Context is earlier messages only, as in a live queue."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer

from classifiers.arrays import Floats
from classifiers.baselines.blocks import (
    FeatureBank,
    Ngrams,
    Numbers,
    Records,
    Transform,
    joined,
    no_columns,
)
from classifiers.data.examples import Text, contents
from classifiers.lexicon.categories import Lexicon
from classifiers.lexicon.lists import EMOTIONS, own_lists, prior_polarities
from classifiers.lexicon.words import words
from classifiers.records import Record
from classifiers.text.sentences import split_message

_THREAD_BANDS = (5, 10, 20, 50)
_TOPICS = 50


def cohan_features(lexicon: Lexicon) -> FeatureBank:
    """The first group is the paper's baseline."""
    affect, emotions, seeds = map(lexicon.columns, (lexicon.affect, EMOTIONS, own_lists()["risk"]))

    @lru_cache(100_000)
    def sentences(text: Text) -> list[list[str]]:
        found = [words(sentence.text) for sentence in split_message(text.title, text.body)]
        return [sentence for sentence in found if sentence] or [[]]

    def emotion(record: Record[Text]) -> Floats:
        overall = lexicon.shares(_words(record))[emotions]
        dominant = np.eye(len(emotions))[overall.argmax()] * overall.any()
        spread = np.var([lexicon.shares(each)[emotions] for each in sentences(record.own)], axis=0)
        return np.concatenate([np.sqrt(overall), dominant, np.sqrt(spread)])

    def affect_of(found: Sequence[str]) -> Floats:
        return np.sqrt(lexicon.shares(found)[affect])

    def last_sentence(record: Record[Text]) -> list[float]:
        last = sentences(record.own)[-1]
        return [*affect_of(last), *_subjectivity(last)]

    return FeatureBank(
        {
            "body words": [Ngrams(lambda record: record.own.body)],
            "subject": [
                Ngrams(lambda record: record.own.title),
                Ngrams(lambda record: record.opener.title if record.opener else ""),
            ],
            "context": [
                Ngrams(_own_earlier),
                Ngrams(_neighbours),
                Numbers(lambda record: [record.opens, record.by_thread_author]),
            ],
            "affect": [Numbers(lambda record: affect_of(_words(record)))],
            "emotion": [Numbers(emotion)],
            "subjectivity": [Numbers(lambda record: _subjectivity(_words(record)))],
            "last sentence": [Numbers(last_sentence)],
            "thread length": [Numbers(_thread_band)],
            "seed phrases": [Numbers(lambda r: np.log1p(lexicon.counts(_words(r))[seeds]))],
            "topics": [_topics],
        }
    )


def _words(record: Record[Text]) -> list[str]:
    return words(str(record.own))


def _own_earlier(record: Record[Text]) -> str:
    by_author = [text for text, mine in record.history[:-1] if mine]
    return joined([*(by_author if record.by_thread_author else ()), record.previous])


def _neighbours(record: Record[Text]) -> str:
    before = [
        text for text, mine in record.history[-2:-1] if not (mine and record.by_thread_author)
    ]
    return joined(text for text in (record.parent, *before) if text != record.previous)


def _subjectivity(found: Sequence[str]) -> list[float]:
    polarities, size = prior_polarities(found), max(1, len(found))
    return [sum(polarities) / size, sum(map(abs, polarities)) / size]


def _thread_band(record: Record[Text]) -> Any:
    return np.eye(len(_THREAD_BANDS) + 1)[np.searchsorted(_THREAD_BANDS, record.position + 1)]


def _topics(train: Records) -> Transform:
    counter = CountVectorizer(stop_words="english", min_df=5, max_features=5000)
    try:
        counts = counter.fit_transform(map(str, contents(train, history=False)))
    except ValueError:  # no word is used often enough
        return no_columns
    model = LatentDirichletAllocation(_TOPICS, learning_method="online", max_iter=2, random_state=0)
    model.fit(counts)
    return lambda records: np.sqrt(model.transform(counter.transform(str(r.own) for r in records)))
