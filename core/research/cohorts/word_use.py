"""Each cohort's word model, and how far the models lie apart."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, stats

from classifiers.arrays import Floats
from core.research.charts import COLOURS, LEGEND, axis, bar_chart
from core.research.cohorts.counting import Group
from core.research.findings import Chart, Column, Holds, Section, Table

POOLED_WEIGHT = 0.1
_SHUFFLES = 10
_MOST_RANKED = 500
_PART = "Word use"


def word_model(counts: NDArray[Any], pooled: NDArray[Any]) -> Floats:
    """Each word's chance, interpolated with its chance in the `pooled` counts."""
    own, both = counts / counts.sum(), pooled / pooled.sum()
    return np.asarray((1 - POOLED_WEIGHT) * own + POOLED_WEIGHT * both)


def divergence(first: NDArray[Any], second: NDArray[Any]) -> float:
    """Kullback-Leibler, in bits, of the first's word model from the second's."""
    if not (first.any() and second.any()):
        return np.nan
    pooled = first + second
    return float(stats.entropy(word_model(first, pooled), word_model(second, pooled), base=2))


def word_use_sections(
    groups: Sequence[Group],
    terms: Sequence[str],
    allowed: NDArray[np.bool_],
    random: np.random.Generator,
) -> Iterator[Section]:
    yield _divergences(groups, random)
    counts = [group.words.sum(0) for group in groups]
    pooled = np.sum(counts, axis=0)
    order = np.argsort(-pooled, kind="stable")
    ranks = np.flatnonzero(allowed[order])[:_MOST_RANKED]
    models = [1000 * word_model(own, pooled)[order[ranks]] for own in counts]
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
        table=Table.of(columns, zip(ranks + 1, words, *models, strict=True)),
        chart=Chart(traces=traces, layout=layout, height=420),
        part=_PART,
        holds=Holds.WORDS,
    )


def _by_chance(people: sparse.csr_array, size: int, random: np.random.Generator) -> float:
    """The mean divergence of `size` of these people, drawn at random, from the rest."""
    total, found = people.sum(0), []
    for _ in range(_SHUFFLES):
        drawn = (random.permutation(people.shape[0]) < size).astype(np.int32) @ people
        found.append(divergence(drawn, total - drawn))
    return float(np.mean(found))


def _divergences(groups: Sequence[Group], random: np.random.Generator) -> Section:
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
        table=Table.of(columns, rows),
        chart=bar_chart([f"{row[0]}\nfrom {row[1]}" for row in rows], series, "Bits"),
        part=_PART,
    )
