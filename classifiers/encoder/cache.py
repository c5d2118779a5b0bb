"""The folders that hold the built encoders: made on first use, and again when damaged."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from filelock import FileLock

from classifiers.encoder.weights import ENGLISH, BaseEncoder, digest, fingerprint
from classifiers.errors import ModelError

GRAPH_FILE = "encoder.onnx"
READOUTS_FILE = "readouts.safetensors"
WORDS_FILE = "words.float16"
ROOM_NEEDED = "1 GB"
_CHECKSUMS_FILE = "checksums"


def encoder_folder(cache_dir: Path, weights_dir: Path, base: BaseEncoder = ENGLISH) -> Path:
    return cache_dir / f"{fingerprint(weights_dir)}-{base.name}"


def built_encoder(
    cache_dir: Path, weights_dir: Path, base_dir: Path | None, base: BaseEncoder = ENGLISH
) -> Path:
    folder = encoder_folder(cache_dir, weights_dir, base)
    if is_whole(folder):
        return folder
    try:
        cache_dir.mkdir(parents=True, exist_ok=True)
        with FileLock(cache_dir / "build.lock"):
            if not is_whole(folder):
                _build(base, folder, weights_dir, base_dir)
    except OSError as error:
        raise ModelError(cannot_build(cache_dir, error.strerror)) from error
    return folder


def cannot_build(place: object, cause: str | None) -> str:
    return (
        f"Could not build the models in {place}: {cause}. "
        f"They need a folder that can be written, on a disk with {ROOM_NEEDED} free."
    )


def _checksums(folder: Path) -> bytes:
    files = sorted(set(folder.iterdir()) - {folder / _CHECKSUMS_FILE})
    return "".join(f"{digest(file)}  {file.name}\n" for file in files).encode()


def is_whole(folder: Path) -> bool:
    try:
        return (folder / _CHECKSUMS_FILE).read_bytes() == _checksums(folder)
    except OSError:
        return False


def _build(base: BaseEncoder, folder: Path, weights_dir: Path, base_dir: Path | None) -> None:
    for leftover in [folder, *folder.parent.glob("*.building")]:
        shutil.rmtree(leftover, ignore_errors=True)
    # A new name each time: the child of a build that was killed may still be writing.
    with tempfile.TemporaryDirectory(".building", dir=folder.parent) as scratch:
        draft = Path(scratch, "encoder")
        draft.mkdir()
        _run_builder([base.name, draft, weights_dir, *([base_dir] if base_dir else [])], scratch)
        (draft / _CHECKSUMS_FILE).write_bytes(_checksums(draft))
        draft.rename(folder)


def _run_builder(arguments: list[str | Path], scratch: str) -> None:
    # A child, so that the memory of building goes with it; -P, so that no local file is imported.
    child = subprocess.run(
        [sys.executable, "-P", "-m", "classifiers.encoder.build", *map(str, arguments)],
        capture_output=True,
        text=True,
        env={**os.environ, "TMPDIR": scratch},
    )
    if child.returncode < 0:
        raise ModelError(
            f"Building the models was ended by signal {-child.returncode}, as happens when memory "
            "runs out. Try again."
        )
    if child.returncode:
        last_words = child.stderr.strip().splitlines()[-1:]
        raise ModelError(*last_words or [f"Building the models ended with {child.returncode}."])
