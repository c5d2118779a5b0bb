"""Messages and communities as vectors of their words, by DBOW and by DM."""

import logging
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from math import ceil

import numpy as np
from sklearn.preprocessing import normalize

from classifiers.arrays import Floats
from classifiers.lexicon.words import words
from classifiers.text.spelling import LINK
from classifiers.x2vec.history import NOBODY, History, Ints
from classifiers.x2vec.libraries import Advance, library, train_in_parts
from classifiers.x2vec.metapath2vec import Vectors

METHODS = ("DBOW", "DM")
DIMENSIONS = 50
WINDOW = 10
NEGATIVES = 5
MIN_COUNT = 2
EPOCHS = 5, 100
LEAST_WORDS = 500_000  # read in all; a small forum gets more epochs
PART_WORDS = 500_000

_DIGITS = re.compile(r"\d+")


@dataclass(frozen=True)
class Documents:
    rows: Ints  # of the history's messages that have words
    words: list[list[str]]


@dataclass(frozen=True)
class TextEmbedding:
    communities: Vectors  # zero for one that has no words
    likeness: Floats  # each document's cosine similarity to the target community


def tokens(text: str) -> list[str]:
    # Interned, so that a word takes its memory once however often it is used.
    return [sys.intern(word) for word in words(_DIGITS.sub("0", LINK.sub(" url ", text)))]


def documents(texts: Iterable[tuple[int, str]]) -> Documents:
    by_row = {row: found for row, text in texts if (found := tokens(text))}
    rows = sorted(by_row)
    return Documents(np.array(rows, np.int64), [by_row[row] for row in rows])


def embed_text(
    history: History, written: Documents, target: int, method: str, seed: int, advance: Advance
) -> TextEmbedding:
    gensim = library("gensim.models.doc2vec")
    count, communities = len(written.rows), len(history.communities)
    # Whole numbers as tags are rows of gensim's matrix: documents, communities, then people.
    community, person = history.community[written.rows], history.person[written.rows]
    tagged = [
        gensim.TaggedDocument(
            its_words, [at, count + where] + ([] if who == NOBODY else [count + communities + who])
        )
        for at, (its_words, where, who) in enumerate(
            zip(written.words, community.tolist(), person.tolist(), strict=True)
        )
    ]
    # It warns whenever there are more tags than documents, which here there always are.
    logging.getLogger(gensim.__name__).setLevel(logging.ERROR)
    model = gensim.Doc2Vec(
        dm=int(method == "DM"),
        vector_size=DIMENSIONS,
        window=WINDOW,
        negative=NEGATIVES,
        min_count=MIN_COUNT,
        workers=1,
        seed=seed,
    )
    model.build_vocab(tagged)
    total = model.corpus_total_words
    epochs = int(np.clip(LEAST_WORDS // total, *EPOCHS))
    pieces, random = min(ceil(total / PART_WORDS), count), np.random.default_rng(seed)
    parts = (
        [tagged[at] for at in part.tolist()]
        for _ in range(epochs)
        for part in np.array_split(random.permutation(count), pieces)
    )
    train_in_parts(model, parts, epochs * pieces, advance)

    vectors = np.zeros((communities, DIMENSIONS), np.float32)
    vectors[np.unique(community)] = model.dv.vectors[count + np.unique(community)]
    likeness = normalize(model.dv.vectors[:count]) @ normalize(vectors)[target]
    return TextEmbedding(vectors, likeness.astype(float))
