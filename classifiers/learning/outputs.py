"""The two outputs that moderators' labels teach, and how they differ."""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from classifiers.arrays import Floats
from classifiers.evaluation import metrics
from classifiers.heads.heads import Heads
from classifiers.heads.judge import judge
from classifiers.labels import REPLY_LABELS, TRIAGE_LABELS, URGENT_LABELS
from classifiers.learning.lessons import Lesson, records_of
from classifiers.records import Reading, Record

_BATCH = 2000
_HARMLESS_OR_NOT = (("specific", "generic", "unhelpful"), ("harmful",))


class Output(NamedTuple):
    name: Literal["triage", "reply"]
    labels: tuple[str, ...]
    macro_f1: Callable[[ArrayLike, ArrayLike], float]
    # Unlabelled messages that the shipped heads gave these labels hold the fit in place...
    anchored: tuple[str, ...]
    # ...as to the chance of each of these groups of labels.
    groups: tuple[tuple[str, ...], ...]
    # Written cases hold only the grave lines in place, and leave the others to the team.
    written_groups: tuple[tuple[str, ...], ...]
    # The test needs so many held-back labels among `telling`.
    needed: int
    telling: tuple[str, ...]
    telling_words: str


TRIAGE = Output(
    "triage",
    TRIAGE_LABELS,
    metrics.macro_f1,
    anchored=("green", "crisis"),
    groups=tuple((label,) for label in TRIAGE_LABELS),
    written_groups=(("green", "amber"), ("red",), ("crisis",)),
    needed=20,
    telling=URGENT_LABELS,
    telling_words="messages labelled red or crisis",
)
REPLY = Output(
    "reply",
    REPLY_LABELS,
    metrics.reply_macro_f1,
    anchored=REPLY_LABELS,
    groups=_HARMLESS_OR_NOT,
    written_groups=_HARMLESS_OR_NOT,
    needed=40,
    telling=REPLY_LABELS,
    telling_words="labelled replies",
)


def given_labels(
    heads: Heads, output: Output, records: Sequence[Record[Reading]]
) -> NDArray[np.str_]:
    """As the product would give them, rules included; empty where it gives none."""
    judgements = (each for batch in _batches(records) for each in judge(heads, batch))
    return np.array([getattr(each, output.name) or "" for each in judgements], str)


def log_losses(heads: Heads, output: Output, lessons: Sequence[Lesson[str]]) -> Floats:
    batches = _batches(records_of(lessons))
    chances = np.concatenate([getattr(heads.chances(batch), output.name) for batch in batches])
    truth = [output.labels.index(lesson.answer) for lesson in lessons]
    return np.asarray(-np.log(chances[np.arange(len(truth)), truth].clip(min=1e-9)))


def hidden_of(heads: Heads, records: Sequence[Record[Reading]]) -> Floats:
    return np.concatenate([heads.hidden(batch) for batch in _batches(records)])


def _batches(records: Sequence[Record[Reading]]) -> Iterator[Sequence[Record[Reading]]]:
    return (records[start : start + _BATCH] for start in range(0, len(records), _BATCH))
