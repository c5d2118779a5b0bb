"""Where the encoder's weights come from: a public base, and our difference from it."""

import hashlib
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from classifiers.errors import ModelError

BASE_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
BASE_REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
BASE_FILES = ("config.json", "model.safetensors", "tokenizer.json")
BASE_SHA256 = "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db"

SHIPPED = Path(__file__).parents[1] / "weights"
ENCODER_FILE = "encoder.safetensors"
HEADS_FILE = "heads.safetensors"

# Raise this with any change to the code that gives other readings for the same text.
READING_REVISION = 1

Arrays = dict[str, NDArray[np.float32]]


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def fingerprint(weights_dir: Path = SHIPPED) -> str:
    parts = f"{BASE_SHA256} {digest(weights_dir / ENCODER_FILE)} {READING_REVISION}"
    return hashlib.sha256(parts.encode()).hexdigest()[:12]


def find_base(base_dir: Path | None) -> Path:
    """The folder of the base encoder: the operator's, or else a download from the hub."""
    if base_dir is None:
        from huggingface_hub import hf_hub_download

        try:
            paths = [
                hf_hub_download(BASE_MODEL, name, revision=BASE_REVISION) for name in BASE_FILES
            ]
        except Exception as error:  # the hub raises its own, its HTTP client's and the system's
            raise ModelError(
                f"Could not download {BASE_MODEL} from huggingface.co ({type(error).__name__}). "
                "Check the connection, or name a folder that holds it in LIGHTKEEPER_BASE_MODEL."
            ) from error
        return Path(paths[0]).parent
    if missing := [name for name in BASE_FILES if not (base_dir / name).is_file()]:
        raise ModelError(f"{base_dir} lacks {', '.join(missing)} of {BASE_MODEL}.")
    return base_dir


def save_difference(
    path: Path, base: Mapping[str, NDArray[np.float32]], tuned: Arrays, readouts: Arrays
) -> None:
    """Keep what training changed, matrices as int8 with a scale a row, and the new `readouts`."""
    kept: dict[str, NDArray[np.generic]] = {f"readout.{k}": v for k, v in readouts.items()}
    for name, weights in tuned.items():
        change = weights - base[name].astype(np.float32)
        if not change.any():
            continue
        if change.ndim == 1:
            kept[name] = change
            continue
        scale = np.maximum(np.abs(change).max(axis=1, keepdims=True), 1e-12) / 127
        kept[name] = np.round(change / scale).astype(np.int8)
        kept[f"scale.{name}"] = scale.astype(np.float32)
    save_file({name: np.ascontiguousarray(array) for name, array in kept.items()}, path)


def load_tuned(base_dir: Path, weights_dir: Path) -> Arrays:
    """The fine-tuned encoder's weights, with its readouts."""
    base_file = base_dir / "model.safetensors"
    if digest(base_file) != BASE_SHA256:
        raise ModelError(
            f"{base_file} is damaged, or is not {BASE_MODEL} at revision {BASE_REVISION}. "
            "Remove it and download it again."
        )
    weights = load_file(base_file)
    difference = load_file(weights_dir / ENCODER_FILE)
    for name, change in difference.items():
        if name.startswith("readout."):
            weights[name] = change
        elif not name.startswith("scale."):
            weights[name] = weights[name] + change * difference.get(f"scale.{name}", 1)
    return weights
