"""The paper's feature groups, of a comment and its opening post."""

from functools import lru_cache

import numpy as np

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
from classifiers.data.examples import Text
from classifiers.discourse.parser import shipped_parser
from classifiers.discourse.subgraphs import frequent, subgraphs
from classifiers.lexicon.categories import Lexicon
from classifiers.lexicon.words import words


def kavuluru_features(lexicon: Lexicon) -> FeatureBank:
    def categories(text: Text | None) -> Floats:
        return np.sqrt(lexicon.shares(words(joined([text]))))

    @lru_cache(100_000)
    def patterns(text: Text) -> frozenset[str]:
        return subgraphs(shipped_parser().parse(str(text)).edges)

    def discourse(train: Records) -> Transform:
        common = frequent([patterns(record.own) for record in train])
        block = Numbers(lambda record: [each in patterns(record.own) for each in common])
        return block(train) if common else no_columns

    return FeatureBank(
        {
            "comment": [
                Ngrams(lambda record: str(record.own), pairs=True),
                Numbers(lambda record: [np.log1p(len(words(str(record.own))))]),
            ],
            "post": [
                Ngrams(lambda record: joined([record.opener]), pairs=True),
                Ngrams(lambda record: joined([record.opener, record.own]), pairs=True),
            ],
            "categories": [
                Numbers(lambda record: categories(record.own)),
                Numbers(lambda record: categories(record.opener)),
            ],
            "discourse": [discourse],
        }
    )
