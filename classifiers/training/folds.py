"""Cross-validation of harmful replies, of which a single split holds too few to measure.

Each fold trains the encoder afresh on labels alone, since the teachers have seen every fold.
"""

import zlib
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from classifiers.encoder.windows import load_tokenizer
from classifiers.labels import REPLY_LABELS
from classifiers.training.batches import Material
from classifiers.training.lessons import Lessons
from classifiers.training.preparation import COLUMNS
from classifiers.training.student import train_student

FOLDS, FOLD_STEPS, _RATE = 5, 250, 2e-4
_FALSE_ALARMS = 0.02


def cross_validate_harmful(lessons: Lessons, base_dir: Path, steps: int) -> str:
    replies = [e for e in (*lessons["labelled"], *lessons["written"]) if e.reply]
    material = Material(replies, load_tokenizer(base_dir), work=None)
    # Threads stay whole. Written cases are always trained on, and never measured.
    folds = np.array([zlib.crc32(e.thread.encode()) % FOLDS if e.id else -1 for e in replies])
    chances = np.zeros(len(replies))
    for fold in range(FOLDS):
        held_back = np.flatnonzero(folds == fold).tolist()
        student = train_student(material, 1.0 * (folds != fold), [], base_dir, steps, _RATE)
        found = student.chances(material, held_back)[:, COLUMNS["reply"]]
        chances[held_back] = found[:, REPLY_LABELS.index("harmful")]

    harmful = np.array([example.reply == "harmful" for example in replies])
    lines = []
    for name, chosen in (
        ("all real replies", folds >= 0),
        ("the data folder's labels", np.array([bool(e.id) and not e.added for e in replies])),
        ("support threads", np.array([e.source == "support_threads" for e in replies])),
    ):
        truth, given = harmful[chosen], chances[chosen]
        found_share = np.mean(given[truth] > np.quantile(given[~truth], 1 - _FALSE_ALARMS))
        area = roc_auc_score(truth, given)
        lines.append(
            f"Harmful, {name} ({truth.sum()} of {len(truth)}): AUC {area:.3f}, "
            f"{found_share:.0%} found with {_FALSE_ALARMS:.0%} of the others flagged"
        )
    return "\n".join(lines)
