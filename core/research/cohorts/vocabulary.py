"""Which words the cohorts share."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from math import nan
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.research.charts import COLOURS, bar_chart
from core.research.cohorts.counting import Group
from core.research.findings import Column, Holds, Section, Table
from core.research.words import FEWEST_PEOPLE, telling_words

_PART = "Vocabulary"
_MOST_LISTED = 50


def jaccard(first: NDArray[Any], second: NDArray[Any]) -> float:
    union = np.count_nonzero(first + second)
    return np.count_nonzero(np.minimum(first, second)) / union if union else nan


def vocabulary_sections(
    groups: Sequence[Group],
    terms: Sequence[str],
    allowed: NDArray[np.bool_],
    random: np.random.Generator,
) -> Iterator[Section]:
    yield _overlap(groups, random)
    users = np.array([group.users() for group in groups])
    for number, group in enumerate(groups[:-1]):
        # Enough people among these two, or their counts would show a word that few of them use.
        pair = users[[number, -1]]
        listed = allowed & (pair.sum(0) >= FEWEST_PEOPLE)
        names, colours = (group.title, groups[-1].title), (COLOURS[number], COLOURS[len(users) - 1])
        table, chart = telling_words(terms, pair, listed, names, colours)
        yield Section(
            name=f"telling-words-{number + 1}",
            title=f"Telling words: {group.title}",
            text=f"Against {groups[-1].title}, by log-odds, counting each person once.",
            table=table,
            chart=chart,
            part=_PART,
            half=True,
            holds=Holds.WORDS,
        )
    rows = []
    for group, own_users in zip(groups, users, strict=True):
        alone = np.flatnonzero(allowed & (own_users == users.sum(0))).tolist()
        ranked = sorted((-own_users[at], terms[at]) for at in alone)[:_MOST_LISTED]
        rows += [(group.title, term, -people) for people, term in ranked]
    columns = [
        Column("cohort", "Cohort"),
        Column("word", "Word"),
        Column("people", "People", "count"),
    ]
    yield Section(
        name="words-of-one-cohort",
        title="Words used by one cohort only",
        text=f"Up to {_MOST_LISTED} for each. A word that fewer than {FEWEST_PEOPLE} people use is "
        "never listed, nor is a number or a member's name.",
        table=Table.of(columns, rows),
        part=_PART,
        half=True,
        holds=Holds.WORDS,
    )


def _overlap(groups: Sequence[Group], random: np.random.Generator) -> Section:
    rows = []
    for pair in combinations(groups, 2):
        a, b = counts = [np.asarray(group.words.sum(0), np.int64) for group in pair]
        fewest = min(a.sum(), b.sum())
        drawn = [random.multivariate_hypergeometric(own, fewest) for own in counts]
        first, second, both = (np.count_nonzero(own) for own in (a, b, np.minimum(a, b)))
        sizes = first, second, first + second - both, both, first - both, second - both
        rows.append((pair[0].title, pair[1].title, *sizes, jaccard(a, b), jaccard(*drawn)))
    columns = [
        Column("cohort", "Cohort"),
        Column("against", "Against"),
        Column("size", "Its words", "count"),
        Column("size_against", "Their words", "count"),
        Column("union", "Union", "count"),
        Column("intersection", "Shared", "count"),
        Column("only_cohort", "Its alone", "count"),
        Column("only_against", "Theirs alone", "count"),
        Column("jaccard", "Jaccard", "number"),
        Column("jaccard_equal_size", "At equal size", "number"),
    ]
    series = {"As written": [row[-2] for row in rows], "At equal size": [row[-1] for row in rows]}
    return Section(
        name="vocabulary",
        title="How much vocabulary is shared",
        text="The Jaccard index: words that both use, over words that either does. It falls when "
        "one cohort simply wrote more, so it is also given for samples of equal size.",
        table=Table.of(columns, rows),
        chart=bar_chart([f"{row[0]}\nand {row[1]}" for row in rows], series, "Jaccard index"),
        part=_PART,
    )
