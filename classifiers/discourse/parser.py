"""From a text to a tree of rhetorical relations between its clauses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file
from scipy.cluster.hierarchy import DisjointSet

from classifiers.discourse import features
from classifiers.discourse.features import Clause
from classifiers.text.sentences import split_message

WEIGHTS_FILE = Path(__file__).with_name("parser.safetensors")
# The classes of the RST Discourse Treebank, but for comparison, which the corpus does not mark.
RELATIONS = (
    *("attribution", "background", "cause", "condition", "contrast", "elaboration", "enablement"),
    *("evaluation", "explanation", "joint", "manner-means", "same-unit", "summary", "temporal"),
    *("textual-organization", "topic-change", "topic-comment"),
)


class Edge(NamedTuple):
    clause: int
    head: int
    relation: str


@dataclass(frozen=True, repr=False)
class Tree:
    clauses: Sequence[Clause]
    edges: Sequence[Edge]  # one from each clause but the root


@dataclass(frozen=True)
class Parser:
    weights: Mapping[str, NDArray[np.float32]]

    def parse(self, text: str) -> Tree:
        """Time grows in step with the text."""
        sentences = split_message("", text)
        clauses = self.segment([features.tokenize(sentence.text) for sentence in sentences])
        return Tree(clauses, self.relate(clauses, self.attach(clauses)))

    def segment(self, sentences: Sequence[Sequence[str]]) -> list[Clause]:
        rows = [row for tokens in sentences for row in features.boundary_features(tokens)]
        begins = iter(self._scores("boundary", rows) > 0)
        clauses = []
        for number, tokens in enumerate(sentences):
            cuts = [0, *(at for at in range(1, len(tokens)) if next(begins)), len(tokens)]
            clauses += [Clause(tuple(tokens[a:b]), number) for a, b in pairwise(cuts) if a < b]
        return clauses

    def attach(self, clauses: Sequence[Clause]) -> dict[int, int]:
        """Each clause's head: the likeliest links first, unless they would close a circle."""
        count = len(clauses)
        pairs = [(at, head) for at in range(count) for head in features.candidates(at, count)]
        scores = self._scores(
            "attachment", [features.attachment_features(clauses, *pair) for pair in pairs]
        )
        heads: dict[int, int] = {}
        trees = DisjointSet(range(count))
        for index in np.argsort(-scores, kind="stable"):
            at, head = pairs[index]
            if at not in heads and trees.merge(at, head):
                heads[at] = head
        roots = [at for at in range(count) if at not in heads]
        return heads | {later: earlier for earlier, later in pairwise(roots)}

    def relate(self, clauses: Sequence[Clause], heads: Mapping[int, int]) -> list[Edge]:
        pairs = sorted(heads.items())
        scores = self._scores(
            "relation", [features.relation_features(clauses, *pair) for pair in pairs]
        )
        return [
            Edge(*pair, RELATIONS[row.argmax()]) for pair, row in zip(pairs, scores, strict=True)
        ]

    def _scores(self, model: str, rows: list[list[str]]) -> NDArray[Any]:
        if not rows:
            return np.zeros(0)
        scores = features.hashed(model, rows).astype(np.float32) @ self.weights[model]
        return np.asarray(scores + self.weights[f"{model}.bias"])


@cache
def shipped_parser() -> Parser:
    return Parser(
        {name: array.astype(np.float32) for name, array in load_file(WEIGHTS_FILE).items()}
    )
