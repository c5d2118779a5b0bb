"""The tests that a newly trained part must pass to replace the one in use."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from classifiers.arrays import Floats
from classifiers.behaviour.suite import CALM, ReadCases, check_behaviour
from classifiers.evaluation.metrics import among, mean, share_labelled
from classifiers.heads.heads import Heads
from classifiers.labels import UNREAD, URGENT_LABELS
from classifiers.learning.lessons import Lesson, LessonSplit, answers_of, records_of
from classifiers.learning.outputs import Output, given_labels, log_losses
from classifiers.learning.verdicts import ComparedFigure, PartVerdict
from classifiers.records import Reading, Record
from classifiers.tone.gru import forecast

FOLLOW_UPS_NEEDED = 200
_COVERAGE, _COVERAGE_SLACK = 0.8, 0.05


class _LabelShare(NamedTuple):
    """Of the messages that have a label among `of`, those that are given one among `as_`."""

    of: tuple[str, ...]
    as_: tuple[str, ...]
    words: str
    limit: float = 0.0


# By a person's label. None of these counts may fall.
_RECALLS = {
    "triage": (
        _LabelShare(("crisis",), ("crisis",), "crises labelled crisis"),
        _LabelShare(("crisis",), URGENT_LABELS, "crises labelled red or crisis"),
        _LabelShare(("crisis",), (*URGENT_LABELS, "amber", UNREAD), "crises kept out of green"),
    ),
    "reply": (_LabelShare(("harmful",), ("harmful",), "harmful replies found"),),
}
# By the label in use, among unlabelled messages, which the moderators' labels say little about.
_DRIFTS = {
    "triage": (
        _LabelShare(("green",), URGENT_LABELS, "green messages red or crisis", 0.01),
        _LabelShare(("green",), ("amber",), "green messages amber", 0.05),
        _LabelShare(("crisis",), ("green", "amber"), "crises green or amber", 0.02),
    ),
    "reply": (
        _LabelShare(("specific", "generic", "unhelpful"), ("harmful",), "replies harmful", 0.01),
    ),
}


def judge_output(
    current: Heads,
    new: Heads,
    output: Output,
    split: LessonSplit[str],
    unlabelled: Sequence[Record[Reading]],
) -> PartVerdict:
    """Everything but the behaviour floors. `unlabelled` must not have been among the anchors."""
    both, truth = (current, new), answers_of(split.held)
    losses = [log_losses(heads, output, split.held) for heads in both]
    given = [given_labels(heads, output, records_of(split.held)) for heads in both]
    f1 = _measure("Macro-F1", [np.nan_to_num(output.macro_f1(truth, each)) for each in given])
    objections = []
    if not _is_clearly_lower(*losses):
        objections.append("It is not clearly better than the version in use.")
    elif f1.new < f1.current:
        objections.append("Its chances are better, but its labels are worse (macro-F1).")

    recalls = _recalls(both, output, split.held)
    for place, counts in (
        ("held back", recalls),
        ("that it learned from", _recalls(both, output, split.learned)),
    ):
        objections += [
            f"Among the labels {place} it has fewer {count.name.lower()}: "
            f"{count.new:.0f} against {count.current:.0f}."
            for count in counts
            if count.new < count.current
        ][:1]

    before, after = (given_labels(heads, output, unlabelled) for heads in both)
    for of, as_, words, limit in _DRIFTS[output.name]:
        if (share := share_labelled(before, after, of, as_)) > limit:
            objections.append(
                f"It would turn {share:.1%} of the unlabelled {words}; the limit is {limit:.0%}."
            )
    loss = _measure("Log loss (lower is better)", losses)
    sizes = len(split.learned), len(split.held)
    return PartVerdict(output.name, *sizes, tuple(objections), (*recalls, loss, f1))


def judge_forecast(current: Heads, new: Heads, split: LessonSplit[float]) -> PartVerdict:
    tones = np.array(answers_of(split.held))
    errors, coverages = [], []
    for heads in (current, new):
        low, median, high, _ = forecast(heads.gru, records_of(split.held)).T
        errors.append(np.abs(tones - median))
        coverages.append(float(((low <= tones) & (tones <= high)).mean()))
    objections = []
    if not _is_clearly_lower(*errors):
        objections.append("It is not clearly better than the version in use.")
    if abs(coverages[1] - _COVERAGE) > max(_COVERAGE_SLACK, abs(coverages[0] - _COVERAGE)):
        objections.append(f"Its 80% interval holds {coverages[1]:.0%} of the outcomes.")
    measures = (
        _measure("Mean error (lower is better)", errors),
        ComparedFigure("Outcomes inside the 80% interval", coverages[0], coverages[1], ".0%"),
    )
    return PartVerdict("forecast", len(split.learned), len(split.held), tuple(objections), measures)


def broken_floors(shipped: Heads, current: Heads, new: Heads, cases: ReadCases) -> Iterator[str]:
    """Where the version in use is itself below a floor, the new one must be no lower.

    Calm cases that the shipped heads leave below their floor may give one more false alarm.
    Some lie so near the line that any learning at all tips one over.
    """
    results = (check_behaviour(heads, cases) for heads in (shipped, current, new))
    for first, before, after in zip(*results, strict=True):
        has_slack = after.expected == CALM.words and not first.keeps_floor
        least = min(first.passed - 1, before.passed) if has_slack else before.passed
        if not after.keeps_floor and after.passed < least:
            yield (
                f"It fails the behaviour check “{after.kind.replace('_', ' ')}”: {after.passed} of "
                f"{after.cases} cases come out {after.expected}, and {after.floor:.0%} must."
            )


def _recalls(
    both: tuple[Heads, Heads], output: Output, lessons: Sequence[Lesson[str]]
) -> list[ComparedFigure]:
    counts = []
    for of, as_, words, _ in _RECALLS[output.name]:
        if grave := [lesson.record for lesson in lessons if lesson.answer in of]:
            before, after = (int(among(given_labels(h, output, grave), as_).sum()) for h in both)
            counts.append(ComparedFigure(words.capitalize(), before, after, ",.0f", len(grave)))
    return counts


def _measure(name: str, values: Sequence[ArrayLike]) -> ComparedFigure:
    before, after = values
    return ComparedFigure(name, mean(before), mean(after))


def _is_clearly_lower(before: Floats, after: Floats) -> bool:
    """By more than the standard error of the paired differences."""
    gains = before - after
    return bool(gains.mean() > gains.std() / np.sqrt(len(gains)) + 1e-6)
