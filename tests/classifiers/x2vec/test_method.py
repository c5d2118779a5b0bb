"""The parts of x2vec, against worked examples and scikit-learn."""

import numpy as np
import pytest
from pytest import approx
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from classifiers.x2vec.comparison import ACTIVITY, compare
from classifiers.x2vec.doc2vec import tokens
from classifiers.x2vec.history import NOBODY, History, Messages, outcomes
from classifiers.x2vec.measures import Ranking, measure
from classifiers.x2vec.metapath2vec import embed_graph
from classifiers.x2vec.predictors import draw_folds, held_out_scores
from classifiers.x2vec.sampling import forest_fire
from classifiers.x2vec.walks import Graph


def messages(rows):
    """Each row is a person, a thread, a community and a day."""
    table = np.array(rows, float)
    person, thread, community = table[:, :3].T.astype(int)
    ids = np.arange(len(table))
    return Messages(ids, person, thread, community, table[:, 3], ids < 0)


def camps(people=60, communities=3):
    """Each person keeps to one community."""
    random = np.random.default_rng(0)
    rows = [
        (person, 10 * (person % communities) + thread, person % communities, 1)
        for person in range(people)
        for thread in random.choice(10, 4, replace=False)
    ]
    return History(messages([*rows, (NOBODY, 999, 0, 1)]), 2)


def test_only_newcomers_are_eligible_and_the_cut_off_itself_is_later():
    rows = [(person, 0, 0, 1) for person in (1, 2, 3, 4, NOBODY)]
    rows += [(1, 1, 7, 9.9), (1, 1, 7, 11), (2, 1, 7, 10), (3, 0, 0, 12), (4, 1, 7, np.nan)]
    forum = messages([*rows, (5, 1, 7, 12), (NOBODY, 1, 7, 12)])
    history = History(forum, 10)
    eligible, positive = outcomes(forum, history, 7)
    assert dict(zip(history.people[eligible], positive, strict=True)) == {2: True, 3: False}


def test_walks_follow_the_metapath_along_real_edges():
    history, random = camps(), np.random.default_rng(0)
    graph = Graph(history)
    from_people = graph.from_people(np.arange(60), 14, random)
    assert from_people[:, 0].tolist() == list(range(60))
    for walks in graph.from_communities(np.arange(3).repeat(20), 12, random), from_people[:, 2:]:
        communities, people = walks[:, ::4] - graph.first_community, walks[:, 2::4]
        for threads in walks[:, 1::4], walks[:, 3::4]:
            assert history.by_thread.toarray()[people, threads - graph.first_thread].all()
        assert (communities == people[:, :1] % 3).all()


def test_people_are_embedded_nearest_to_their_own_community():
    embedding = embed_graph(camps(), 0, lambda share: None)
    directions = embedding.communities / np.linalg.norm(embedding.communities, axis=1)[:, None]
    assert ((embedding.people @ directions.T).argmax(axis=1) == np.arange(60) % 3).all()


@pytest.mark.parametrize("seed", range(3))
def test_a_fire_is_connected_while_it_burns_and_reaches_its_size_anyway(seed):
    by_thread, random = camps(300).by_thread, np.random.default_rng(seed)
    small = forest_fire(by_thread, np.array([1]), 40, random)
    assert len(small) == 40 and 1 in small
    assert connected_components(by_thread[small] @ by_thread[small].T)[0] == 1
    assert len(forest_fire(by_thread, np.array([1]), 250, random)) == 250


def test_digits_and_links_are_replaced():
    assert tokens("Room 101: https://a.example/7 It’s") == ["room", "0", "url", "it's"]


@pytest.mark.parametrize("seed", range(5))
def test_auc_agrees_with_scikit_learn_under_ties_and_weights(seed):
    random = np.random.default_rng(seed)
    positive, weights = random.random(200) < 0.2, random.random(200)
    scores = (random.random(200) + 0.3 * positive).round(1)
    expected = roc_auc_score(positive, scores, sample_weight=weights)
    assert Ranking(positive, scores).measure(weights)[0] == approx(expected)


def test_precision_at_the_top_shares_out_a_tie():
    positive, scores = np.zeros(300, bool), np.zeros(300)
    positive[:2], scores[0], scores[1:5] = True, 2, 1
    assert Ranking(positive, scores).measure(np.ones(300))[1] == approx((1 + 2 / 4) / 3)


def test_the_interval_of_a_useless_score_has_the_width_that_theory_gives():
    positive, scores = np.arange(1100) < 100, np.random.default_rng(0).random(1100)
    low, high = measure(positive, {"": scores}, np.ones(1100), 0)[""].auc.interval
    assert high - low == approx(2 * 1.96 * (1101 / (12 * 100 * 1000)) ** 0.5, rel=0.15)


@threadpool_limits.wrap(1)
def test_nobodys_own_outcome_reaches_their_score():
    features, positive = np.random.default_rng(0).random((100, 20)), np.arange(100) < 30
    folds = draw_folds(positive, 0)
    before = held_out_scores(features, positive, folds, 0).rank
    after = held_out_scores(features, positive ^ (folds == 0), folds, 0).rank
    assert (before == after)[folds == 0].all() and (before != after).any()


def test_a_sample_rich_in_positives_is_weighted_back():
    everyone = np.arange(1000)
    blocks = {"activity": np.ones((1000, 1))}
    found = compare(blocks, everyone, everyone < 20, everyone < 60, 0, lambda share: None)
    assert found.measures[ACTIVITY].top_precision.value == approx(0.02)
