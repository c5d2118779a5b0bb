"""Which communities are alike by each embedding, and the map."""

from collections.abc import Sequence
from itertools import combinations, cycle
from typing import Any

import numpy as np

from classifiers.arrays import Floats
from classifiers.evaluation.metrics import correlation
from classifiers.x2vec.features import largest_communities
from classifiers.x2vec.maps import flatten, similarities
from classifiers.x2vec.study import Portrait
from core.research.charts import COLOURS, LEGEND, axis, bar_chart
from core.research.findings import Chart, Column, Section, Table

_PART = "Communities"
_NEAREST = 12
_MOST_MAPPED = 1500
_LABELS = {"graph": "Graph", "DBOW": "Text (DBOW)", "DM": "Text (DM)"}


def community_sections(portrait: Portrait, names: Sequence[str]) -> list[Section]:
    """`names` follow the history's numbers."""
    others = [at for at in largest_communities(portrait.history) if at != portrait.target]
    if not others:
        text = "This needs two communities with messages before the cut-off, and has one."
        return [Section(name="nearest", title="Nearest communities", text=text, part=_PART)]
    shown = [portrait.target, *others]
    alike = {kind: similarities(vectors[shown]) for kind, vectors in portrait.communities.items()}
    titles = [names[at] for at in shown]
    return [_nearest(alike, titles), *_agreement(alike, titles)]


def _columns(alike: dict[str, Floats]) -> list[Column]:
    return [Column(f"cosine_{kind.lower()}", _LABELS[kind], "number") for kind in alike]


def _nearest(alike: dict[str, Floats], names: Sequence[str]) -> Section:
    order = 1 + np.argsort(-alike["graph"][0, 1:], kind="stable")
    top = order[:_NEAREST]
    series = {_LABELS[kind]: cosines[0, top].tolist() for kind, cosines in alike.items()}
    return Section(
        name="nearest",
        title=f"Nearest to {names[0]}",
        text="By the people whom they share, and by their words. Compare within one colour.",
        table=Table.of(
            [Column("community", "Community"), *_columns(alike)],
            [(names[at], *(cosines[0, at] for cosines in alike.values())) for at in order],
        ),
        chart=bar_chart([names[at] for at in top], series, "Cosine similarity", ".1f"),
        part=_PART,
        half=True,
    )


def _agreement(alike: dict[str, Floats], names: Sequence[str]) -> list[Section]:
    title = "Do the graph and the words agree?"
    if len(alike) < 2 or len(names) < 3:
        text = "This needs three communities with words before the cut-off."
        return [Section(name="pairs", title=title, text=text, part=_PART, half=True)]
    pairs = list(combinations(names, 2))
    cosines = {kind: each[np.triu_indices(len(names), 1)] for kind, each in alike.items()}
    known = np.isfinite(list(cosines.values())).all(axis=0)
    traces = [
        {"type": "scatter", "mode": "markers", "name": _LABELS[kind], "marker": {"color": colour}}
        | {"x": cosines["graph"], "y": cosines[kind], "text": [" and ".join(p) for p in pairs]}
        for kind, colour in zip(cosines, COLOURS, strict=False)
        if kind != "graph"
    ]
    layout = {"xaxis": axis("Alike by graph"), "yaxis": axis("Alike by words"), "legend": LEGEND}
    correlations = [
        (_LABELS[a], _LABELS[b], correlation(cosines[a][known], cosines[b][known]), known.sum())
        for a, b in combinations(cosines, 2)
    ]
    return [
        Section(
            name="pairs",
            title=title,
            text="A dot for each pair of communities.",
            table=Table.of(
                [Column("community", "Community"), Column("other", "And"), *_columns(alike)],
                [(*pair, *row) for pair, *row in zip(pairs, *cosines.values(), strict=True)],
            ),
            chart=Chart(traces=traces, layout=layout),
            part=_PART,
            half=True,
        ),
        Section(
            name="correlations",
            title="Correlation of the similarities",
            text="Pairs share communities and so are not independent: no interval is given.",
            table=Table.of(
                [
                    Column("embedding", "Embedding"),
                    Column("other", "Against"),
                    Column("pearson_r", "Pearson's r", "signed"),
                    Column("pairs", "Pairs", "count"),
                ],
                correlations,
            ),
            part=_PART,
        ),
    ]


def map_section(portrait: Portrait, names: Sequence[str], seed: int) -> Section:
    """The dots carry no pseudonym, outcome or score, and come in a random order."""
    history, vectors = portrait.history, portrait.communities["graph"]
    people = np.random.default_rng(seed).permutation(len(history.people))[:_MOST_MAPPED]
    ranked = dict.fromkeys([portrait.target, *largest_communities(history).tolist()])
    places = [at for at in ranked if vectors[at].any()]
    points = flatten(np.vstack([portrait.blocks["graph"][people], vectors[places]]), seed)
    dots, marks = points[: len(people)].round(2), points[len(people) :].round(2)
    home = history.by_community[people].argmax(axis=1)
    coloured = places[: len(COLOURS) - 1]
    groups = {names[at]: home == at for at in coloured} | {"Elsewhere": ~np.isin(home, coloured)}
    colours = cycle([*COLOURS[:4], COLOURS[5], COLOURS[4]])  # grey last, for all the rest
    traces: list[dict[str, Any]] = [
        {"type": "scatter", "mode": "markers", "name": name, "hoverinfo": "name"}
        | {"x": dots[mine, 0], "y": dots[mine, 1]}
        | {"marker": {"color": colour, "size": 9 if len(dots) < 200 else 5, "opacity": 0.7}}
        for (name, mine), colour in zip(groups.items(), colours, strict=False)
        if mine.any()
    ]
    traces.append(
        {"type": "scatter", "mode": "markers+text", "name": "Community", "hoverinfo": "text"}
        | {"x": marks[:, 0], "y": marks[:, 1], "text": [names[at] for at in places]}
        | {"textposition": "top center", "cliponaxis": False, "textfont": {"weight": "bold"}}
        | {"marker": {"symbol": "diamond-open", "size": 13, "color": COLOURS[4]}}
    )
    columns = [Column("kind", "Kind"), Column("community", "Community")]
    columns += [Column(each, each, "number") for each in "xy"]
    rows = [("community", names[at], *mark) for at, mark in zip(places, marks, strict=True)]
    rows += [("person", names[at], *dot) for at, dot in zip(home, dots, strict=True)]
    hidden = {"visible": False}
    return Section(
        name="map",
        title="People and communities",
        text=f"The graph embedding of {len(people):,} people, flattened by UMAP and coloured by "
        "where each wrote most. Neighbours are alike; long distances and the axes mean nothing.",
        table=Table.of(columns, rows),
        chart=Chart(
            traces=traces, layout={"xaxis": hidden, "yaxis": hidden, "legend": LEGEND}, height=520
        ),
        part="Map",
    )
