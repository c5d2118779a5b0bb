"""The network that reads a message's vectors beside its context's."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from classifiers.arrays import Floats, Tensor
from classifiers.labels import LOWEST_PEAK, OUTPUTS, PEAKS
from classifiers.records import VECTOR_SIZE, Reading, Record
from classifiers.text.mentions import MENTIONED

HIDDEN = 256
_CONTEXT = 48
_PEAKS = PEAKS.stop - PEAKS.start
CONTEXT_ROLES = ("opener", "parent", "previous")

MATRICES = {
    "mean": (VECTOR_SIZE, HIDDEN),
    "deciding": (VECTOR_SIZE, HIDDEN),
    "flags": (5, HIDDEN),
    "likeness": (VECTOR_SIZE, HIDDEN),
    "peaks": (_PEAKS, HIDDEN),
    **{f"{role}.narrow": (VECTOR_SIZE, _CONTEXT) for role in CONTEXT_ROLES},
    **{f"{role}.widen": (_CONTEXT, HIDDEN) for role in CONTEXT_ROLES},
    "first.bias": (HIDDEN,),
    "concerns.direct": (VECTOR_SIZE + _PEAKS + len(MENTIONED), len(OUTPUTS["concerns"])),
    "second": (HIDDEN, HIDDEN),
    "second.bias": (HIDDEN,),
    **{name: (HIDDEN, len(labels)) for name, labels in OUTPUTS.items()},
    **{f"{name}.bias": (len(labels),) for name, labels in OUTPUTS.items()},
}


def record_flags(record: Record[Any]) -> list[bool]:
    return [
        record.by_thread_author,
        record.opener is not None,
        record.parent is not None,
        record.parent is not None and record.parent is record.opener,
        record.previous is not None,
    ]


def network_inputs(records: Sequence[Record[Reading]]) -> dict[str, Floats]:
    absent = np.zeros(VECTOR_SIZE, np.float16)
    columns: dict[str, list[Any]] = {
        "mean": [record.own.mean for record in records],
        "deciding": [record.own.deciding for record in records],
        "peaks": [record.own.cues["peaks"] for record in records],
        "flags": [record_flags(record) for record in records],
    }
    for role in CONTEXT_ROLES:
        readings = (getattr(record, role) for record in records)
        columns[role] = [absent if reading is None else reading.deciding for reading in readings]
    # In double precision, what the batch does to rounding is far below the digits that are kept.
    return {name: np.array(rows, np.float64) for name, rows in columns.items()}


def concern_inputs(records: Sequence[Record[Reading]]) -> Floats:
    """The hidden layer keeps too little of a message's subject to tell the rare concerns apart."""
    means = np.array([record.own.mean for record in records], np.float64)
    peaks = np.array([record.own.cues["peaks"] for record in records])
    mentions = np.array([r.own.cues.get("mentions", [0] * len(MENTIONED)) for r in records])
    return np.hstack([means, peaks / 3, 3 * np.log1p(mentions)])


def hidden_layer(weights: Mapping[str, Tensor], inputs: Mapping[str, Tensor]) -> Tensor:
    total = weights["first.bias"] + (inputs["mean"] * inputs["opener"]) @ weights["likeness"]
    for name in ("mean", "deciding", "flags"):
        total = total + inputs[name] @ weights[name]
    total = total + (1 - inputs["peaks"] / LOWEST_PEAK) @ weights["peaks"]
    for role in CONTEXT_ROLES:
        total = total + inputs[role] @ weights[f"{role}.narrow"] @ weights[f"{role}.widen"]
    first = total.clip(min=0)
    return first + (first @ weights["second"] + weights["second.bias"]).clip(min=0)


def output_logits(weights: Mapping[str, Tensor], hidden: Tensor, output: str) -> Tensor:
    return hidden @ weights[output] + weights[f"{output}.bias"]
