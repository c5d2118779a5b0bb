"""Logistic regression, scoring each person by a model that was fitted to other people."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from classifiers.arrays import Floats
from classifiers.x2vec.history import Flags, Ints

FOLDS = 5
OTHERS_PER_POSITIVE = 10  # in training, where weights then make the two kinds count alike
PENALTIES = 0.001, 0.03, 1.0  # scikit-learn's C, chosen within each training set


@dataclass(frozen=True)
class Scores:
    # From 0 to 1 within the person's fold, since the folds' models differ in scale. Balanced
    # training makes their chances far too high to be shown as chances.
    rank: Floats
    flagged: Flags  # at the balanced model's own line, as in the paper


def draw_folds(positive: Flags, seed: int) -> Ints:
    folds = np.empty(len(positive), np.int64)
    splitter = StratifiedKFold(FOLDS, shuffle=True, random_state=seed)
    for fold, (_, held_out) in enumerate(splitter.split(positive, positive)):
        folds[held_out] = fold
    return folds


def held_out_scores(features: Floats, positive: Flags, folds: Ints, seed: int) -> Scores:
    rank, flagged = np.empty(len(positive)), np.empty(len(positive), bool)
    for fold in range(FOLDS):
        held_out = folds == fold
        positives = np.flatnonzero(~held_out & positive)
        others = np.random.default_rng([seed, fold]).permutation(
            np.flatnonzero(~held_out & ~positive)
        )
        training = np.concatenate([positives, others[: OTHERS_PER_POSITIVE * len(positives)]])
        model = make_pipeline(
            SimpleImputer(keep_empty_features=True),
            StandardScaler(),
            GridSearchCV(
                LogisticRegression(class_weight="balanced", max_iter=1000),
                {"C": PENALTIES},
                scoring="roc_auc",
                cv=StratifiedKFold(3, shuffle=True, random_state=seed),
            ),
        ).fit(features[training], positive[training])
        logits = model.decision_function(features[held_out])
        rank[held_out] = (rankdata(logits) - 0.5) / len(logits)
        flagged[held_out] = logits > 0
    return Scores(rank, flagged)
