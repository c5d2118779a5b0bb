"""Turning texts and labels into what both networks take."""

from collections.abc import Callable, Sequence
from multiprocessing import Pool
from typing import TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from classifiers.data.examples import Example, Text
from classifiers.labels import LEARNED_REASONS, REPLY_LABELS, TRIAGE_LABELS
from classifiers.text.spelling import respell, tidy
from classifiers.tone.vader import message_tone

Result = TypeVar("Result")

# The columns of a row of targets, or of logits. An unknown target is NaN.
COLUMNS = {"triage": slice(0, 4), "reply": slice(4, 8), "reasons": slice(8, 13)}
WIDTH = 13
Targets = NDArray[np.float32]


def for_each(work: Callable[[Text], Result], texts: Sequence[Text]) -> dict[Text, Result]:
    with Pool() as pool:
        return dict(zip(texts, pool.map(work, texts, chunksize=500), strict=True))


def own_sentences(text: Text) -> list[str]:
    """The writer's own sentences, as the encoder is given them when scoring."""
    return [respell(tidy(sentence.text)) for sentence in text.own_sentences()]


def tone_of(text: Text) -> float:
    return message_tone(text.own_sentences())


def label_targets(examples: Sequence[Example]) -> Targets:
    targets = np.full((len(examples), WIDTH), np.nan, np.float32)
    for row, example in zip(targets, examples, strict=True):
        if example.triage:
            row[COLUMNS["triage"]] = [label == example.triage for label in TRIAGE_LABELS]
        if example.reply:
            row[COLUMNS["reply"]] = [label == example.reply for label in REPLY_LABELS]
        if example.reasons is not None:
            row[COLUMNS["reasons"]] = [reason in example.reasons for reason in LEARNED_REASONS]
    return targets


def cross_entropy(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """The mean over all rows, in which unknown targets count for nothing."""
    return -(targets.nan_to_num() * logits.float().log_softmax(-1)).sum(-1).mean()


def label_loss(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    triage, reply, reasons = COLUMNS.values()
    each_reason = functional.binary_cross_entropy_with_logits(
        logits[:, reasons].float(), targets[:, reasons].nan_to_num(), reduction="none"
    )
    return (
        cross_entropy(logits[:, triage], targets[:, triage])
        + cross_entropy(logits[:, reply], targets[:, reply])
        + 2 * (each_reason * targets[:, reasons].isfinite()).mean()
    )


def to_chances(logits: torch.Tensor) -> Targets:
    triage, reply, reasons = (logits[:, columns].float() for columns in COLUMNS.values())
    return torch.cat([triage.softmax(-1), reply.softmax(-1), reasons.sigmoid()], -1).cpu().numpy()


def summary(chances: Targets, examples: Sequence[Example]) -> str:
    """A line of progress: macro-F1 and log loss of the likeliest labels."""
    from sklearn.metrics import f1_score

    truth, figures = label_targets(examples), []
    for name, scored in (("triage", [1, 2, 3]), ("reply", [0, 1, 2])):
        known = np.isfinite(truth[:, COLUMNS[name].start])
        right, given = truth[known, COLUMNS[name]], chances[known, COLUMNS[name]]
        labels = (np.minimum(rows.argmax(1), scored[-1]) for rows in (right, given))
        f1 = f1_score(*labels, labels=scored, average="macro", zero_division=0)
        figures.append(f"{name} F1 {f1:.3f}, loss {-np.log((right * given).sum(1)).mean():.3f}")
    return "; ".join(figures)
