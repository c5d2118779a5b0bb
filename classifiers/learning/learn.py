"""One round of learning: each part is trained, tested, and kept or dropped by itself."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache
from itertools import compress

import numpy as np

from classifiers.arrays import Floats
from classifiers.behaviour.suite import ReadCases
from classifiers.evaluation.metrics import among
from classifiers.heads.heads import Heads
from classifiers.learning import gate
from classifiers.learning.lessons import (
    ForumLessons,
    Lesson,
    LessonSplit,
    OutputLessons,
    hold_back,
    records_of,
)
from classifiers.learning.outputs import REPLY, TRIAGE, Output, given_labels
from classifiers.learning.refit import part_way, refit_forecast, refit_output, with_layer
from classifiers.learning.verdicts import PartVerdict
from classifiers.records import Reading, Record

STEPS = (1.0, 0.5, 0.25)  # shares of the fitted change, tried in turn
_MOST_UNLABELLED = 12_000  # half are anchors, and half show how far the new labels would drift
_LEARNED = ("triage", "triage.bias", "reply", "reply.bias")

# Given the heads in use and the new ones, the objections of the behaviour cases.
FloorCheck = Callable[[Heads, Heads], Iterable[str]]


def learn(
    shipped: Heads,
    current: Heads,
    material: ForumLessons,
    read_cases: Callable[[], ReadCases],
    read_written: Callable[[], Sequence[Record[Reading]]] = tuple,
    progress: Callable[[str, float], None] = lambda *_: None,
) -> tuple[Heads, list[PartVerdict]]:
    """`current` with the parts that passed. Each starts from `shipped`, so errors never add up."""

    # These two need the encoder, so each is put off until a part has got that far.
    written = cache(read_written)

    @cache
    def cases() -> ReadCases:
        progress("Running the behaviour checks", 0.45)
        return read_cases()

    def floors(in_use: Heads, new: Heads) -> Iterable[str]:
        return gate.broken_floors(shipped, in_use, new, cases())

    # A release can change the layers below the outputs, which an older version's parts rest on.
    start = shipped if _share_lower_layers(shipped, current) else current
    progress("Learning triage", 0.0)
    heads, triage = learn_output(start, current, TRIAGE, material.triage, floors, written)
    progress("Learning to rate replies", 0.5)
    heads, reply = learn_output(start, heads, REPLY, material.reply, floors, written)
    progress("Learning to forecast tone", 0.7)
    heads, forecast = learn_forecast(shipped, heads, material.follow_ups)
    return heads, [triage, reply, forecast]


def learn_output(
    start: Heads,
    current: Heads,
    output: Output,
    teaching: OutputLessons,
    floors: FloorCheck,
    written: Callable[[], Sequence[Record[Reading]]],
) -> tuple[Heads, PartVerdict]:
    # A label for what the models cannot read, such as another language, teaches them nothing.
    legible = among(given_labels(start, output, records_of(teaching.lessons)), output.labels)
    lessons = list(compress(teaching.lessons, legible))
    split = hold_back(lessons, output.needed, lambda label: label in output.telling)
    telling = sum(lesson.answer in output.telling for lesson in split.held)
    if telling < output.needed:
        lack = _too_few(output.needed, output.telling_words, telling)
        return current, PartVerdict(output.name, len(split.learned), len(split.held), (lack,))

    drawn = np.random.default_rng(0).permutation(len(teaching.unlabelled))[:_MOST_UNLABELLED]
    unlabelled = [teaching.unlabelled[row] for row in drawn]
    layer = refit_output(start, output, split.learned, unlabelled[::2], written())
    return step_toward(layer, start, current, output, split, unlabelled[1::2], floors, STEPS)


def step_toward(
    layer: dict[str, Floats],
    start: Heads,
    current: Heads,
    output: Output,
    split: LessonSplit[str],
    watched: Sequence[Record[Reading]],
    floors: FloorCheck,
    steps: Sequence[float],
) -> tuple[Heads, PartVerdict]:
    """The longest step that passes every test, or else `current` and why the whole one failed."""
    refusals = []
    for step in steps:
        new = with_layer(current, part_way(start, layer, step))
        verdict = gate.judge_output(current, new, output, split, watched)
        if verdict.adopted:
            verdict = replace(verdict, objections=tuple(floors(current, new)))
        if verdict.adopted:
            return new, verdict
        refusals.append(verdict)
    return current, refusals[0]


def learn_forecast(
    start: Heads, current: Heads, lessons: list[Lesson[float]]
) -> tuple[Heads, PartVerdict]:
    split = hold_back(lessons, gate.FOLLOW_UPS_NEEDED)
    if len(split.held) < gate.FOLLOW_UPS_NEEDED:
        lack = _too_few(gate.FOLLOW_UPS_NEEDED, "follow-ups by a thread's author", len(split.held))
        return current, PartVerdict("forecast", len(split.learned), len(split.held), (lack,))
    new = refit_forecast(start, current, split.learned)
    verdict = gate.judge_forecast(current, new, split)
    return new if verdict.adopted else current, verdict


def _too_few(needed: int, words: str, found: int) -> str:
    return (
        f"Too little to test on. It takes {needed} {words} in the latest half of the data, "
        f"which has {found}."
    )


def _share_lower_layers(one: Heads, other: Heads) -> bool:
    return all(
        name in other.network and np.array_equal(weights, other.network[name])
        for name, weights in one.network.items()
        if name not in _LEARNED
    )
