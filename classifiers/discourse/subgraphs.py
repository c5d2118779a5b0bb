"""The small patterns of relations in a tree, and those that many trees share.

A pattern lists the relations that hang from one clause, each with its own in brackets:
`contrast, elaboration(attribution)`.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from graphlib import TopologicalSorter

from classifiers.discourse.parser import Edge

FEWEST_EDGES, MOST_EDGES = 2, 4

_Pattern = tuple[int, tuple[str, ...]]  # its number of edges, and its branches in order


def subgraphs(edges: Sequence[Edge]) -> frozenset[str]:
    below: dict[int, dict[int, str]] = defaultdict(dict)
    for clause, head, relation in edges:
        below[head][clause] = relation
    rooted: dict[int, set[_Pattern]] = {}
    for head in TopologicalSorter(below).static_order():
        patterns: set[_Pattern] = {(0, ())}
        for clause, relation in below.get(head, {}).items():
            branches = [
                (size + 1, f"{relation}({', '.join(inner)})" if inner else relation)
                for size, inner in rooted[clause]
                if size < MOST_EDGES
            ]
            patterns |= {
                (size + more, tuple(sorted((*others, branch))))
                for size, others in patterns
                if size < MOST_EDGES
                for more, branch in branches
                if size + more <= MOST_EDGES
            }
        rooted[head] = patterns
    return frozenset(
        ", ".join(branches)
        for patterns in rooted.values()
        for size, branches in patterns
        if size >= FEWEST_EDGES
    )


def frequent(found: Collection[frozenset[str]], support: float = 0.1) -> list[str]:
    """The patterns in at least that share of the trees."""
    counts = Counter(pattern for patterns in found for pattern in patterns)
    return sorted(pattern for pattern, count in counts.items() if count >= support * len(found))
