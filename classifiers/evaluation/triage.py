"""Triage: ours beside Cohan's method."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from classifiers.arrays import Floats
from classifiers.baselines.cohan.classifier import Cohan
from classifiers.baselines.cohan.features import cohan_features
from classifiers.baselines.interface import Examples, Labels
from classifiers.data.folder import LEFT_OUT_FORUM
from classifiers.evaluation import metrics
from classifiers.evaluation.bench import Bench, Method, answers
from classifiers.evaluation.bootstrap import ThreadBootstrap
from classifiers.evaluation.comparison import PERCENT, MethodComparison, Metric, by_source
from classifiers.evaluation.metrics import among, mean
from classifiers.evaluation.ours import OURS, OurTriage
from classifiers.evaluation.tables import Cell, MetricTable
from classifiers.labels import TRIAGE_LABELS, UNREAD, URGENT_LABELS

_GRAVE_CSSRS = 4


def _f1(name: str, labels: Sequence[str]) -> Metric:
    return Metric(name, lambda truth, given, _: metrics.f1(truth, given, labels))


def _share(name: str, labels: Sequence[str]) -> Metric:
    return Metric(name, lambda _, given, __: mean(among(given, labels)), PERCENT)


def _urgency(truth: Labels, chances: Floats) -> tuple[Floats, Floats]:
    is_urgent = among(truth, URGENT_LABELS).astype(float)
    return is_urgent, chances @ among(TRIAGE_LABELS, URGENT_LABELS)


MACRO_F1 = Metric("Macro-F1", lambda truth, given, _: metrics.macro_f1(truth, given))
_PAPERS_MEASURES = (
    MACRO_F1,
    _f1("Flagged F1", metrics.SCORED_TRIAGE),
    _f1("Urgent F1", URGENT_LABELS),
)
_CALIBRATION = Metric(
    "Calibration error of P(urgent)",
    lambda truth, _, chances: metrics.calibration_error(*_urgency(truth, chances)),
)
_CRISES_URGENT = _share("Crises labelled red or crisis", URGENT_LABELS)
_GREENS_URGENT = _share("Greens labelled red or crisis", URGENT_LABELS)


def triage_tables(bench: Bench) -> Iterator[MetricTable]:
    task, ours = bench.dataset.triage, OurTriage(bench.models, bench.readings)
    bank = cohan_features(bench.lexicon)

    def cohan(groups: Sequence[str], boosting: bool = False) -> Method:
        name = f"Cohan's method on {', '.join(groups)}{', with boosting' * boosting}"
        return bench.baseline(name, lambda: Cohan(bank, groups, boosting), task, "baselines/cohan")

    methods: dict[str, Method] = {OURS: partial(answers, ours)}
    if bench.can_compare(task):
        methods["Cohan"] = cohan([*bank.groups], boosting=True)
    measured = _compare(task.measured, methods)
    yield _summary("Triage", measured)
    yield _by_part(measured)
    yield measured.confusion("Triage confusion", TRIAGE_LABELS)
    yield _calibration(measured)
    if task.left_out:
        note = f"All labels of {LEFT_OUT_FORUM}, on which no method was trained or tuned."
        yield _summary("Triage on a forum left out", _compare(task.left_out, methods), note)
    if bench.dataset.controls or bench.dataset.rated:
        yield _outside_checks(bench, ours)
    if "Cohan" in methods:
        groups = [*bank.groups]
        rows: list[list[Cell]] = []
        for count, group in enumerate(groups, 1):
            alone = cohan([*dict.fromkeys((groups[0], group))])(task.measured)
            so_far = cohan(groups[:count])(task.measured)
            figures = [measured.figure(measure, so_far) for measure in _PAPERS_MEASURES]
            rows.append([group, measured.figure(MACRO_F1, alone), *figures])
        boosted = [measured.figure(m, measured.answers["Cohan"]) for m in _PAPERS_MEASURES]
        yield MetricTable(
            "Cohan's ablation",
            ["Added", "Macro-F1, alone", *(measure.name for measure in _PAPERS_MEASURES)],
            [*rows, ["boosting", None, *boosted]],
            "Each group is added alone to the body words, and then to all the groups above it.",
        )


def _compare(examples: Examples, methods: Mapping[str, Method]) -> MethodComparison:
    truth = np.array([example.triage for example in examples], str)
    return MethodComparison(
        examples, truth, {name: method(examples) for name, method in methods.items()}
    )


def _summary(title: str, whole: MethodComparison, note: str = "") -> MetricTable:
    crises = whole.where(whole.truth == "crisis")
    comments = crises.where(np.array([not e.record.opens for e in crises.examples], bool))
    rows = [
        crises.row(_CRISES_URGENT),
        comments.row(_CRISES_URGENT._replace(name="The same, among comments")),
        crises.row(_share("Crises labelled green", ["green"])),
        whole.where(whole.truth == "green").row(_GREENS_URGENT),
        *map(whole.row, _PAPERS_MEASURES),
        *(whole.row(_f1(f"F1 of {label}", [label])) for label in metrics.SCORED_TRIAGE[::-1]),
        whole.row(_CALIBRATION),
        whole.row(_share("Left unread", [UNREAD])),
    ]
    return MetricTable(title, whole.header(), rows, note)


def _by_part(whole: MethodComparison) -> MetricTable:
    opens = np.array([example.record.opens for example in whole.examples])
    rows = []
    for name, mask in [*by_source(whole.examples), ("posts", opens), ("comments", ~opens)]:
        part = whole.where(mask)
        row: list[Cell] = [name, len(part.truth), *part.figures(MACRO_F1)]
        for label in ("crisis", "green"):
            given = part.answers[OURS].given[part.truth == label]
            row.append(f"{among(given, URGENT_LABELS).sum():,} of {len(given):,}")
        rows.append(row)
    columns = ["Part", "Messages", *whole.answers, "Crises urgent", "Greens urgent"]
    return MetricTable("Triage by source", columns, rows, f"Macro-F1. The counts are {OURS}'s.")


def _calibration(whole: MethodComparison) -> MetricTable:
    bins = metrics.calibration_bins(*_urgency(whole.truth, whole.answers[OURS].chances))
    rows: list[list[Cell]] = [
        [f"{low:.1f} to {high:.1f}", messages, f"{predicted:.3f}", f"{observed:.3f}"]
        for low, high, messages, predicted, observed in bins
    ]
    return MetricTable(
        "Calibration", ["P(urgent)", "Messages", "Mean chance", "Share urgent"], rows
    )


def _outside_checks(bench: Bench, ours: OurTriage) -> MetricTable:
    grave = [example for example in bench.dataset.rated if (example.cssrs or 0) >= _GRAVE_CSSRS]
    rows: list[list[Cell]] = []
    for name, examples, scale, style in (
        ("Urgent flags per 1,000 messages of other_threads", bench.dataset.controls, 1000, ".1f"),
        (f"Urgent, of posts that people rated C-SSRS {_GRAVE_CSSRS} or more", grave, 1, PERCENT),
    ):
        flags = scale * among(ours.predict(examples), URGENT_LABELS)
        figure = ThreadBootstrap([e.thread for e in examples]).figure(mean, flags, style=style)
        rows.append([name, len(examples), figure])
    return MetricTable("Triage without our labels", ["Measure", "Messages", OURS], rows)
