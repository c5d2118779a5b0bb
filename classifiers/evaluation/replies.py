"""Replies: ours beside Kavuluru's method."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from classifiers.baselines.interface import Examples
from classifiers.baselines.kavuluru.classifier import BinaryKavuluru, Kavuluru
from classifiers.baselines.kavuluru.features import kavuluru_features
from classifiers.data.folder import LEFT_OUT_FORUM
from classifiers.evaluation import metrics
from classifiers.evaluation.bench import Answers, Bench, Method, answers
from classifiers.evaluation.comparison import PERCENT, MethodComparison, Metric, by_source
from classifiers.evaluation.metrics import fold_harmful
from classifiers.evaluation.ours import OURS, OurReplies
from classifiers.evaluation.tables import Cell, MetricTable
from classifiers.labels import REPLY_LABELS

FALSE_ALARMS = 0.02
_HARMFUL = REPLY_LABELS.index("harmful")
_ABLATION = {
    "the comment's n-grams and length": ("comment",),
    "all n-grams": ("comment", "post"),
    "n-grams and word categories": ("comment", "post", "categories"),
    "n-grams and discourse": ("comment", "post", "discourse"),
    "all features": ("comment", "post", "categories", "discourse"),
}


def _class_f1(label: str) -> Metric:
    return Metric(
        f"F1 of {label}",
        lambda truth, given, _: metrics.f1(fold_harmful(truth), fold_harmful(given), [label]),
    )


_MACRO_F1 = Metric("Macro-F1", lambda truth, given, _: metrics.reply_macro_f1(truth, given))
_HELPFUL_F1 = Metric(
    "Helpful against not, F1",
    lambda truth, given, _: metrics.f1(truth, given, [*metrics.HELPFUL, "helpful"]),
)
_HARM_MEASURES = (
    Metric("AUC", lambda truth, _, p: metrics.auc(truth == "harmful", p[:, _HARMFUL])),
    Metric(
        f"Found at {FALSE_ALARMS:.0%}",
        lambda truth, _, p: metrics.found_at(truth == "harmful", p[:, _HARMFUL], FALSE_ALARMS),
        PERCENT,
    ),
)


def reply_tables(bench: Bench) -> Iterator[MetricTable]:
    task, bank = bench.dataset.replies, kavuluru_features(bench.lexicon)

    def kavuluru(kind: type[Kavuluru], groups: Sequence[str]) -> Method:
        name = f"Kavuluru's method for {len(kind.classes_)} classes on {', '.join(groups)}"
        code = "baselines/kavuluru", "discourse"
        return bench.baseline(name, lambda: kind(bank, groups), task, *code)

    # The paper has one model for three classes and another for two. Ours answers both.
    on_three: dict[str, Method] = {OURS: partial(answers, OurReplies(bench.models, bench.readings))}
    on_two = dict(on_three)
    if bench.can_compare(task):
        on_three["Kavuluru"] = kavuluru(Kavuluru, [*bank.groups])
        on_two["Kavuluru"] = kavuluru(BinaryKavuluru, [*bank.groups])
    three, two = _compare(task.measured, on_three), _compare(task.measured, on_two)
    parts = {"all measured": three}
    yield _summary("Replies", three, two)
    yield _by_source(three, two)
    yield three.confusion("Reply confusion", REPLY_LABELS)
    if task.left_out:
        parts[f"{LEFT_OUT_FORUM}, left out"] = left_out = _compare(task.left_out, on_three)
        yield _summary("Replies on a forum left out", left_out, _compare(task.left_out, on_two))
    yield _harm(parts)
    if "Kavuluru" in on_three:
        always = np.full(len(task.measured), "helpful")
        rows: list[list[Cell]] = [
            ['always "helpful"', None, two.figure(_HELPFUL_F1, Answers(always, always))]
        ]
        for name, groups in _ABLATION.items():
            macro = three.figure(_MACRO_F1, kavuluru(Kavuluru, groups)(task.measured))
            helpful = two.figure(_HELPFUL_F1, kavuluru(BinaryKavuluru, groups)(task.measured))
            rows.append([name, macro, helpful])
        yield MetricTable(
            "Kavuluru's ablation", ["Features", _MACRO_F1.name, _HELPFUL_F1.name], rows
        )


def _compare(examples: Examples, methods: Mapping[str, Method]) -> MethodComparison:
    truth = np.array([example.reply for example in examples], str)
    return MethodComparison(
        examples, truth, {name: method(examples) for name, method in methods.items()}
    )


def _summary(title: str, three: MethodComparison, two: MethodComparison) -> MetricTable:
    each_class = [three.row(_class_f1(label)) for label in metrics.SCORED_REPLIES]
    rows = [three.row(_MACRO_F1), two.row(_HELPFUL_F1), *each_class]
    return MetricTable(title, three.header(), rows, "Harmful replies count as unhelpful.")


def _by_source(three: MethodComparison, two: MethodComparison) -> MetricTable:
    rows: list[list[Cell]] = [
        [name, measure.name, int(mask.sum()), *whole.where(mask).figures(measure)]
        for name, mask in by_source(three.examples)
        for whole, measure in ((three, _MACRO_F1), (two, _HELPFUL_F1))
    ]
    return MetricTable("Replies by source", ["Source", "Measure", "Messages", *three.answers], rows)


def _harm(parts: Mapping[str, MethodComparison]) -> MetricTable:
    rows: list[list[Cell]] = []
    for name, part in parts.items():
        ours, harmful = part.answers[OURS], part.truth == "harmful"
        flagged = [ours.given[mask] == "harmful" for mask in (harmful, ~harmful)]
        figures = [part.figure(measure, ours) for measure in _HARM_MEASURES]
        rows.append([name, *figures, *(f"{each.sum():,} of {len(each):,}" for each in flagged)])
    return MetricTable(
        "Harmful replies",
        ["Replies", *(m.name for m in _HARM_MEASURES), "Harmful flagged", "Others flagged"],
        rows,
        f"{OURS} alone. The share found is at the line that flags {FALSE_ALARMS:.0%} of the "
        "others; the counts are at the default line.",
    )
