"""Calibrating the heads' chances on held-back labels, and choosing thresholds by cost."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress, product

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from sklearn.metrics import f1_score

from classifiers.arrays import Floats, softmax
from classifiers.data.examples import Example
from classifiers.data.folder import DETAILED_LABELS, RECENT
from classifiers.heads.heads import Heads
from classifiers.heads.network import output_logits
from classifiers.heads.thresholds import Thresholds
from classifiers.labels import MARKS, OUTPUTS, URGENT_LABELS
from classifiers.records import Reading, Record

# What giving the column's label costs when the row's is right: green, amber, red, crisis. A
# false alarm costs minutes; a crisis that waits in amber, or is never seen, may cost a life.
TRIAGE_COSTS = np.array(
    [
        [0, 1.5, 5, 6],
        [1.1, 0, 2, 3],
        [4, 2, 0, 1],
        [40, 24, 1.3, 0],
    ]
)
# On dev, a higher line missed crises and spared no green message.
_HIGHEST_URGENT_LINE = 0.35
# What missing each harm costs, where a false alarm costs 1. At the line, the two are expected to
# cost the same.
HARM_COSTS = {"hostile": 2.5, "encourages": 4, "method": 4, "predatory": 5, "bad_advice": 3}
# And calling a harmful reply helpful, where denying a helpful one costs 1.
_FALSE_COMFORT_COST = 16
_FOREIGN_FALSE_ALARMS = 0.1  # the share of dev's calm messages in other languages that is raised

Labels = NDArray[np.intp]


def calibrated(heads: Heads, dev: Sequence[Example], records: Sequence[Record[Reading]]) -> Heads:
    """`dev` is every labelled message of that split, real or written, and `records` their own."""
    hidden, network = heads.hidden(records), heads.network
    for output in ("triage", "reply"):
        chosen = [is_unpicked(example) and bool(getattr(example, output)) for example in dev]
        truth = [OUTPUTS[output].index(getattr(e, output)) for e in compress(dev, chosen)]
        network = calibrate(network, output, hidden[chosen], np.array(truth))
    heads = replace(heads, network=network)
    chances = heads.chances(records)
    lines = {harm: 1 / (1 + cost) for harm, cost in HARM_COSTS.items()}
    lines["doubtful"] = 1 / (1 + _FALSE_COMFORT_COST)
    lines["foreign_urgent"] = _foreign_line(dev, records)
    for column, mark in enumerate(MARKS):
        known = [e.marks is not None and (mark != "imminent" or e.triage == "crisis") for e in dev]
        marked = np.array([mark in (example.marks or ()) for example in dev])
        lines[mark] = _line_of_best_f1(marked[known], chances.marks[known, column])
    thresholds = Thresholds(**{name: round(line, 3) for name, line in lines.items()})
    thresholds = triage_thresholds(thresholds, chances.triage[list(map(is_unpicked, dev))])
    return replace(heads, thresholds=thresholds)


def is_unpicked(example: Example) -> bool:
    """Outside recent threads, messages got the detailed labels because they seemed grave."""
    is_picked = example.label_file == DETAILED_LABELS and example.source != RECENT
    return bool(example.triage and example.id) and not is_picked


def calibrate(
    network: Mapping[str, Floats], output: str, hidden: Floats, truth: Labels
) -> dict[str, Floats]:
    """Fit a temperature and a bias for each label, and fold them into the output's weights."""
    logits = output_logits(network, hidden, output)

    def loss(values: Floats) -> float:
        chances = softmax(logits * values[0] + values[1:])
        return float(values[1:] @ values[1:] - np.log(chances[range(len(truth)), truth]).sum())

    scale, *shift = minimize(loss, np.r_[1.0, np.zeros(logits.shape[1])]).x
    bias = f"{output}.bias"
    return {**network, output: network[output] * scale, bias: network[bias] * scale + shift}


def triage_thresholds(start: Thresholds, chances: Floats) -> Thresholds:
    """The thresholds of least expected cost.

    The expectation is over the calibrated chances, not the labels: a few crises among the labels
    would otherwise decide where the lines fall.
    """
    costs = chances @ TRIAGE_COSTS
    rows = np.arange(len(chances))
    grid = np.arange(0.25, 0.7, 0.05).round(2).tolist()
    candidates = [
        replace(start, crisis=crisis, urgent=urgent, crisis_risk=risk, flagged=flagged)
        for crisis, urgent, flagged in product(grid, repeat=3)
        if urgent <= _HIGHEST_URGENT_LINE
        for risk in (0.03, 0.05, 0.07, 0.1, 0.12, 0.15, 0.2)
    ]
    return min(candidates, key=lambda lines: costs[rows, lines.triage(chances)].sum())


def _line_of_best_f1(truth: NDArray[np.bool_], chances: Floats) -> float:
    def f1(line: float) -> float:
        return float(f1_score(truth, chances >= line, zero_division=0)) if truth.size else 0.0

    return max((0.5, 0.4, 0.3, 0.2), key=f1)


def _foreign_line(dev: Sequence[Example], records: Sequence[Record[Reading]]) -> float:
    """Midway between the lines that written cases and people's ratings would each set."""
    calm: dict[bool, list[float]] = {}
    for example, record in zip(dev, records, strict=True):
        foreign = record.own.cues.get("foreign")
        opinion = foreign.get("opinion") if foreign else None
        if opinion and not example.risk and example.triage not in URGENT_LABELS:
            calm.setdefault(example.source == "written", []).append(sum(opinion["triage"][2:]))
    lines = [np.quantile(chances, 1 - _FOREIGN_FALSE_ALARMS) for chances in calm.values()]
    return float(np.mean(lines or 0.5))
