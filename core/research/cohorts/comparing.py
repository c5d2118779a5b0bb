"""Measures that each person has, compared between cohorts."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.research.charts import COLOURS, LEGEND, axis, interval_chart
from core.research.findings import Chart, Column, Kind, Table, interval_columns
from core.research.statistics import compare_means, holm

MARKED_BELOW = 0.001
_TEST = f"p < {MARKED_BELOW} against the control, by Welch's test after Holm's correction"
STARS = f"* marks {_TEST}."
DOTS = f"A filled dot marks {_TEST}."
BOXES = (
    "Boxes hold the middle half of people, whiskers the middle 90%; the dashed line is the mean."
)


class Comparison:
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

    def tests(self, columns: Sequence[int], kind: Kind) -> Table:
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
        return Table.of(headings, rows)

    def effects_chart(self, columns: Sequence[int]) -> Chart:
        series = {
            self._titles[a]: [self.effects[a, b].interval(at) for at in columns]
            for a, b in self._against_control
        }
        labels = [self._measures[at] for at in columns]
        title = f"Hedges' g against {self._titles[-1]}, with 95% interval"
        chart = interval_chart(labels, series, title, ".1f")
        for trace, pair in zip(chart.traces, self._against_control, strict=True):
            marked = self._corrected[pair][list(columns)] < MARKED_BELOW
            trace["marker"]["symbol"] = ["circle" if on else "circle-open" for on in marked]
        chart.layout["showlegend"] = True
        return chart

    def boxes(self, columns: Sequence[int], title: str, ticks: str) -> tuple[Table, Chart]:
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
        kind: Kind = "share" if ticks.endswith("%") else "number"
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
        return Table.of(headings, rows), Chart(traces=traces, layout=layout, height=320)

    def _is_marked(self, column: int) -> bool:
        return any(self._corrected[pair][column] < MARKED_BELOW for pair in self._against_control)
