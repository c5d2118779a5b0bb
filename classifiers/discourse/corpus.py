"""The GUM corpus (Zeldes 2017) as discourse dependencies, with its relations renamed to ours."""

import csv
import gzip
from collections import defaultdict
from pathlib import Path

from classifiers.discourse.features import Clause, tokenize
from classifiers.discourse.parser import Edge, Tree

# By GUM's whole name where that is listed, and otherwise by its first part.
_RELATIONS = {
    "adversative": "contrast",
    "attribution": "attribution",
    "causal": "cause",
    "context": "background",
    "contingency": "condition",
    "elaboration": "elaboration",
    "evaluation": "evaluation",
    "explanation": "explanation",
    "joint": "joint",
    "joint-other": "topic-change",
    "joint-sequence": "temporal",
    "mode": "manner-means",
    "organization": "textual-organization",
    "purpose": "enablement",
    "purpose-attribute": "elaboration",
    "restatement": "summary",
    "same-unit": "same-unit",
    "topic": "topic-comment",
}
_CLOSERS = "\"”’')] "


def read_corpus(path: Path) -> dict[str, list[Tree]]:
    """The documents of each split."""
    documents = defaultdict(list)
    with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            documents[row["split"], row["document"]].append(row)
    splits = defaultdict(list)
    for (split, _), rows in documents.items():
        splits[split].append(_tree(rows))
    return splits


def _tree(rows: list[dict[str, str]]) -> Tree:
    places = {row["unit"]: at for at, row in enumerate(rows)}
    clauses, edges, sentence = [], [], 0
    for at, row in enumerate(rows):
        clauses.append(Clause(tuple(tokenize(row["text"])), sentence))
        # The file marks no sentences, so punctuation does, as it will in a forum's text.
        sentence += row["text"].rstrip(_CLOSERS).endswith((".", "?", "!"))
        if row["head"] in places:
            name = row["relation"].rpartition("_")[0]
            relation = _RELATIONS.get(name) or _RELATIONS[name.partition("-")[0]]
            edges.append(Edge(at, places[row["head"]], relation))
    return Tree(clauses, edges)
