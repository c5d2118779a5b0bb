"""Forest-fire sampling: a connected part of a forum that is too large to embed whole."""

import numpy as np
from scipy.sparse import csr_array

from classifiers.x2vec.history import Ints

BURN_CHANCE = 0.5
SEED_SHARE = 0.01


def forest_fire(
    by_thread: csr_array,
    seeds: Ints,
    size: int,
    random: np.random.Generator,
    chance: float = BURN_CHANCE,
) -> Ints:
    """`size` people. The fire starts at a few of `seeds`, and elsewhere only once it has died.

    People are neighbours when they share a thread, and each thread passes the fire on once.
    """
    people, threads = by_thread.shape
    if size >= people:
        return np.arange(people)
    writers = by_thread.T.tocsr()
    burnt, spent = np.zeros(people, bool), np.zeros(threads, bool)
    sparks = max(1, round(size * SEED_SHARE))
    front, wanted = random.permutation(seeds)[:sparks], size
    while wanted:
        if not front.size:
            front = random.permutation(np.flatnonzero(~burnt))[:sparks]
        front = random.permutation(front)[:wanted]
        burnt[front] = True
        wanted -= len(front)
        reached = np.unique(by_thread[front].indices)
        reached = reached[~spent[reached]]
        spent[reached] = True
        neighbours = np.unique(writers[reached].indices)
        front = neighbours[~burnt[neighbours] & (random.random(len(neighbours)) < chance)]
    return np.flatnonzero(burnt)
