"""What each predictor knows of a person: a row for each of the history's people."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize

from classifiers.arrays import Floats
from classifiers.x2vec.doc2vec import Documents, TextEmbedding
from classifiers.x2vec.history import History, Ints

RECENT_DAYS = 7, 30, 90, 365
LARGEST_COMMUNITIES = 50
COMPONENTS = 16
_CHUNK = 20_000


@dataclass(frozen=True)
class StoredVectors:
    """What scoring has stored, for the messages that have it."""

    rows: Ints  # of the history's messages
    vectors: NDArray[np.float16]
    signs: Floats  # a column each: the chance of amber, the chance of red or crisis, and tone


def activity(history: History) -> Floats:
    """How much and how lately someone wrote, and how busy their threads were. Not where or what."""
    age = history.cutoff - history.messages.day
    opens = history.messages.opens
    replies = np.bincount(history.thread)[history.thread] - 1
    counts = [
        history.total(np.ones(len(age))),
        history.total(opens),
        history.total(replies * opens),
        np.diff(history.by_thread.indptr),
        np.diff(history.by_community.indptr),
        history.highest(age),
        -history.highest(-age),
        *(history.total(age <= days) for days in RECENT_DAYS),
    ]
    return np.asarray(np.log1p(np.column_stack(counts)))


def largest_communities(history: History) -> Ints:
    members = np.bincount(history.by_community.indices, minlength=len(history.communities))
    return np.argsort(-members, kind="stable")[:LARGEST_COMMUNITIES]


def community_shares(history: History) -> Floats:
    shares = normalize(history.by_community, "l1")
    return np.asarray(shares[:, largest_communities(history)].toarray())


def text_likeness(history: History, written: Documents, embedding: TextEmbedding) -> Floats:
    """The mean and standard deviation of the similarity of a person's messages to the target."""
    mean = history.mean(embedding.likeness, written.rows)
    variance = history.mean(embedding.likeness**2, written.rows) - mean**2
    return np.column_stack([mean, np.sqrt(variance.clip(0))])


def stored(history: History, readings: StoredVectors, target: int) -> Floats:
    """What someone writes about, how like the target that is, and their triage and tone."""
    rows = readings.rows
    weights = csr_array(
        (np.ones(len(rows), np.float32), (history.person[rows] + 1, np.arange(len(rows)))),
        shape=(len(history.people) + 1, len(rows)),
    )
    weights = normalize(weights[1:], "l1").tocsc()
    means = np.zeros((len(history.people), readings.vectors.shape[1]), np.float32)
    for start in range(0, len(rows), _CHUNK):  # so that the vectors are never all widened at once
        part = slice(start, start + _CHUNK)
        means += weights[:, part] @ readings.vectors[part].astype(np.float32)
    read = np.isin(np.arange(len(means)), history.person[rows])

    components = min(COMPONENTS, read.sum() - 1, means.shape[1])
    pca = PCA(components, svd_solver="covariance_eigh").fit(means[read])
    columns = [pca.transform(means)]
    if (in_target := history.community[rows] == target).any():
        centre = readings.vectors[in_target].mean(axis=0, dtype=np.float32)
        columns.append(normalize(means - pca.mean_) @ (centre - pca.mean_))
    for sign in readings.signs.T:
        columns += [history.mean(sign, rows), history.highest(sign, rows)]
    columns.append(-history.highest(-readings.signs[:, -1], rows))
    return np.where(read[:, None], np.column_stack(columns), np.nan)
