"""Refitting the heads' network on the vectors of the quantised encoder."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression

from classifiers.arrays import Floats
from classifiers.data.examples import Example
from classifiers.heads.heads import Heads
from classifiers.heads.network import MATRICES, concern_inputs, hidden_layer, network_inputs
from classifiers.labels import COLUMNS, CONCERNS, WIDTH
from classifiers.records import Reading, Record
from classifiers.training.fitting import Weights, device, fit
from classifiers.training.preparation import Targets, conditions, label_loss, label_targets
from classifiers.training.student import all_logits, thin_vectors

_EPOCHS, _BATCH, _RATE = 2, 128, 2e-4
# How far a label is trusted against the chances that the network gave before. Written replies are
# blunter than real ones, and trusting them further flags harmless replies.
_REAL_TRUST, _WRITTEN_TRUST, _WRITTEN_REPLY_TRUST = 0.7, 0.9, 0.4
_WRITTEN_CONCERN_WEIGHT = 0.3

Records = Sequence[Record[Reading]]


def refit_heads(start: Heads, lessons: Sequence[Example], records: Records) -> Heads:
    """`records` are the lessons' own."""
    network = _refit_network(start, records, _targets(start, lessons, records))
    return replace(start, network=network | _fit_concerns(lessons, records))


def _targets(start: Heads, lessons: Sequence[Example], records: Records) -> Targets:
    labels, before = label_targets(lessons), np.hstack(start.chances(records))
    written = np.array([lesson.source == "written" for lesson in lessons])
    trust = np.full((len(lessons), WIDTH), _REAL_TRUST)
    trust[written] = _WRITTEN_TRUST
    trust[written, COLUMNS["reply"]] = _WRITTEN_REPLY_TRUST
    targets = np.where(np.isnan(labels), before, trust * labels + (1 - trust) * before)
    for output in ("reply", "harms"):
        targets[[not lesson.is_reply for lesson in lessons], COLUMNS[output]] = np.nan
    return targets.astype(np.float32)


def _refit_network(start: Heads, records: Records, targets: Targets) -> dict[str, Floats]:
    torch.manual_seed(0)
    model = Weights(start.network).to(device())
    columns = network_inputs(records).items()
    inputs = {name: torch.from_numpy(column).float().to(device()) for name, column in columns}
    wanted, supposed = (torch.from_numpy(a).to(device()) for a in (targets, conditions(targets)))
    batches = [rows for _ in range(_EPOCHS) for rows in torch.randperm(len(records)).split(_BATCH)]

    def loss_of(rows: torch.Tensor) -> torch.Tensor:
        thinned = thin_vectors({name: column[rows] for name, column in inputs.items()}, 0.1)
        hidden = hidden_layer(model.named(), thinned)
        return label_loss(all_logits(model.named(), hidden), wanted[rows], supposed[rows])

    fit(model, lambda step: batches[step:], loss_of, len(batches), _RATE)
    return model.arrays()


def _fit_concerns(lessons: Sequence[Example], records: Records) -> dict[str, Floats]:
    """Without the hidden layer. Rare ones are weighted up: most urgent posts are of suicide."""
    pairs = zip(lessons, records, strict=True)
    known = {e.record.own: (e, record) for e, record in pairs if e.concerns}.values()
    inputs = concern_inputs([record for _, record in known])
    weights = [_WRITTEN_CONCERN_WEIGHT if e.source == "written" else 1 for e, _ in known]
    direct, bias = np.zeros(MATRICES["concerns.direct"]), np.full(len(CONCERNS), -9.0)
    for column, concern in enumerate(CONCERNS):
        present = np.array([concern in (e.concerns or ()) for e, _ in known])
        if 0 < (share := present.mean()) < 1:
            emphasis = {True: share**-0.5 if share < 0.5 else 1, False: 1}
            fitted = LogisticRegression(C=0.1, class_weight=emphasis, max_iter=1000)
            fitted.fit(inputs, present, weights)
            direct[:, column], bias[column] = fitted.coef_[0], fitted.intercept_[0]
    unused = np.zeros(MATRICES["concerns"])
    return {"concerns": unused, "concerns.direct": direct, "concerns.bias": bias}
