"""What is measured, and what the baselines may learn from: in a data folder, or in one file."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from classifiers.baselines.cache import content_key
from classifiers.data.examples import Example
from classifiers.data.folder import (
    DETAILED_LABELS,
    LABELS,
    LEFT_OUT_FORUM,
    OWN_LABELS,
    RECENT,
    for_fitting,
    load_examples,
)

FOLDS = 5
MOST_TONE_THREADS = 5000  # of an operator's file, which may hold a whole forum
_CONTROL = "other_threads"


class Fold(NamedTuple):
    train: list[Example]
    dev: list[Example]
    predicted: list[Example]


@dataclass(frozen=True)
class TaskFolds:
    measured: list[Example]
    folds: list[Fold]  # between them, they predict all that is measured or left out
    left_out: list[Example] = field(default_factory=list)  # of a forum that nothing learned from


@dataclass(frozen=True)
class Dataset:
    description: str
    examples: list[Example]  # every message, labelled or not
    triage: TaskFolds
    replies: TaskFolds
    tone: TaskFolds
    controls: list[Example] = field(default_factory=list)  # from forums that are not for support
    rated: list[Example] = field(default_factory=list)  # by people, on the C-SSRS
    recent: list[Example] = field(default_factory=list)  # whole threads, none picked for its words
    detailed: list[Example] = field(default_factory=list)  # with concerns, harms and marks
    other_languages: list[Example] = field(default_factory=list)
    traffic: list[Example] = field(default_factory=list)  # in which cases are counted


def folder_dataset(folder: Path, split: str) -> Dataset:
    examples = load_examples(folder)

    def labelled(chosen: list[Example]) -> TaskFolds:
        chosen = [e for e in chosen if e.label_file != DETAILED_LABELS and e.source != RECENT]
        # Both splits are predicted at once, so that one fit serves either.
        held_back = [e for e in chosen if e.split != "train" or e.community == LEFT_OUT_FORUM]
        return TaskFolds(
            measured=[e for e in chosen if e.split == split and e.label_file == LABELS],
            folds=[Fold(for_fitting(chosen, "train"), for_fitting(chosen, "dev"), held_back)],
            left_out=[e for e in chosen if e.community == LEFT_OUT_FORUM],
        )

    followed = [e for e in examples if e.follow_up and e.source not in (_CONTROL, RECENT)]
    last = [e for e in followed if e.last_follow_up and e.split != "train"]
    in_split = [e for e in examples if e.split == split]
    detailed = [e for e in in_split if e.marks is not None and e.label_file != OWN_LABELS]
    recent = [e for e in detailed if e.source == RECENT]
    triage = labelled([e for e in examples if e.triage])
    tuned = ", on which the methods were also tuned" if split == "dev" else ""
    return Dataset(
        f"the {split} split of the data folder{tuned}",
        examples,
        triage=triage,
        replies=labelled([e for e in examples if e.reply and e.is_reply]),
        tone=TaskFolds(
            [e for e in last if e.split == split],
            [Fold(for_fitting(followed, "train"), for_fitting(last, "dev"), last)],
        ),
        controls=[e for e in in_split if e.source == _CONTROL],
        rated=[e for e in in_split if e.cssrs is not None],
        recent=recent,
        detailed=detailed,
        other_languages=[e for e in in_split if e.risk is not None],
        traffic=recent or triage.measured,
    )


def own_dataset(examples: list[Example], description: str) -> Dataset:
    """Every label is measured, and the baselines are cross-validated by thread."""
    ended = {e.thread for e in examples if e.last_follow_up}
    drawn = set(_shuffled(ended)[:MOST_TONE_THREADS])
    return Dataset(
        description,
        examples,
        triage=_cross_validated([e for e in examples if e.triage]),
        replies=_cross_validated([e for e in examples if e.reply and e.is_reply]),
        tone=_cross_validated(
            [e for e in examples if e.follow_up and e.thread in drawn], lambda e: e.last_follow_up
        ),
        traffic=examples,
    )


def _cross_validated(
    examples: Sequence[Example], is_measured: Callable[[Example], bool] = lambda _: True
) -> TaskFolds:
    """Each fold is predicted by a fit that is tuned on the next fold and trained on the rest."""
    threads = _shuffled({example.thread for example in examples})
    fold_of = {thread: rank % FOLDS for rank, thread in enumerate(threads)}
    measured = list(filter(is_measured, examples))
    folds = [
        Fold(
            train=[e for e in examples if fold_of[e.thread] not in (fold, (fold + 1) % FOLDS)],
            dev=[e for e in measured if fold_of[e.thread] == (fold + 1) % FOLDS],
            predicted=[e for e in measured if fold_of[e.thread] == fold],
        )
        for fold in range(FOLDS)
    ]
    return TaskFolds(measured, folds)


def _shuffled(threads: set[str]) -> list[str]:
    return sorted(threads, key=lambda thread: content_key([thread]))
