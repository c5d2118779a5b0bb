"""Tone forecasts: ours beside Silveira's GRU and its four baselines."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress, product
from math import nan

import numpy as np

from classifiers.arrays import Floats
from classifiers.baselines.interface import Examples, Forecaster
from classifiers.baselines.silveira.selection import training_follow_ups
from classifiers.baselines.silveira.simple import RULES, Rule, Tones
from classifiers.baselines.silveira.vectors import FrozenEncoder
from classifiers.evaluation.bench import Bench
from classifiers.evaluation.bootstrap import Figure, ThreadBootstrap
from classifiers.evaluation.comparison import PERCENT, Mask, by_source
from classifiers.evaluation.metrics import correlation, mean
from classifiers.evaluation.ours import OURS, OurTone
from classifiers.evaluation.tables import Cell, MetricTable
from classifiers.training.forecaster import bin_weights

Error = Callable[[Floats, Floats], float]
_OURS_WEIGHTED, _GRU, _GRU_WEIGHTED = f"{OURS}, weighted", "Silveira GRU", "Silveira GRU, weighted"


def l1(truth: Floats, given: Floats) -> float:
    return mean(abs(truth - given))


def weighted_l1(truth: Floats, given: Floats) -> float:
    """The mean of the mean errors in ten equal bins of the true tone."""
    return mean(bin_weights(truth) * abs(truth - given))


@dataclass(frozen=True)
class _Results:
    examples: Examples
    truth: Floats
    forecasts: Mapping[str, Floats]

    def figure(self, of: Callable[..., float], mask: Mask, *more: Floats, style: str) -> Figure:
        sample = ThreadBootstrap([example.thread for example in compress(self.examples, mask)])
        return sample.figure(of, *(column[mask] for column in (self.truth, *more)), style=style)

    def measure(self, of: Error, name: str, mask: Mask) -> Figure:
        return self.figure(of, mask, self.forecasts[name], style=".3f")

    def against(self, error: Error, name: str, other: str, mask: Mask) -> Figure | None:
        def change(truth: Floats, given: Floats, others: Floats) -> float:
            return error(truth, given) / (error(truth, others) or nan) - 1

        both = self.forecasts[name], self.forecasts[other]
        return None if name == other else self.figure(change, mask, *both, style=f"+{PERCENT}")


def tone_tables(bench: Bench) -> Iterator[MetricTable]:
    examples, tones = bench.dataset.tone.measured, Tones(bench.dataset.examples)
    ours = OurTone(bench.models, bench.readings).forecasts(examples)
    low, median, high, weighted = np.array([(f.low, f.median, f.high, f.weighted) for f in ours]).T
    forecasts = {OURS: median, _OURS_WEIGHTED: weighted}
    if bench.can_compare(bench.dataset.tone):
        forecasts |= _learned(bench, tones)
    forecasts |= {name: Rule(name, tones).predict(examples) for name in RULES}
    results = _Results(examples, tones.outcomes(examples), forecasts)

    everything = np.ones(len(examples), bool)
    parts = [("all", everything), *by_source(examples)]
    yield _summary(results, everything)
    if _GRU in forecasts:
        yield _against_gru(results, everything)
    yield _by_source(results, parts[1:])
    previous = np.array([tones.so_far(example, author_only=True)[-1] for example in examples])
    yield _extremes(results, previous)

    def held(truth: Floats, low: Floats, high: Floats) -> float:
        return mean((low <= truth) & (truth <= high))

    rows: list[list[Cell]] = [
        [
            *(name, int(mask.sum()), results.figure(held, mask, low, high, style=PERCENT)),
            results.figure(lambda _, widths: mean(widths), mask, high - low, style=".2f"),
        ]
        for name, mask in parts
    ]
    yield MetricTable(
        "Tone's 80% interval", ["Source", "Threads", "Outcomes held", "Mean width"], rows
    )


def _learned(bench: Bench, tones: Tones) -> dict[str, Floats]:
    from classifiers.baselines.silveira.learned import BoostedTrees, SilveiraGru

    task = bench.dataset.tone
    task = replace(task, folds=[f._replace(train=training_follow_ups(f.train)) for f in task.folds])
    encoder = FrozenEncoder(bench.cache, bench.tone_encoder, bench.report)
    kinds: dict[str, Callable[..., Forecaster]] = {_GRU: SilveiraGru, "Boosted trees": BoostedTrees}
    forecasts = {}
    for (title, kind), weighted in product(kinds.items(), (False, True)):
        name, make = title + ", weighted" * weighted, partial(kind, encoder, tones, weighted)
        method = bench.baseline(f"{name} on {encoder.name}", make, task, "baselines/silveira")
        forecasts[name] = method(task.measured).given
    return forecasts


def _summary(results: _Results, mask: Mask) -> MetricTable:
    rows: list[list[Cell]] = []
    for name in results.forecasts:
        rows.append([name, results.measure(correlation, name, mask)])
        for error in (l1, weighted_l1):
            rows[-1] += (
                results.measure(error, name, mask),
                results.against(error, name, "Mean", mask),
            )
    return MetricTable(
        "Tone",
        ["Method", "Correlation", "L1", "L1 against Mean", "Weighted L1", "Weighted against Mean"],
        rows,
        f"The author's last comment in {len(results.truth):,} threads. A method marked "
        '"weighted" was trained on weighted L1.',
    )


def _against_gru(results: _Results, mask: Mask) -> MetricTable:
    def gap(truth: Floats, ours: Floats, theirs: Floats) -> float:
        return correlation(truth, ours) - correlation(truth, theirs)

    both = results.forecasts[OURS], results.forecasts[_GRU]
    rows: list[list[Cell]] = [
        ["Correlation", results.figure(gap, mask, *both, style="+.3f")],
        ["L1", results.against(l1, OURS, _GRU, mask)],
        ["Weighted L1", results.against(weighted_l1, _OURS_WEIGHTED, _GRU_WEIGHTED, mask)],
    ]
    note = "Each error is compared between the outputs that were trained on it."
    return MetricTable("Tone against Silveira's GRU", ["Measure", "Difference"], rows, note)


def _by_source(results: _Results, parts: list[tuple[str, Mask]]) -> MetricTable:
    rows: list[list[Cell]] = [
        [
            *(source, int(mask.sum()), name, results.measure(correlation, name, mask)),
            results.against(l1, name, "Mean", mask),
            results.against(weighted_l1, f"{name}, weighted", "Mean", mask),
        ]
        for source, mask in parts
        for name in (OURS, _GRU)
        if name in results.forecasts
    ]
    measures = ["Correlation", "L1 against Mean", "Weighted against Mean"]
    note = "The last column is of the method's weighted output."
    return MetricTable("Tone by source", ["Source", "Threads", "Method", *measures], rows, note)


def _extremes(results: _Results, previous: Floats) -> MetricTable:
    shifts = results.truth - previous
    low, high = np.quantile(shifts, [0.05, 0.95])
    cases = {
        "Shift below the 5th percentile": shifts < low,
        "Shift above the 95th": shifts > high,
        "Shift below -1": shifts < -1,
        "Shift above +1": shifts > 1,
        "Tone below -0.8": results.truth < -0.8,
        "Tone above +0.8": results.truth > 0.8,
    }
    rows: list[list[Cell]] = [["Threads", *(int(mask.sum()) for mask in cases.values())]]
    rows += [
        [name, *(results.figure(l1, mask, given, style=".2f") for mask in cases.values())]
        for name, given in results.forecasts.items()
    ]
    note = "L1. A shift is from the author's previous message."
    return MetricTable("Tone in extreme cases", ["Method", *cases], rows, note)
