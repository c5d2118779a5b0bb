"""Everything that is fitted on top of the encoder, as one value that can be stored."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load, save

from classifiers.arrays import Floats, to_chances
from classifiers.errors import ModelError
from classifiers.heads.network import concern_inputs, hidden_layer, network_inputs, output_logits
from classifiers.heads.thresholds import Thresholds
from classifiers.labels import OUTPUTS
from classifiers.records import Reading, Record


class Chances(NamedTuple):
    """Each of `labels.OUTPUTS`: a row a record, and a column a label."""

    triage: Floats
    reply: Floats
    reasons: Floats
    concerns: Floats
    harms: Floats
    marks: Floats


@dataclass(frozen=True)
class Heads:
    fingerprint: str  # of the encoder whose vectors they were fitted on
    network: Mapping[str, Floats]
    gru: Mapping[str, Floats]
    thresholds: Thresholds

    def hidden(self, records: Sequence[Record[Reading]]) -> Floats:
        """The last layer before the outputs, which is what learning on site refits from."""
        return np.asarray(hidden_layer(self.network, network_inputs(records)))

    def chances(self, records: Sequence[Record[Reading]]) -> Chances:
        hidden = self.hidden(records)
        logits = {name: output_logits(self.network, hidden, name) for name in OUTPUTS}
        logits["concerns"] += concern_inputs(records) @ self.network["concerns.direct"]
        return Chances(*(to_chances(name, each) for name, each in logits.items()))

    @cached_property
    def version(self) -> str:
        return f"{self.fingerprint}-{hashlib.sha256(self.to_bytes()).hexdigest()[:6]}"

    def to_bytes(self) -> bytes:
        arrays: dict[str, NDArray[Any]] = {
            "fingerprint": np.frombuffer(self.fingerprint.encode(), np.uint8)
        }
        for name, value in asdict(self.thresholds).items():
            arrays[f"thresholds/{name}"] = np.array([value], np.float64)
        for part, weights in (("network", self.network), ("gru", self.gru)):
            for name, array in weights.items():
                arrays[f"{part}/{name}"] = np.ascontiguousarray(array, np.float32)
        return save(arrays)

    @classmethod
    def from_bytes(cls, blob: bytes) -> Self:
        try:
            arrays = load(blob)
        except SafetensorError as error:
            raise ModelError(
                "The stored heads are damaged. Go back to an earlier version."
            ) from error

        def part(prefix: str) -> dict[str, Floats]:
            return {
                name.removeprefix(prefix): array.astype(np.float64)
                for name, array in arrays.items()
                if name.startswith(prefix)
            }

        thresholds = Thresholds(**{name: v.item() for name, v in part("thresholds/").items()})
        fingerprint = arrays["fingerprint"].tobytes().decode()
        return cls(fingerprint, part("network/"), part("gru/"), thresholds)
