"""The folder that holds the built encoder: made on first use, and again when it is damaged."""

import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

from classifiers.encoder.weights import digest, fingerprint
from classifiers.errors import ModelError

GRAPH_FILE = "encoder.onnx"
READOUTS_FILE = "readouts.safetensors"
_CHECKSUMS_FILE = "checksums"


def built_encoder(cache_dir: Path, weights_dir: Path, base_dir: Path | None) -> Path:
    folder = cache_dir / fingerprint(weights_dir)
    if _is_whole(folder):
        return folder
    try:
        cache_dir.mkdir(parents=True, exist_ok=True)
        with FileLock(cache_dir / "build.lock"):
            if not _is_whole(folder):
                _build(folder, weights_dir, base_dir)
    except OSError as error:
        raise ModelError(f"Could not build the models in {cache_dir}: {error}") from error
    return folder


def _checksums(folder: Path) -> bytes:
    names = (GRAPH_FILE, READOUTS_FILE, "tokenizer.json")
    return "".join(f"{digest(folder / name)}  {name}\n" for name in names).encode()


def _is_whole(folder: Path) -> bool:
    try:
        return (folder / _CHECKSUMS_FILE).read_bytes() == _checksums(folder)
    except OSError:
        return False


def _build(folder: Path, weights_dir: Path, base_dir: Path | None) -> None:
    draft = folder.with_suffix(".building")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    folders = [draft, weights_dir, *([base_dir] if base_dir else [])]
    # A child, so that the memory of building goes with it; -P, so that no local file is imported.
    child = subprocess.run(
        [sys.executable, "-P", "-m", "classifiers.encoder.build", *map(str, folders)],
        capture_output=True,
        text=True,
    )
    if child.returncode:
        last_words = child.stderr.strip().splitlines()[-1:]
        raise ModelError(*last_words or [f"Building the models ended with {child.returncode}."])
    (draft / _CHECKSUMS_FILE).write_bytes(_checksums(draft))
    shutil.rmtree(folder, ignore_errors=True)
    draft.rename(folder)
