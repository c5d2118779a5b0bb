"""The GRU that forecasts the tone of the thread author's next message."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from classifiers.arrays import Floats, Tensor
from classifiers.records import RECENT_MESSAGES, VECTOR_SIZE, Reading, Record

STEPS = RECENT_MESSAGES + 1
_REDUCED, _FACTS, _STATE = 62, 5, 64
QUANTILES = (0.1, 0.5, 0.9)

MATRICES = {
    "reduce": (VECTOR_SIZE, _REDUCED),
    "from_text": (_REDUCED, 3 * _STATE),
    "from_facts": (_FACTS, 3 * _STATE),
    "from_state": (_STATE, 3 * _STATE),
    "gates.bias": (3 * _STATE,),
    "output": (_STATE, len(QUANTILES) + 1),
    "output.bias": (len(QUANTILES) + 1,),
}


def history_arrays(
    records: Sequence[Record[Reading]],
) -> tuple[NDArray[np.float16], NDArray[np.float32], NDArray[np.intp]]:
    """Each distinct message's vector and facts, and each record's rows in them.

    Histories end at the last step. Row 0 is padding, and a message's first fact is 1.
    """
    rows: dict[tuple[int, bool], int] = {}
    vectors = [np.zeros(VECTOR_SIZE, np.float16)]
    facts = [[0.0] * _FACTS]
    steps = np.zeros((len(records), STEPS), np.intp)
    for number, record in enumerate(records):
        for step, (reading, by_author) in enumerate(record.history, STEPS - len(record.history)):
            key = id(reading), by_author
            if key not in rows:
                rows[key] = len(vectors)
                vectors.append(reading.mean)
                size = np.log(reading.cues["tokens"]) - 4
                facts.append([1, by_author, 2 * reading.tone, 2 * reading.tone * by_author, size])
            steps[number, step] = rows[key]
    return np.stack(vectors), np.array(facts, np.float32), steps


def run_gru(
    weights: Mapping[str, Tensor],
    vectors: Tensor,
    facts: Tensor,
    steps: Tensor,
    tanh: Callable[[Tensor], Tensor],
) -> Tensor:
    """The three quantiles and the weighted-L1 output, a row a record."""
    text = tanh(vectors @ weights["reduce"]) @ weights["from_text"]
    inputs = text + facts @ weights["from_facts"] + weights["gates.bias"]
    state = 0 * inputs[steps[:, 0], :_STATE]
    for step in range(STEPS):
        given, recalled = inputs[steps[:, step]], state @ weights["from_state"]
        gates = 0.5 + 0.5 * tanh((given + recalled)[:, : 2 * _STATE] / 2)  # the logistic function
        reset, update = gates[:, :_STATE], gates[:, _STATE:]
        candidate = tanh(given[:, 2 * _STATE :] + reset * recalled[:, 2 * _STATE :])
        present = facts[steps[:, step], :1]
        state = state + present * update * (candidate - state)
    return state @ weights["output"] + weights["output.bias"]


def forecast(weights: Mapping[str, Floats], records: Sequence[Record[Reading]]) -> Floats:
    """Low, median, high and weighted, a row a record."""
    outputs = run_gru(weights, *history_arrays(records), np.tanh)
    outputs[:, : len(QUANTILES)].sort(axis=1)
    return np.asarray(outputs.clip(-1, 1))
