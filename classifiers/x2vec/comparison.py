"""The predictors side by side, on the same people and the same folds."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from classifiers.arrays import Floats
from classifiers.x2vec.history import Flags, Ints
from classifiers.x2vec.libraries import Advance
from classifiers.x2vec.measures import Measures, measure
from classifiers.x2vec.predictors import FOLDS, Scores, draw_folds, held_out_scores

LEAST_OF_EACH = FOLDS

ACTIVITY = "Activity alone"
COMMUNITIES = "Activity and communities"
GRAPH = "Graph"
TEXT = "Text"
COMBINED = "Graph and text"
OURS = "Ours"

# The blocks of features that each one takes. It runs when all of them are there.
PREDICTORS = {
    ACTIVITY: ("activity",),
    COMMUNITIES: ("activity", "communities"),
    GRAPH: ("graph",),
    TEXT: ("DBOW", "DM"),
    COMBINED: ("graph", "DBOW", "DM"),
    OURS: ("activity", "communities", "stored"),
}


@dataclass(frozen=True)
class PredictorComparison:
    people: Ints  # of the history
    positive: Flags
    weights: Floats  # how many eligible people each one stands for
    scores: dict[str, Scores]
    measures: dict[str, Measures]


def is_enough(positive: Flags) -> bool:
    return bool(min(positive.sum(), (~positive).sum()) >= LEAST_OF_EACH)


def compare(
    blocks: Mapping[str, Floats],
    eligible: Ints,
    positive: Flags,
    among: Flags,
    seed: int,
    advance: Advance,
) -> PredictorComparison:
    """On the eligible people who are `among`, weighted to the base rate of all the eligible."""
    people, joined = eligible[among], positive[among]
    weights = np.where(joined, positive.sum() / joined.sum(), (~positive).sum() / (~joined).sum())
    folds = draw_folds(joined, seed)
    possible = {name: needs for name, needs in PREDICTORS.items() if blocks.keys() >= set(needs)}
    scores: dict[str, Scores] = {}
    for name, needs in possible.items():
        features = np.hstack([blocks[block][people] for block in needs])
        scores[name] = held_out_scores(features, joined, folds, seed)
        advance(len(scores) / (len(possible) + 1))
    ranks = {name: each.rank for name, each in scores.items()}
    return PredictorComparison(
        people, joined, weights, scores, measure(joined, ranks, weights, seed)
    )
