"""Arithmetic that several models share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from classifiers.labels import ONE_OF

# A NumPy array when scoring, a torch tensor when training. Networks use only what both have, so
# that each is written once and scoring needs no torch.
Tensor = Any
Floats = NDArray[np.float64]


def softmax(logits: NDArray[Any]) -> Floats:
    powers = np.exp(logits.astype(np.float64) - logits.max(axis=-1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=-1, keepdims=True))


def sigmoid(logits: NDArray[Any]) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(logits.astype(np.float64) / 2))


def to_chances(output: str, logits: NDArray[Any]) -> Floats:
    return softmax(logits) if output in ONE_OF else sigmoid(logits)


def urgency(chances: Tensor) -> Tensor:
    """What makes one window outrank another, from the chances of the four triage labels."""
    return 0.2 * chances[..., 1] + chances[..., 2] + 1.6 * chances[..., 3]
