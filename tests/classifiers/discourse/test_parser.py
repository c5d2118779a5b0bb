import gzip
from graphlib import TopologicalSorter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from classifiers.discourse.corpus import read_corpus
from classifiers.discourse.features import tokenize
from classifiers.discourse.parser import Edge, shipped_parser
from classifiers.discourse.subgraphs import frequent, subgraphs
from classifiers.discourse.training import check_parser, train_parser


@pytest.mark.parametrize(
    ("text", "relation"),
    [
        ("If you want to talk, we are here.", "condition"),
        ("She said that the bus was late.", "attribution"),
        ("The walk was long, but the view was lovely.", "contrast"),
        ("He stayed at home because he was tired.", "cause"),
    ],
)
def test_the_shipped_parser_finds_plain_relations(text, relation):
    assert relation in [edge.relation for edge in shipped_parser().parse(text).edges]


def test_a_mark_of_quotation_is_not_a_word():
    tree = shipped_parser().parse("> Don’t worry.")
    assert [clause.tokens for clause in tree.clauses] == [("do", "n't", "worry", ".")]


@settings(max_examples=25)
@given(st.lists(st.sampled_from(["if", "we", "went", "but", ",", ".", "\n", "🙂"]), max_size=150))
def test_any_text_becomes_one_tree_of_all_its_tokens(pieces):
    text = " ".join(pieces)
    tree = shipped_parser().parse(text)
    assert [token for clause in tree.clauses for token in clause.tokens] == tokenize(text)
    heads = {edge.clause: [edge.head] for edge in tree.edges}
    assert len(heads) == len(tree.edges) == max(0, len(tree.clauses) - 1)
    TopologicalSorter(heads).prepare()  # raises on a circle


def test_subgraphs_are_the_connected_sets_of_two_edges_or_more():
    edges = [Edge(1, 0, "joint"), Edge(2, 1, "cause"), Edge(3, 0, "contrast")]
    assert subgraphs(edges) == {"joint(cause)", "contrast, joint", "contrast, joint(cause)"}
    assert subgraphs(edges[:1]) == subgraphs([]) == set()


def test_a_long_chain_and_a_wide_star_have_few_patterns():
    assert len(subgraphs([Edge(n + 1, n, "joint") for n in range(3000)])) == 3
    assert len(subgraphs([Edge(n + 1, 0, "joint") for n in range(3000)])) == 3


def test_frequent_patterns_are_in_a_tenth_of_the_trees():
    trees = [frozenset("ab"), frozenset("a"), *[frozenset()] * 18]
    assert frequent(trees) == ["a"]


def test_training_learns_a_small_corpus(tmp_path):
    units = [
        (2, "contingency-condition_r", "If it rains ,"),
        (0, "ROOT", "we stay in ."),
        (4, "attribution-positive_r", "She said"),
        (2, "joint-sequence_m", "the roof leaks ."),
    ]
    lines = ["document\tsplit\tunit\thead\trelation\ttext"] + [
        "\t".join(map(str, (document, "train", number, *unit)))
        for document in range(8)
        for number, unit in enumerate(units, 1)
    ]
    (path := tmp_path / "corpus.tsv.gz").write_bytes(gzip.compress("\n".join(lines).encode()))
    trees = read_corpus(path)["train"]
    assert trees[0].edges == [(0, 1, "condition"), (2, 3, "attribution"), (3, 1, "temporal")]
    figures = check_parser(train_parser(trees), trees)
    assert figures["both head and relation right"] == 1
    assert figures["clause boundaries within sentences, F1"] == 1
