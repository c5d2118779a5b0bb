"""Training and checking the parser: `python -m classifiers.discourse.training CORPUS.tsv.gz`."""

import sys
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import save_file
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import classification_report, f1_score

from classifiers.discourse import features
from classifiers.discourse.corpus import read_corpus
from classifiers.discourse.features import Clause
from classifiers.discourse.parser import RELATIONS, WEIGHTS_FILE, Parser, Tree, shipped_parser

# Chosen on the corpus's dev documents.
_STRENGTHS = {"boundary": 1.5, "attachment": 0.3, "relation": 0.1}
_BOUNDARY_WEIGHT = 5
_UNSEEN = -1e4


def train_parser(trees: Sequence[Tree]) -> Parser:
    weights: dict[str, Any] = {}
    for model, strength in _STRENGTHS.items():
        rows, truth = zip(*(case for tree in trees for case in _cases(model, tree)), strict=True)
        emphasis = {True: _BOUNDARY_WEIGHT} if model == "boundary" else None
        fitted = LogisticRegression(C=strength, class_weight=emphasis, max_iter=300)
        fitted.fit(features.hashed(model, rows), truth)
        matrix, bias = fitted.coef_[0], fitted.intercept_
        if model == "relation":
            matrix = np.zeros((features.BUCKETS[model], len(RELATIONS)))
            bias = np.full(len(RELATIONS), _UNSEEN)
            matrix[:, fitted.classes_], bias[fitted.classes_] = fitted.coef_.T, fitted.intercept_
        weights |= {model: matrix.astype(np.float32), f"{model}.bias": bias.astype(np.float32)}
    return Parser(weights)


def check_parser(parser: Parser, trees: Sequence[Tree]) -> dict[str, float]:
    """Each step is given the corpus's own answer to the steps before it, unless it says "both"."""
    begins: list[tuple[bool, bool]] = []
    links = []
    for tree in trees:
        found = parser.segment([tokens for tokens, _ in _sentences(tree.clauses)])
        begins += zip(_begins(tree.clauses), _begins(found), strict=True)
        heads = parser.attach(tree.clauses)
        parsed = set(parser.relate(tree.clauses, heads))
        links += [
            (heads.get(edge.clause) == edge.head, edge.head == edge.clause - 1, edge in parsed)
            for edge in tree.edges
        ]
    truth, given = _relations(parser, trees)
    attached, previous, both = np.mean(links, axis=0).tolist()
    return {
        "clause boundaries within sentences, F1": float(f1_score(*zip(*begins, strict=True))),
        "heads right": attached,
        "heads right, by always the clause before": previous,
        "relations right": float(np.mean(np.equal(truth, given))),
        "relations right, by always elaboration": truth.count("elaboration") / len(truth),
        "both head and relation right": both,
    }


def _relations(parser: Parser, trees: Sequence[Tree]) -> tuple[list[str], list[str]]:
    given = (parser.relate(t.clauses, {e.clause: e.head for e in t.edges}) for t in trees)
    truth = [edge.relation for tree in trees for edge in tree.edges]
    return truth, [edge.relation for edges in given for edge in edges]


def _sentences(clauses: Sequence[Clause]) -> Iterator[tuple[list[str], list[bool]]]:
    """Each sentence's tokens, and whether a clause begins at each after the first."""
    for _, group in groupby(clauses, lambda clause: clause.sentence):
        marked = [(token, at == 0) for clause in group for at, token in enumerate(clause.tokens)]
        yield [token for token, _ in marked], [begins for _, begins in marked[1:]]


def _begins(clauses: Sequence[Clause]) -> list[bool]:
    return [begins for _, marks in _sentences(clauses) for begins in marks]


def _cases(model: str, tree: Tree) -> Iterator[tuple[list[str], Any]]:
    clauses = tree.clauses
    if model == "boundary":
        for tokens, marks in _sentences(clauses):
            yield from zip(features.boundary_features(tokens), marks, strict=True)
        return
    for at, head, relation in tree.edges:
        if model == "relation":
            yield features.relation_features(clauses, at, head), RELATIONS.index(relation)
        else:
            for other in features.candidates(at, len(clauses)):
                yield features.attachment_features(clauses, at, other), other == head


def main(corpus: Path) -> None:
    splits = read_corpus(corpus)
    weights = train_parser(splits["train"]).weights
    save_file({n: np.ascontiguousarray(w, np.float16) for n, w in weights.items()}, WEIGHTS_FILE)
    for split in ("dev", "test"):
        for name, value in check_parser(shipped_parser(), splits[split]).items():
            print(f"{split}: {name}: {value:.3f}")
    print(classification_report(*_relations(shipped_parser(), splits["test"]), zero_division=0))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
