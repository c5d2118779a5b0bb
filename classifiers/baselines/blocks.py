"""Blocks of features, and a bank that works each out once for all rows of an ablation."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import StandardScaler

from classifiers.data.examples import Example, Text
from classifiers.lexicon.words import words
from classifiers.records import Record

Records = Sequence[Record[Text]]
Transform = Callable[[Records], Any]  # gives a matrix, with a row a record
Block = Callable[[Records], Transform]  # fits to the training records
_Examples = tuple[Example, ...]

_MOST_DEVIATIONS = 5


def joined(texts: Iterable[Text | None]) -> str:
    return "\n".join(str(text) for text in dict.fromkeys(texts) if text)


def no_columns(records: Records) -> Any:
    return sparse.csr_array((len(records), 0))


@dataclass(frozen=True)
class Ngrams:
    """TF-IDF of the words, and with `pairs` the bigrams, that at least two messages use."""

    text_of: Callable[[Record[Text]], str]
    pairs: bool = False

    def __call__(self, train: Records) -> Transform:
        vectorizer = TfidfVectorizer(analyzer=self._terms, min_df=2, sublinear_tf=True)
        try:
            vectorizer.fit(train)
        except ValueError:  # no word is used twice, as where no message has a title
            return no_columns
        return lambda records: vectorizer.transform(records)

    def _terms(self, record: Record[Text]) -> list[str]:
        found = words(self.text_of(record))
        return [*found, *map(" ".join, pairwise(found))] if self.pairs else found


@dataclass(frozen=True)
class Numbers:
    """Standardised, and scaled so that the block weighs as much as one of n-grams."""

    row_of: Callable[[Record[Text]], ArrayLike]

    def __call__(self, train: Records) -> Transform:
        scaler = StandardScaler().fit(self._rows(train))

        def transform(records: Records) -> Any:
            scores = scaler.transform(self._rows(records))
            return scores.clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS) / np.sqrt(scores.shape[1])

        return transform

    def _rows(self, records: Records) -> Any:
        return np.array([self.row_of(record) for record in records], float)


class FeatureBank:
    def __init__(self, groups: Mapping[str, Sequence[Block]]) -> None:
        self.groups = groups
        self._fitted = lru_cache(len(groups))(self._fit)
        self._matrices = lru_cache(3 * len(groups))(self._transform)

    def matrix(self, groups: Sequence[str], train: _Examples, examples: _Examples) -> Any:
        """The features of `examples`, with vocabularies and scales from `train` alone."""
        return sparse.hstack([self._matrices(group, train, examples) for group in groups], "csr")

    def _fit(self, group: str, train: _Examples) -> list[Transform]:
        return [block([example.record for example in train]) for block in self.groups[group]]

    def _transform(self, group: str, train: _Examples, examples: _Examples) -> Any:
        records = [example.record for example in examples]
        blocks = [sparse.csr_array(transform(records)) for transform in self._fitted(group, train)]
        return sparse.hstack(blocks, "csr")
