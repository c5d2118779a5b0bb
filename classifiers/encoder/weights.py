"""Where the encoders' weights come from: a public base, and our difference from it."""

import hashlib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from classifiers.errors import ModelError


class BaseEncoder(NamedTuple):
    """A public model on the Hugging Face hub."""

    name: str
    model: str
    revision: str
    sha256: str  # of its weights
    vocabulary: str
    vocabulary_sha256: str
    difference: str  # the file that we ship, if any
    subfolder: str  # of the folder that an operator names

    @property
    def files(self) -> tuple[str, ...]:
        return "config.json", "model.safetensors", self.vocabulary


ENGLISH = BaseEncoder(
    "english",
    "sentence-transformers/all-MiniLM-L6-v2",
    "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
    "tokenizer.json",
    "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037",
    "encoder.safetensors",
    "",
)
MULTILINGUAL = BaseEncoder(
    "multilingual",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
    "sentencepiece.bpe.model",
    "cfc8146abe2a0488e9e2a0c56de7952f7c11ab059eca145a0a727afce0db2865",
    "multilingual.safetensors",
    "multilingual",
)
BASES = {base.name: base for base in (ENGLISH, MULTILINGUAL)}
# Optional, and used as it comes. It gives no score, so it is no part of the fingerprint.
NAMES = BaseEncoder(
    "names",
    "dslim/bert-base-NER-uncased",
    "301540b48433e31000058882c971ddd7bc726547",
    "cb4581a5ae49cdb280c0cc111dd4f5ecb282526a3fe20fa2572827fc223a6e93",
    "vocab.txt",
    "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3",
    "",
    "names",
)

SHIPPED = Path(__file__).parents[1] / "weights"
HEADS_FILE = "heads.safetensors"

# Raise this with any change to the code that gives other readings for the same text.
READING_REVISION = 3

Arrays = dict[str, NDArray[np.float32]]


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def fingerprint(weights_dir: Path = SHIPPED) -> str:
    parts = [f"{base.sha256} {digest(weights_dir / base.difference)}" for base in BASES.values()]
    return hashlib.sha256(f"{' '.join(parts)} {READING_REVISION}".encode()).hexdigest()[:12]


def find_base(named_dir: Path | None, base: BaseEncoder = ENGLISH) -> Path:
    """The folder of a base encoder: in the operator's, or else a download from the hub."""
    if named_dir is None:
        from huggingface_hub import hf_hub_download

        try:
            paths = [
                hf_hub_download(base.model, name, revision=base.revision) for name in base.files
            ]
        except Exception as error:  # the hub raises its own, its HTTP client's and the system's
            raise ModelError(
                f"Could not download {base.model} from huggingface.co ({type(error).__name__}). "
                "Check the connection, or name a folder that holds it in LIGHTKEEPER_BASE_MODEL."
            ) from error
        return Path(paths[0]).parent
    folder = named_dir / base.subfolder
    if missing := [name for name in base.files if not (folder / name).is_file()]:
        raise ModelError(f"{folder} lacks {', '.join(missing)} of {base.model}.")
    return folder


def save_difference(
    path: Path,
    before: Mapping[str, NDArray[np.float32]],
    tuned: Arrays,
    readouts: Arrays,
    rank: int | None = None,
) -> None:
    """Keep what training changed, and the new `readouts`.

    A matrix is kept as int8 with a scale a row or, if its change has a low `rank`, as two factors.
    """
    kept: dict[str, NDArray[np.generic]] = {f"readout.{k}": v for k, v in readouts.items()}
    for name, weights in tuned.items():
        change = weights - before[name].astype(np.float32)
        if not change.any():
            continue
        if change.ndim == 1:
            kept[name] = change
        elif rank:
            left, sizes, right = np.linalg.svd(change, full_matrices=False)
            kept[name] = (left * sizes)[:, :rank].astype(np.float16)
            kept[f"factor.{name}"] = right[:rank].astype(np.float16)
        else:
            scale = np.maximum(np.abs(change).max(axis=1, keepdims=True), 1e-12) / 127
            kept[name] = np.round(change / scale).astype(np.int8)
            kept[f"scale.{name}"] = scale.astype(np.float32)
    save_file({name: np.ascontiguousarray(array) for name, array in kept.items()}, path)


def load_tuned(base_dir: Path, weights_dir: Path, base: BaseEncoder = ENGLISH) -> Arrays:
    """The fine-tuned encoder's weights, with its readouts."""
    base_file = base_dir / "model.safetensors"
    if digest(base_file) != base.sha256:
        raise ModelError(
            f"{base_file} is damaged, or is not {base.model} at revision {base.revision}. "
            "Remove it and download it again."
        )
    weights = load_file(base_file)
    if not base.difference:
        return {
            name.removeprefix("bert.").replace("classifier.", "readout.tags."): array
            for name, array in weights.items()
        }
    difference = load_file(weights_dir / base.difference)
    for name, change in difference.items():
        if name.startswith("readout."):
            weights[name] = change
        elif (factor := difference.get(f"factor.{name}")) is not None:
            weights[name] = weights[name] + np.matmul(change, factor, dtype=np.float32)
        elif name in weights:
            weights[name] = weights[name] + change * difference.get(f"scale.{name}", 1)
    return weights
