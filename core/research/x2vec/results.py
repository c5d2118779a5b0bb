"""x2vec's findings as sections: similar communities, the map, and the predictors' results."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations, cycle
from typing import Any

import numpy as np

from classifiers.arrays import Floats
from classifiers.evaluation.metrics import correlation
from classifiers.x2vec.comparison import ACTIVITY, COMBINED, OURS, PredictorComparison
from classifiers.x2vec.features import largest_communities
from classifiers.x2vec.maps import flatten, similarities
from classifiers.x2vec.measures import Bootstrapped, Ranking
from classifiers.x2vec.study import Portrait
from core.reporting.charts import COLOURS, LEGEND, Interval, axis, bar_chart, interval_chart
from core.reporting.findings import Chart, Column, Holds, ResultTable, Section, interval_columns
from core.research.analysis import INDIVIDUALS_OFF

_COMMUNITIES_PART = "Communities"
_NEAREST = 12
_MOST_MAPPED = 1500
_LABELS = {"graph": "Graph", "DBOW": "Text (DBOW)", "DM": "Text (DM)"}

_PREDICTOR = Column("predictor", "Predictor")
_MOST_LISTED = 1000
_people = partial(Section, name="people", title="People by their rank", part="People")


def community_sections(portrait: Portrait, names: Sequence[str]) -> list[Section]:
    """`names` follow the history's numbers."""
    others = [at for at in largest_communities(portrait.history) if at != portrait.target]
    if not others:
        text = "This needs two communities with messages before the cut-off, and has one."
        return [
            Section(name="nearest", title="Nearest communities", text=text, part=_COMMUNITIES_PART)
        ]
    shown = [portrait.target, *others]
    alike = {kind: similarities(vectors[shown]) for kind, vectors in portrait.communities.items()}
    titles = [names[at] for at in shown]
    return [_nearest(alike, titles), *_agreement(alike, titles)]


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
        table=ResultTable.of(columns, rows),
        chart=Chart(
            traces=traces, layout={"xaxis": hidden, "yaxis": hidden, "legend": LEGEND}, height=520
        ),
        part="Map",
    )


def interval(estimate: Bootstrapped) -> Interval:
    return estimate.value, *estimate.interval


def comparison_sections(found: PredictorComparison, part: str, prefix: str = "") -> list[Section]:
    names, measures = list(found.measures), found.measures.values()
    counts = len(found.people), found.positive.sum()
    base_rate = np.average(found.positive, weights=found.weights)
    sample = f"{counts[0]:,} people, of whom {counts[1]:,} joined"
    if prefix:
        sample = f"Only those whose messages are all scored, weighted to the base rate: {sample}"

    def measured(name: str, label: str, values: list[Interval], text: str) -> Section:
        is_auc = name == "auc"
        chart = interval_chart(names, {label: values}, label, ".2f" if is_auc else ".0%")
        chance = 0.5 if is_auc else base_rate
        line = {"type": "line", "x0": chance, "x1": chance, "yref": "paper", "y0": 0, "y1": 1}
        shapes = [line | {"line": {"dash": "dot", "color": COLOURS[4], "width": 1}}]
        columns = [
            _PREDICTOR,
            *interval_columns(name, label, "number" if is_auc else "share"),
            Column("people", "People", "count"),
            Column("positives", "Joined", "count"),
            Column("base_rate", "Base rate", "share"),
        ]
        rows = [(n, *each, *counts, base_rate) for n, each in zip(names, values, strict=True)]
        return Section(
            name=f"{prefix}{name.replace('_', '-')}",
            title=label,
            text=text,
            table=ResultTable.of(columns, rows),
            chart=Chart(traces=chart.traces, layout=chart.layout | {"shapes": shapes}, height=280),
            part=part,
            half=True,
        )

    return [
        measured(
            "auc",
            "AUC",
            [interval(each.auc) for each in measures],
            f"How often a joiner outranks another person; the dotted line is chance. {sample}.",
        ),
        measured(
            "top_precision",
            "Precision in the top 1%",
            [interval(each.top_precision) for each in measures],
            "The share of the highest-ranked who did join; the dotted line is the base rate. "
            "Each person is ranked by a model fitted to others.",
        ),
        _gains(found).model_copy(update={"name": f"{prefix}gains", "part": part}),
        _curves(found).model_copy(update={"name": f"{prefix}roc", "part": part}),
        _confusion(found).model_copy(update={"name": f"{prefix}confusion", "part": part}),
    ]


def individuals_off() -> Section:
    return _people(text=INDIVIDUALS_OFF)


def people_section(found: PredictorComparison, pseudonym: Callable[[int], str]) -> Section:
    ranks = np.column_stack([scores.rank for scores in found.scores.values()])
    columns = [
        Column("author", "Person"),
        Column("joined", "Joined"),
        *(
            Column("rank_" + name.lower().replace(",", "").replace(" ", "_"), name, "share")
            for name in found.scores
        ),
    ]
    rows = [
        (pseudonym(found.people[at]), "yes" if found.positive[at] else "no", *ranks[at])
        for at in np.argsort(-ranks[:, -1], kind="stable")[:_MOST_LISTED]
    ]
    return _people(
        text=f"At most {_MOST_LISTED:,}, from the top of the last column. A rank is the share of "
        "people who score lower. It is no chance and no sign of risk, and opens no case or alert.",
        table=ResultTable.of(columns, rows),
        holds=Holds.PEOPLE,
    )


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
        table=ResultTable.of(
            [Column("community", "Community"), *_columns(alike)],
            [(names[at], *(cosines[0, at] for cosines in alike.values())) for at in order],
        ),
        chart=bar_chart([names[at] for at in top], series, "Cosine similarity", ".1f"),
        part=_COMMUNITIES_PART,
        half=True,
    )


def _agreement(alike: dict[str, Floats], names: Sequence[str]) -> list[Section]:
    title = "Do the graph and the words agree?"
    if len(alike) < 2 or len(names) < 3:
        text = "This needs three communities with words before the cut-off."
        return [Section(name="pairs", title=title, text=text, part=_COMMUNITIES_PART, half=True)]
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
            table=ResultTable.of(
                [Column("community", "Community"), Column("other", "And"), *_columns(alike)],
                [(*pair, *row) for pair, *row in zip(pairs, *cosines.values(), strict=True)],
            ),
            chart=Chart(traces=traces, layout=layout),
            part=_COMMUNITIES_PART,
            half=True,
        ),
        Section(
            name="correlations",
            title="Correlation of the similarities",
            text="Pairs share communities and so are not independent: no interval is given.",
            table=ResultTable.of(
                [
                    Column("embedding", "Embedding"),
                    Column("other", "Against"),
                    Column("pearson_r", "Pearson's r", "signed"),
                    Column("pairs", "Pairs", "count"),
                ],
                correlations,
            ),
            part=_COMMUNITIES_PART,
        ),
    ]


def _gains(found: PredictorComparison) -> Section:
    measures = found.measures
    pairs = [(name, ACTIVITY) for name in measures if name != ACTIVITY]
    if measures.keys() >= {OURS, COMBINED}:
        pairs.append((OURS, COMBINED))
    gains = [interval(measures[one].auc - measures[other].auc) for one, other in pairs]
    labels = [one if other == ACTIVITY else f"{one},\nover {other.lower()}" for one, other in pairs]
    columns = [
        _PREDICTOR,
        Column("compared_with", "Compared with"),
        *interval_columns("auc_gain", "AUC gain", "signed"),
    ]
    return Section(
        name="gains",
        title="Gain over activity alone",
        text="An interval that crosses zero settles nothing. Graph and text are the paper's "
        "predictors. Ours knows activity, communities, stored vectors and triage history.",
        table=ResultTable.of(
            columns, [(*pair, *gain) for pair, gain in zip(pairs, gains, strict=True)]
        ),
        chart=interval_chart(labels, {"AUC gain": gains}, "AUC gain").model_copy(
            update={"height": 380}
        ),
        half=True,
    )


def _curves(found: PredictorComparison) -> Section:
    steps = np.linspace(0, 1, 51)
    rows, traces = [], []
    for (name, scores), colour in zip(found.scores.items(), cycle(COLOURS)):
        others, joiners = Ranking(found.positive, scores.rank).curve(found.weights)
        shares = np.interp(steps, others / others[-1], joiners / joiners[-1])
        rows += [(name, *point) for point in zip(steps, shares, strict=True)]
        traces.append(
            {"type": "scatter", "mode": "lines", "name": name, "x": steps, "y": shares}
            | {"line": {"color": colour}}
        )
    columns = [
        _PREDICTOR,
        Column("others_flagged", "Others flagged", "share"),
        Column("joiners_found", "Joiners found", "share"),
    ]
    layout = {
        "xaxis": axis("Others flagged", tickformat=".0%"),
        "yaxis": axis("Joiners found", tickformat=".0%"),
        "legend": LEGEND,
    }
    return Section(
        name="roc",
        title="Joiners found against others flagged",
        text="Going down the ranking, from its top to its end.",
        table=ResultTable.of(columns, rows),
        chart=Chart(traces=traces, layout=layout, height=380),
        half=True,
    )


def _confusion(found: PredictorComparison) -> Section:
    rows = []
    for name, scores in found.scores.items():
        passed, flagged, missed, hit = np.bincount(2 * found.positive + scores.flagged, minlength=4)
        balanced = (hit / (hit + missed) + passed / (passed + flagged)) / 2
        rows.append((name, hit, missed, flagged, passed, balanced))
    columns = [
        _PREDICTOR,
        Column("true_positives", "Joined, flagged", "count"),
        Column("false_negatives", "Joined, missed", "count"),
        Column("false_positives", "Others, flagged", "count"),
        Column("true_negatives", "Others, passed", "count"),
        Column("balanced_accuracy", "Balanced accuracy", "share"),
    ]
    return Section(
        name="confusion",
        title="Confusion matrices",
        text="At the line that a model draws when joiners and others count alike, as in the paper.",
        table=ResultTable.of(columns, rows),
    )
