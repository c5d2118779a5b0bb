"""The cohorts' vocabularies: what they share, and how far cohorts and people lie apart."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations
from math import nan
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, stats

from classifiers.arrays import Floats
from core.reporting.charts import COLOURS, LEGEND, axis, bar_chart
from core.reporting.findings import Chart, Column, Holds, ResultTable, Section
from core.research.analysis import INDIVIDUALS_OFF
from core.research.cohorts.counting import CohortCounts
from core.research.words import FEWEST_PEOPLE, distinctive_words

_VOCABULARY_PART = "Vocabulary"
_MOST_LISTED = 50

_POOLED_WEIGHT = 0.1
_SHUFFLES = 10
_MOST_RANKED = 500
_WORD_USE_PART = "Word use"

FEWEST_WORDS = 50
_MOST_PEOPLE_LISTED, _MOST_CHARTED = 2000, 200
_individuals = partial(
    Section, name="people", title="Each person against each cohort", part="One person"
)


def jaccard(first: NDArray[Any], second: NDArray[Any]) -> float:
    union = np.count_nonzero(first + second)
    return np.count_nonzero(np.minimum(first, second)) / union if union else nan


def vocabulary_sections(
    groups: Sequence[CohortCounts],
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
        table, chart = distinctive_words(terms, pair, listed, names, colours)
        yield Section(
            name=f"telling-words-{number + 1}",
            title=f"Telling words: {group.title}",
            text=f"Against {groups[-1].title}, by log-odds, counting each person once.",
            table=table,
            chart=chart,
            part=_VOCABULARY_PART,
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
        table=ResultTable.of(columns, rows),
        part=_VOCABULARY_PART,
        half=True,
        holds=Holds.WORDS,
    )


def divergence(first: NDArray[Any], second: NDArray[Any]) -> float:
    """Kullback-Leibler, in bits, of the first's word model from the second's."""
    if not (first.any() and second.any()):
        return np.nan
    pooled = first + second
    return float(stats.entropy(_word_model(first, pooled), _word_model(second, pooled), base=2))


def word_use_sections(
    groups: Sequence[CohortCounts],
    terms: Sequence[str],
    allowed: NDArray[np.bool_],
    random: np.random.Generator,
) -> Iterator[Section]:
    yield _divergences(groups, random)
    counts = [group.words.sum(0) for group in groups]
    pooled = np.sum(counts, axis=0)
    order = np.argsort(-pooled, kind="stable")
    ranks = np.flatnonzero(allowed[order])[:_MOST_RANKED]
    models = [1000 * _word_model(own, pooled)[order[ranks]] for own in counts]
    words = [terms[at] for at in order[ranks]]
    traces = [
        {"type": "scatter", "mode": "markers", "name": group.title, "x": ranks + 1, "y": model}
        | {"text": words, "marker": {"color": colour, "size": 5, "opacity": 0.75}}
        | {"hovertemplate": "%{text}: %{y:.2f}"}
        for group, model, colour in zip(groups, models, COLOURS, strict=False)
    ]
    layout = {
        "xaxis": axis("The word's rank in all cohorts together", type="log", dtick=1),
        "yaxis": axis("Uses in 1,000 words", type="log", dtick=1),
        "legend": LEGEND,
    }
    columns = [Column("rank", "Rank", "count"), Column("word", "Word")]
    columns += [Column(f"per_1000_{n}", g.title, "number") for n, g in enumerate(groups, 1)]
    yield Section(
        name="word-use",
        title="Words by rank",
        text="The commonest words, stop words included. Where the dots part, the cohorts differ; "
        "point at one to see its word.",
        table=ResultTable.of(columns, zip(ranks + 1, words, *models, strict=True)),
        chart=Chart(traces=traces, layout=layout, height=420),
        part=_WORD_USE_PART,
        holds=Holds.WORDS,
    )


def individuals_off() -> Section:
    return _individuals(text=INDIVIDUALS_OFF)


def divergences(groups: Sequence[CohortCounts], home: CohortCounts, rows: Sequence[int]) -> Floats:
    """In bits: a row for each of these people of `home`, and a column for each cohort.

    Their own words are taken out of their own cohort's model, which they would flatter.
    """
    counts = [group.words.sum(0) for group in groups]
    pooled = np.sum(counts, axis=0)
    own, lengths = home.words[rows].tocoo(), home.length[rows]
    chance = own.data / lengths[own.row]
    found = []
    for group, total in zip(groups, counts, strict=True):
        mine = group is home
        others = np.maximum(total.sum() - mine * lengths[own.row], 1)
        model = (1 - _POOLED_WEIGHT) * (total[own.col] - mine * own.data) / others
        model += _POOLED_WEIGHT * pooled[own.col] / pooled.sum()
        found.append(np.bincount(own.row, chance * np.log2(chance / model), len(rows)))
    return np.column_stack(found)


def individuals_section(groups: Sequence[CohortCounts], pseudonym: Callable[[int], str]) -> Section:
    rows, traces = [], []
    for group, colour in zip(groups, COLOURS, strict=False):
        length = group.length
        order = np.argsort(-length, kind="stable")[:_MOST_PEOPLE_LISTED]
        chosen = [int(at) for at in order if length[at] >= FEWEST_WORDS]
        if not chosen:
            continue
        bits, names = (
            divergences(groups, group, chosen),
            [pseudonym(group.people[at]) for at in chosen],
        )
        rows += [
            (name, group.title, length[at], *own, groups[own.argmin()].title)
            for name, at, own in zip(names, chosen, bits, strict=True)
        ]
        x, y = bits[:_MOST_CHARTED, -1], bits[:_MOST_CHARTED, 0]
        traces.append(
            {"type": "scatter", "mode": "markers", "name": group.title, "x": x, "y": x - y}
            | {"text": names[:_MOST_CHARTED], "marker": {"color": colour, "opacity": 0.75}}
        )
    if not rows:
        return _individuals(text=f"This needs people who wrote {FEWEST_WORDS} words, and has none.")
    columns = [
        Column("author", "Person"),
        Column("cohort", "Cohort"),
        Column("words", "Words", "count"),
        *(Column(f"kl_bits_{n}", f"From {g.title}", "number") for n, g in enumerate(groups, 1)),
        Column("nearest", "Nearest"),
    ]
    layout = {
        "xaxis": axis(f"Divergence from {groups[-1].title}, in bits"),
        "yaxis": axis(f"Bits nearer to {groups[0].title}", zerolinecolor=COLOURS[4]),
        "legend": LEGEND,
    }
    return _individuals(
        text=f"People with {FEWEST_WORDS} words or more: in each cohort, the {_MOST_CHARTED} "
        f"who wrote most are drawn, and {_MOST_PEOPLE_LISTED:,} listed. Writing like a "
        "cohort says what "
        "someone writes about, and is no sign of a condition or of risk. A cohort that "
        "wrote more knows more words, and so looks nearer to everyone.",
        table=ResultTable.of(columns, rows),
        chart=Chart(traces=traces, layout=layout, height=420),
        holds=Holds.PEOPLE,
    )


def _overlap(groups: Sequence[CohortCounts], random: np.random.Generator) -> Section:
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
        table=ResultTable.of(columns, rows),
        chart=bar_chart([f"{row[0]}\nand {row[1]}" for row in rows], series, "Jaccard index"),
        part=_VOCABULARY_PART,
    )


def _word_model(counts: NDArray[Any], pooled: NDArray[Any]) -> Floats:
    """Each word's chance, interpolated with its chance in the `pooled` counts."""
    own, both = counts / counts.sum(), pooled / pooled.sum()
    return np.asarray((1 - _POOLED_WEIGHT) * own + _POOLED_WEIGHT * both)


def _by_chance(people: sparse.csr_array, size: int, random: np.random.Generator) -> float:
    """The mean divergence of `size` of these people, drawn at random, from the rest."""
    total, found = people.sum(0), []
    for _ in range(_SHUFFLES):
        drawn = (random.permutation(people.shape[0]) < size).astype(np.int32) @ people
        found.append(divergence(drawn, total - drawn))
    return float(np.mean(found))


def _divergences(groups: Sequence[CohortCounts], random: np.random.Generator) -> Section:
    rows = []
    for first, second in combinations(groups, 2):
        a, b = first.words.sum(0), second.words.sum(0)
        both = sparse.vstack([first.words, second.words], format="csr")
        chance = _by_chance(both, len(first.people), random)
        rows.append((first.title, second.title, divergence(a, b), divergence(b, a), chance))
    control = groups[-1]
    halves = _by_chance(control.words, len(control.people) // 2, random)
    rows.append((f"Half of {control.title}", "its other half", halves, np.nan, np.nan))
    columns = [
        Column("cohort", "Cohort"),
        Column("against", "Against"),
        Column("kl_bits", "Divergence", "number"),
        Column("kl_bits_reversed", "Reversed", "number"),
        Column("kl_bits_shuffled", "With people shuffled", "number"),
    ]
    series = {"Found": [row[2] for row in rows], "With people shuffled": [row[4] for row in rows]}
    return Section(
        name="divergence",
        title="How far apart their word use is",
        text="Kullback-Leibler divergence. Small groups diverge by chance alone, so there are two "
        "yardsticks: the control against itself, and each pair with its people dealt out anew.",
        table=ResultTable.of(columns, rows),
        chart=bar_chart([f"{row[0]}\nfrom {row[1]}" for row in rows], series, "Bits"),
        part=_WORD_USE_PART,
    )
