"""How alike the communities are, and a flat map of them and their people."""

import os
import warnings

import numpy as np
from sklearn.metrics.pairwise import cosine_distances, cosine_similarity

from classifiers.arrays import Floats
from classifiers.x2vec.libraries import library
from classifiers.x2vec.metapath2vec import Vectors

NEIGHBOURS = 15
LEAST_POINTS = 10
_WORTH_COMPILING = 200  # points


def similarities(vectors: Vectors) -> Floats:
    """Cosines between all rows, and NaN for a row that has no vector."""
    has_one = vectors.any(axis=1)
    return np.where(np.outer(has_one, has_one), cosine_similarity(vectors), np.nan)


def flatten(vectors: Floats, seed: int) -> Floats:
    """Two coordinates a row, by UMAP."""
    if len(vectors) < _WORTH_COMPILING:
        # Compiling takes most of a minute. This holds for the process, and each run has its own.
        os.environ.setdefault("NUMBA_DISABLE_JIT", "1")
    distances = cosine_distances(vectors)
    umap = library("umap").UMAP(
        n_neighbors=min(NEIGHBOURS, len(vectors) - 1),
        metric="precomputed",
        n_epochs=200,
        random_state=seed,
        n_jobs=1,
        compatibility_layout=True,  # its default is due to change, and maps should not
    )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "using precomputed metric")
        return np.asarray(umap.fit_transform(distances), float)
