"""Turning texts and labels into what the networks take, and the loss that they all learn by."""

from collections.abc import Callable, Sequence
from multiprocessing import Pool
from typing import TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from classifiers.data.examples import Example, Text
from classifiers.evaluation.metrics import auc, macro_f1, reply_macro_f1
from classifiers.labels import COLUMNS, ONE_OF, OUTPUTS, WIDTH
from classifiers.text.spelling import as_read
from classifiers.tone.vader import message_tone

Result = TypeVar("Result")

# A row a message, in `labels.COLUMNS`. An unknown target is NaN.
Targets = NDArray[np.float32]

RED, CRISIS = COLUMNS["triage"].stop - 2, COLUMNS["triage"].stop - 1
HARMFUL = COLUMNS["reply"].stop - 1
IMMINENT = COLUMNS["marks"].start
_TAG_WEIGHTS = {"reasons": 0.3, "concerns": 0.5, "harms": 0.7, "marks": 1.0}


def for_each(work: Callable[[Text], Result], texts: Sequence[Text]) -> dict[Text, Result]:
    with Pool() as pool:
        return dict(zip(texts, pool.map(work, texts, chunksize=500), strict=True))


def own_sentences(text: Text) -> list[str]:
    """The writer's own sentences, as the encoder is given them when scoring."""
    return [as_read(sentence.text) for sentence in text.own_sentences()]


def tone_of(text: Text) -> float:
    return message_tone(text.own_sentences())


def label_targets(examples: Sequence[Example]) -> Targets:
    targets = np.full((len(examples), WIDTH), np.nan, np.float32)
    for row, example in zip(targets, examples, strict=True):
        for output, labels in OUTPUTS.items():
            if (given := getattr(example, output)) is not None:
                present = {given} if output in ONE_OF else given
                row[COLUMNS[output]] = [label in present for label in labels]
        if example.second_triage:
            row[COLUMNS["triage"]] /= 2
            row[OUTPUTS["triage"].index(example.second_triage)] += 0.5
    return targets


def conditions(targets: Targets) -> Targets:
    """The chance of what each column supposes, as a concern supposes an urgent message."""
    known, supposed = np.nan_to_num(targets), np.ones_like(targets)
    supposed[:, COLUMNS["concerns"]] = known[:, [RED]] + known[:, [CRISIS]]
    supposed[:, COLUMNS["harms"]] = known[:, [HARMFUL]]
    supposed[:, IMMINENT] = known[:, CRISIS]
    return supposed


def cross_entropy(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """The mean over all rows, in which unknown targets count for nothing."""
    return -(targets.nan_to_num() * logits.float().log_softmax(-1)).sum(-1).mean()


def tag_loss(
    logits: torch.Tensor, targets: torch.Tensor, weights: torch.Tensor | float = 1.0
) -> torch.Tensor:
    """The same, for labels of which any number can hold."""
    each = functional.binary_cross_entropy_with_logits(
        logits.float(), targets.nan_to_num(), reduction="none"
    )
    return (each * targets.isfinite() * weights).sum(-1).mean()


def label_loss(logits: torch.Tensor, targets: torch.Tensor, supposed: torch.Tensor) -> torch.Tensor:
    """`supposed` is `conditions(targets)`."""
    losses = [
        cross_entropy(logits[:, at], targets[:, at])
        if output in ONE_OF
        else _TAG_WEIGHTS[output] * tag_loss(logits[:, at], targets[:, at], supposed[:, at])
        for output, at in COLUMNS.items()
    ]
    return torch.stack(losses).sum()


def to_chances(logits: torch.Tensor) -> Targets:
    parts = [
        logits[:, at].float().softmax(-1) if output in ONE_OF else logits[:, at].float().sigmoid()
        for output, at in COLUMNS.items()
    ]
    return torch.cat(parts, -1).cpu().numpy()


def summary(chances: Targets, examples: Sequence[Example]) -> str:
    """A line of progress: macro-F1 of the likeliest labels, log loss, the gravest's AUC."""
    truth, figures = label_targets(examples), []
    for output, f1 in (("triage", macro_f1), ("reply", reply_macro_f1)):
        known = np.isfinite(truth[:, COLUMNS[output].start])
        if known.any():
            right, given = truth[known, COLUMNS[output]], chances[known, COLUMNS[output]]
            labels = (np.array(OUTPUTS[output])[rows.argmax(1)] for rows in (right, given))
            loss = -np.log((right * given).sum(1)).mean()
            area = auc(right[:, -1] > 0, given[:, -1])
            figures.append(f"{output} F1 {f1(*labels):.3f}, loss {loss:.3f}, AUC {area:.3f}")
    return "; ".join(figures)
