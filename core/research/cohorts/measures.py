"""Activity, word categories and emotions: measured for each person, compared between cohorts."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from classifiers.evaluation.metrics import correlation
from classifiers.lexicon.categories import Lexicon
from classifiers.lexicon.lists import EMOTIONS, POLARITIES
from core.reporting.charts import COLOURS, LEGEND, axis, interval_chart
from core.reporting.findings import CellKind, Chart, Column, ResultTable, Section, interval_columns
from core.research.cohorts.counting import CohortCounts
from core.research.statistics import compare_means, holm
from core.research.words import category_title

_MARKED_BELOW = 0.001
_TEST = f"p < {_MARKED_BELOW} against the control, by Welch's test after Holm's correction"
_STARS = f"* marks {_TEST}."
_DOTS = f"A filled dot marks {_TEST}."
_BOXES = (
    "Boxes hold the middle half of people, whiskers the middle 90%; the dashed line is the mean."
)

_ACTIVITY_PART = "Activity"
_ACTIVITY_MEASURES = ("Words a message", "Messages", "Days active", "Days from first to last")

# The paper's. LIWC's own are used where its dictionary is given, and then ours are there too.
_BOXED = {
    "function-words": (
        "Pronouns, conjunctions and time",
        "i we you she_he they conjunction past_focus present_focus future_focus",
    ),
    "content-words": (
        "Feelings, health and absolutes",
        "positive_emotion negative_emotion body health eating depression absolutist "
        "liwc_body liwc_health liwc_ingest liwc_physical liwc_food",
    ),
}
_CATEGORIES_PART, _EMOTIONS_PART = "Word categories", "Emotions"
_GRID = "rgba(128,136,147,0.35)"
_DIVERGING = [
    [0, "rgba(224,128,43,0.8)"],
    [0.5, "rgba(128,136,147,0.05)"],
    [1, "rgba(59,130,214,0.8)"],
]


class CohortComparison:
    """Every pair of cohorts on every measure, as one family of tests. The control is last."""

    def __init__(
        self, titles: Sequence[str], measures: Sequence[str], values: Sequence[NDArray[Any]]
    ) -> None:
        self._titles, self._measures, self._values = titles, measures, values
        pairs = list(combinations(range(len(titles)), 2))
        self.effects = {(a, b): compare_means(values[a], values[b]) for a, b in pairs}
        corrected = holm(np.array([effects.p for effects in self.effects.values()]))
        self._corrected = dict(zip(pairs, corrected, strict=True))
        self.means = [own.mean(0, dtype=float) for own in values]
        self._against_control = [pair for pair in pairs if pair[1] == len(titles) - 1]

    def largest(self, count: int, but: Sequence[int]) -> list[int]:
        """The measures on which some cohort differs most from the control."""
        sizes = np.nan_to_num([self.effects[pair].size for pair in self._against_control])
        order = np.argsort(-abs(sizes).max(0), kind="stable")
        chosen = [int(at) for at in order if at not in but][:count]
        return sorted(chosen, key=lambda at: -sizes[:, at].mean())

    def tests(self, columns: Sequence[int], kind: CellKind) -> ResultTable:
        headings = [
            Column("measure", "Measure"),
            Column("cohort", "Cohort"),
            Column("against", "Against"),
            Column("mean", "Mean", kind),
            Column("mean_against", "Their mean", kind),
            *interval_columns("hedges_g", "Hedges' g", "signed"),
            Column("p", "p", "p"),
            Column("p_holm", "p (Holm)", "p"),
        ]
        rows = [
            (
                *(self._measures[at], self._titles[a], self._titles[b]),
                *(self.means[a][at], self.means[b][at]),
                *(*effects.interval(at), effects.p[at], self._corrected[a, b][at]),
            )
            for at in columns
            for (a, b), effects in self.effects.items()
        ]
        return ResultTable.of(headings, rows)

    def effects_chart(self, columns: Sequence[int]) -> Chart:
        series = {
            self._titles[a]: [self.effects[a, b].interval(at) for at in columns]
            for a, b in self._against_control
        }
        labels = [self._measures[at] for at in columns]
        title = f"Hedges' g against {self._titles[-1]}, with 95% interval"
        chart = interval_chart(labels, series, title, ".1f")
        for trace, pair in zip(chart.traces, self._against_control, strict=True):
            marked = self._corrected[pair][list(columns)] < _MARKED_BELOW
            trace["marker"]["symbol"] = ["circle" if on else "circle-open" for on in marked]
            trace |= {"showlegend": False, "offsetgroup": trace["name"]}
        # A trace's own key would copy the dot of its first row, and so pass for a finding.
        keys = [(trace["name"], trace["marker"]["color"], "square") for trace in chart.traces]
        keys += [
            (f"p < {_MARKED_BELOW}", COLOURS[4], "circle"),
            ("other", COLOURS[4], "circle-open"),
        ]
        chart.traces.extend(
            {"type": "scatter", "mode": "markers", "orientation": "h", "x": [None], "y": [None]}
            | {"name": name, "marker": {"color": colour, "symbol": symbol, "size": 8}}
            | {"offsetgroup": chart.traces[0]["name"]}
            for name, colour, symbol in keys
        )
        chart.layout["showlegend"] = True
        chart.layout["legend"] |= {"itemclick": False, "itemdoubleclick": False}
        return chart

    def boxes(self, columns: Sequence[int], title: str, ticks: str) -> tuple[ResultTable, Chart]:
        """From quantiles, so that no single person's value is kept or drawn."""
        labels = [self._measures[at] + " *" * self._is_marked(at) for at in columns]
        keys = ("lowerfence", "q1", "median", "q3", "upperfence")
        traces, rows = [], []
        for cohort, values, means, colour in zip(
            self._titles, self._values, self.means, COLOURS, strict=False
        ):
            spread = np.quantile(values[:, columns], [0.05, 0.25, 0.5, 0.75, 0.95], axis=0)
            traces.append(
                {"type": "box", "name": cohort, "x": labels, "mean": means[list(columns)]}
                | {"marker": {"color": colour}, "line": {"width": 1.5}}
                | dict(zip(keys, spread, strict=True))
            )
            rows += [
                (self._measures[at], cohort, means[at], *own)
                for at, own in zip(columns, spread.T, strict=True)
            ]
        kind: CellKind = "share" if ticks.endswith("%") else "number"
        names = {"mean": "Mean", "p5": "5%", "p25": "25%", "median": "Median"}
        names |= {"p75": "75%", "p95": "95%"}
        headings = [Column("measure", "Measure"), Column("cohort", "Cohort")]
        headings += [Column(name, label, kind) for name, label in names.items()]
        layout = {
            "boxmode": "group",
            "xaxis": {"type": "category"},
            "yaxis": axis(title, tickformat=ticks, rangemode="tozero"),
            "legend": LEGEND,
        }
        return ResultTable.of(headings, rows), Chart(traces=traces, layout=layout, height=320)

    def _is_marked(self, column: int) -> bool:
        return any(self._corrected[pair][column] < _MARKED_BELOW for pair in self._against_control)


def activity_sections(groups: Sequence[CohortCounts]) -> Iterator[Section]:
    values = [np.column_stack([g.length / g.messages, g.messages, g.days, g.span]) for g in groups]
    columns = [
        Column("cohort", "Cohort"),
        Column("people", "People", "count"),
        Column("messages", "Messages", "count"),
        Column("words", "Words", "count"),
        Column("words_per_message", "Words a message", "number"),
        Column("messages_per_person", "Messages a person", "number"),
        Column("days_active", "Days active", "number"),
        Column("days_first_to_last", "Days from first to last", "number"),
    ]
    comparison = CohortComparison([group.title for group in groups], _ACTIVITY_MEASURES, values)
    yield Section(
        name="activity",
        title="The cohorts",
        text="The last four are means over people. Days are unknown where messages have no time.",
        table=ResultTable.of(
            columns,
            [
                (group.title, len(group.people), group.messages.sum(), group.length.sum(), *means)
                for group, means in zip(groups, comparison.means, strict=True)
            ],
        ),
        part=_ACTIVITY_PART,
    )
    table, chart = comparison.boxes([0], "Each person's mean", ",~r")
    yield Section(
        name="message-length",
        title="Length of messages",
        text=_BOXES,
        table=table,
        chart=chart,
        part=_ACTIVITY_PART,
        half=True,
    )
    every = range(len(_ACTIVITY_MEASURES))
    yield Section(
        name="activity-tests",
        title="How large the differences are",
        text=f"In standard deviations between people. {_DOTS}",
        table=comparison.tests(every, "number"),
        chart=comparison.effects_chart(every),
        part=_ACTIVITY_PART,
        half=True,
    )


def category_sections(groups: Sequence[CohortCounts], lexicon: Lexicon) -> Iterator[Section]:
    titles, measures = [g.title for g in groups], [category_title(n) for n in lexicon.names]
    shares = CohortComparison(titles, measures, [group.shares() for group in groups])
    papers: list[int] = []
    for name, (title, categories) in _BOXED.items():
        columns = lexicon.columns(each for each in categories.split() if each in lexicon.names)
        papers += columns
        table, chart = shares.boxes(columns, "Share of a person's messages", ".0%")
        text = f"Messages with a word of the category. {_BOXES} {_STARS}"
        yield Section(
            name=name, title=title, text=text, table=table, chart=chart, part=_CATEGORIES_PART
        )

    rest = shares.largest(len(measures), but=papers)
    rates = CohortComparison(titles, measures, [group.rates() for group in groups])
    yield Section(
        name="category-tests",
        title="Differences, by share of messages",
        text=f"The paper's measure, which also rises with the length of messages. {_DOTS}",
        table=shares.tests([*papers, *rest], "share"),
        chart=shares.effects_chart(papers),
        part=_CATEGORIES_PART,
        half=True,
    )
    yield Section(
        name="category-rates",
        title="Differences, by share of words",
        text=f"The same categories, by a measure that does not rise with length. {_DOTS}",
        table=rates.tests([*papers, *rest], "share"),
        chart=rates.effects_chart(papers),
        part=_CATEGORIES_PART,
        half=True,
    )
    topics = rates.largest(15, but=papers)
    yield Section(
        name="topics",
        title="The other categories that differ most",
        text=f"By share of words, out of {len(rest)}. The correction counts them all.",
        table=rates.tests(topics, "share"),
        chart=rates.effects_chart(topics),
        part=_CATEGORIES_PART,
    )

    emotions = lexicon.columns(EMOTIONS + POLARITIES)
    yield _radar(titles, [measures[at] for at in emotions], shares, emotions)
    yield Section(
        name="emotion-rates",
        title="Differences, by share of words",
        text=_DOTS,
        table=rates.tests(emotions, "share"),
        chart=rates.effects_chart(emotions),
        part=_EMOTIONS_PART,
        half=True,
    )
    for number, group in enumerate(groups, 1):
        yield _correlations(number, group, emotions)


def _radar(
    titles: Sequence[str], names: list[str], shares: CohortComparison, emotions: list[int]
) -> Section:
    traces = [
        {"type": "scatterpolar", "name": title, "mode": "lines+markers", "line": {"color": colour}}
        | {"r": means[[*emotions, emotions[0]]], "theta": [*names, names[0]]}
        for title, means, colour in zip(titles, shares.means, COLOURS, strict=False)
    ]
    lines = {"gridcolor": _GRID, "linecolor": _GRID}
    polar = {
        "bgcolor": "rgba(0,0,0,0)",
        "radialaxis": lines | {"tickformat": ".0%", "rangemode": "tozero", "nticks": 5},
        "angularaxis": lines | {"type": "category", "direction": "clockwise"},
    }
    layout = {
        "polar": polar,
        "legend": LEGEND | {"y": 1.08},
        "margin": {"l": 80, "r": 80, "t": 30, "b": 30},
        "dragmode": False,
    }
    return Section(
        name="emotions",
        title="Eight emotions and two polarities",
        text="The share of a person's messages with a word of each, as a mean over people.",
        table=shares.tests(emotions, "share"),
        chart=Chart(traces=traces, layout=layout, height=420),
        part=_EMOTIONS_PART,
        half=True,
    )


def _correlations(number: int, group: CohortCounts, emotions: list[int]) -> Section:
    keys = EMOTIONS + POLARITIES
    names = [key.removesuffix("_emotion") for key in keys]
    values = (group.messages_with[:, emotions] / group.messages[:, None]).T
    grid = np.array([[correlation(a, b) for b in values] for a in values])
    trace = {"type": "heatmap", "x": names, "y": names, "z": grid, "zmin": -1, "zmax": 1}
    look = {"colorscale": _DIVERGING, "showscale": False, "hoverinfo": "skip", "xgap": 1, "ygap": 1}
    layout = {
        "xaxis": {"showgrid": False},
        "yaxis": {"showgrid": False, "autorange": "reversed"},
        "annotations": [
            {"x": x, "y": y, "text": f"{r:z.1f}", "showarrow": False, "font": {"size": 11}}
            for (y, x), r in np.ndenumerate(grid)
            if x != y and np.isfinite(r)
        ],
    }
    columns = [Column("emotion", "Emotion")]
    columns += [Column(key, name, "signed") for key, name in zip(keys, names, strict=True)]
    return Section(
        name=f"emotion-correlations-{number}",
        title=f"Emotions that go together: {group.title}",
        text="Correlations between people. The word lists overlap, which raises some of them.",
        table=ResultTable.of(
            columns, [(name, *row) for name, row in zip(names, grid, strict=True)]
        ),
        chart=Chart(traces=[trace | look], layout=layout, height=360),
        part=_EMOTIONS_PART,
        half=True,
    )
