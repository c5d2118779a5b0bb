"""Refitting the heads to a forum's labels and threads, close to where they started.

Moderators mostly label what was flagged, and a green message only when it is wrong. Fitted to those
alone, a layer would conclude that most messages are urgent. So unlabelled messages take part as
anchors, each asking to keep the chances that it had. So do written cases, for the kinds of message
that are too rare in a forum to be among those.
"""

import random
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
from scipy.optimize import minimize

from classifiers.arrays import Floats, softmax
from classifiers.data.reading import read_records
from classifiers.encoder.reader import Reader
from classifiers.evaluation.metrics import among
from classifiers.heads.heads import Heads
from classifiers.heads.network import output_logits
from classifiers.learning.lessons import Lesson, answers_of, hold_back, records_of
from classifiers.learning.outputs import Output, given_labels, hidden_of
from classifiers.records import Reading, Record
from classifiers.training.fiction import written_examples

# Chosen on the dev split, by `benchmarks/learning.py DATA_FOLDER tune`.
PULL = 3.0  # toward the starting weights; it stays the same as labels add up, and so yields
ANCHORING = 3.0  # what the anchors weigh together, against the labels together
WRITTEN_WEIGHT = 1.0  # of each written case, against one label
FORECAST_RATE = 5e-4
FORECAST_EPOCHS = 3

WRITTEN_SAMPLE = 1500
_TINY = 1e-12


def refit_output(
    start: Heads,
    output: Output,
    lessons: Sequence[Lesson[str]],
    unlabelled: Sequence[Record[Reading]],
    written: Sequence[Record[Reading]] = (),
    pull: float = PULL,
    anchoring: float = ANCHORING,
    written_weight: float = WRITTEN_WEIGHT,
) -> dict[str, Floats]:
    """The output's new weights, by their names in the network."""
    is_anchor = among(given_labels(start, output, unlabelled), output.anchored)
    anchors = list(compress(unlabelled, is_anchor))
    written = list(compress(written, among(given_labels(start, output, written), output.labels)))
    hidden = hidden_of(start, [*records_of(lessons), *anchors, *written])
    count, from_forum = len(lessons), len(lessons) + len(anchors)
    logits = output_logits(start.network, hidden, output.name)
    # Centred and scaled, so that the pull means the same for any network.
    centre = hidden[:from_forum].mean(axis=0)
    scale = np.sqrt(hidden[:from_forum].var(axis=0).sum()) + _TINY
    features = np.c_[(hidden - centre) / scale, np.ones(len(hidden))]

    truth = np.eye(len(output.labels))[[output.labels.index(each.answer) for each in lessons]]
    anchor_weight = min(1.0, anchoring * count / max(len(anchors), 1))
    by_anchors, by_written = (
        np.array([[label in group for group in groups] for label in output.labels], float)
        for groups in (output.groups, output.written_groups)
    )
    before = softmax(logits)
    # Which rows, which labels count as one, and the weighted chances that those groups should have.
    terms = [(slice(count), np.eye(len(output.labels)), truth)] + [
        (rows, groups, weight * before[rows] @ groups)
        for rows, groups, weight in (
            (slice(count, from_forum), by_anchors, anchor_weight),
            (slice(from_forum, None), by_written, written_weight),
        )
    ]

    def loss_and_slope(flat: Floats) -> tuple[float, Floats]:
        chances = softmax(logits + features @ flat.reshape(features.shape[1], -1))
        loss, errors = pull * flat @ flat / 2, np.empty_like(chances)
        for rows, groups, wanted in terms:
            grouped = chances[rows] @ groups + _TINY
            loss -= (wanted * np.log(grouped)).sum()
            weights = wanted.sum(axis=1, keepdims=True)
            errors[rows] = chances[rows] * (weights - (wanted / grouped) @ groups.T)
        return float(loss), (features.T @ errors).ravel() + pull * flat

    unchanged = np.zeros(features.shape[1] * len(output.labels))
    fitted = minimize(loss_and_slope, unchanged, jac=True, method="L-BFGS-B").x
    change = fitted.reshape(features.shape[1], -1)
    slopes, bias = change[:-1] / scale, f"{output.name}.bias"
    return {
        output.name: start.network[output.name] + slopes,
        bias: start.network[bias] + change[-1] - centre @ slopes,
    }


def refit_forecast(
    start: Heads, current: Heads, lessons: Sequence[Lesson[float]], rate: float = FORECAST_RATE
) -> Heads:
    """`current` with a GRU tuned from `start`'s. The latest lessons set the interval's width."""
    import torch  # here, so that only a process that gets this far loads it

    from classifiers.training.forecaster import calibrate_interval, fit_forecaster

    torch.set_num_threads(1)  # as fast for so small a network, and leaves the scorer its cores
    fitting, latest = hold_back(lessons)
    tones = np.array(answers_of(fitting))
    gru = fit_forecaster(records_of(fitting), tones, start.gru, FORECAST_EPOCHS, rate)
    if latest:
        gru = calibrate_interval(gru, records_of(latest), np.array(answers_of(latest)))
    return Heads.from_bytes(replace(current, gru=gru).to_bytes())


def read_written(reader: Reader) -> list[Record[Reading]]:
    """A fixed sample of the written training cases. No behaviour case is among them."""
    examples = random.Random(0).sample(written_examples(), WRITTEN_SAMPLE)
    return read_records(reader, [each.record for each in examples], history=False)


def part_way(start: Heads, layer: dict[str, Floats], step: float) -> dict[str, Floats]:
    return {name: (1 - step) * start.network[name] + step * end for name, end in layer.items()}


def with_layer(heads: Heads, layer: dict[str, Floats]) -> Heads:
    """Rounded as the store will round it, so that what is tested is what is used."""
    return Heads.from_bytes(replace(heads, network={**heads.network, **layer}).to_bytes())
