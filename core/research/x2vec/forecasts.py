"""The predictors' results: for all people together, and for each one."""

from collections.abc import Callable
from functools import partial
from itertools import cycle

import numpy as np

from classifiers.x2vec.comparison import ACTIVITY, COMBINED, OURS, Comparison
from classifiers.x2vec.measures import Estimate, Ranking
from core.research.charts import COLOURS, LEGEND, Interval, axis, interval_chart
from core.research.findings import Chart, Column, Holds, Section, Table, interval_columns
from core.research.settings import INDIVIDUALS_OFF

_PREDICTOR = Column("predictor", "Predictor")
_MOST_LISTED = 1000
_people = partial(Section, name="people", title="People by their rank", part="People")


def interval(estimate: Estimate) -> Interval:
    return estimate.value, *estimate.interval


def comparison_sections(found: Comparison, part: str, prefix: str = "") -> list[Section]:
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
            table=Table.of(columns, rows),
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


def _gains(found: Comparison) -> Section:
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
        table=Table.of(columns, [(*pair, *gain) for pair, gain in zip(pairs, gains, strict=True)]),
        chart=interval_chart(labels, {"AUC gain": gains}, "AUC gain").model_copy(
            update={"height": 380}
        ),
        half=True,
    )


def _curves(found: Comparison) -> Section:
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
        table=Table.of(columns, rows),
        chart=Chart(traces=traces, layout=layout, height=380),
        half=True,
    )


def _confusion(found: Comparison) -> Section:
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
        table=Table.of(columns, rows),
    )


def people_off() -> Section:
    return _people(text=INDIVIDUALS_OFF)


def people_section(found: Comparison, pseudonym: Callable[[int], str]) -> Section:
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
        table=Table.of(columns, rows),
        holds=Holds.PEOPLE,
    )
