"""Whether the highlighted sentences are the ones that drove a label."""

import random
from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from classifiers.data.examples import Text, convert
from classifiers.evaluation.bench import Bench
from classifiers.evaluation.bootstrap import ThreadBootstrap
from classifiers.evaluation.comparison import PERCENT
from classifiers.evaluation.metrics import SCORED_TRIAGE, mean
from classifiers.evaluation.ours import OurTriage
from classifiers.evaluation.tables import Cell, MetricTable
from classifiers.labels import TRIAGE_LABELS
from classifiers.records import Judgement, Record
from classifiers.text.sentences import Span


def without(record: Record[Text], spans: Collection[Span]) -> Record[Text]:
    shortened = record.own
    for field, start, end in sorted(spans, reverse=True):
        words = getattr(shortened, field)
        shortened = replace(shortened, **{field: words[:start] + words[end:]})
        moved = tuple(
            (part, left - (end - start), right - (end - start))
            if part == field and left >= end
            else (part, left, right)
            for part, left, right in shortened.quotations
        )
        shortened = replace(shortened, quotations=moved)
    return convert(record, lambda text: shortened if text is record.own else text)


def highlight_tables(bench: Bench) -> Iterator[MetricTable]:
    ours, examples = OurTriage(bench.models, bench.readings), bench.dataset.triage.measured
    chooser = random.Random(0)
    threads, whole, less_highlights, less_others = [], [], [], []
    for example, judged in zip(examples, ours.judge([e.record for e in examples]), strict=True):
        text = example.record.own
        spans = [(s.field, s.start, s.end) for s in text.own_sentences()]
        others = [span for span in spans if span not in judged.highlights]
        if judged.triage in SCORED_TRIAGE and 0 < len(judged.highlights) <= len(others):
            threads.append(example.thread)
            whole.append(judged)
            less_highlights.append(without(example.record, judged.highlights))
            less_others.append(
                without(example.record, chooser.sample(others, len(judged.highlights)))
            )

    def falls(shortened: list[Record[Text]]) -> list[float]:
        pairs = zip(whole, ours.judge(shortened), strict=True)
        return [
            _score(before, before.triage) - _score(after, before.triage) for before, after in pairs
        ]

    highlighted, other = np.array(falls(less_highlights)), np.array(falls(less_others))
    sample = ThreadBootstrap(threads)
    rows: list[list[Cell]] = [
        ["Mean fall without the highlighted sentences", sample.figure(mean, highlighted)],
        ["Mean fall without as many others", sample.figure(mean, other)],
        ["Difference", sample.figure(mean, highlighted - other, style="+.3f")],
        [
            "Messages where the first fall is larger",
            sample.figure(mean, highlighted > other, style=PERCENT),
        ],
    ]
    yield MetricTable(
        "Highlights",
        ["Measure", "Figure"],
        rows,
        f"The fall in the chance of the given label or a graver one, in the {len(whole):,} "
        "flagged messages that have enough other sentences to draw from at random.",
    )


def _score(judgement: Judgement, level: str) -> float:
    return sum(judgement.probabilities[TRIAGE_LABELS.index(level) :])
