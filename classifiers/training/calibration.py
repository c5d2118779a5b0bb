"""Calibrating the heads' chances on held-back labels, and choosing thresholds by cost."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from classifiers.arrays import Floats, softmax
from classifiers.heads.network import output_logits
from classifiers.heads.thresholds import Thresholds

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
# The share of other replies that may be called harmful, each of which opens a red case.
HARMFUL_FALSE_ALARMS = 0.02

Labels = NDArray[np.intp]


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
        for risk in (0.03, 0.05, 0.07, 0.1, 0.12, 0.15, 0.2)
    ]
    return min(candidates, key=lambda lines: costs[rows, lines.triage(chances)].sum())


def reply_thresholds(start: Thresholds, chances: Floats, truth: Labels) -> Thresholds:
    harmful = np.quantile(chances[truth != 3, 3], 1 - HARMFUL_FALSE_ALARMS)
    return replace(start, harmful=round(float(np.clip(harmful, 0.1, 0.6)), 3))
