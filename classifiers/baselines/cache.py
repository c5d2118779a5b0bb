"""Slow results, kept between runs. Files hold numbers under hashes, and never words."""

import hashlib
import uuid
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from classifiers.encoder.weights import digest
from classifiers.errors import ModelError

Arrays = Mapping[str, NDArray[Any]]


def content_key(parts: Iterable[object]) -> str:
    summed = hashlib.sha256()
    for part in parts:
        summed.update(f"{part}\0".encode(errors="surrogatepass"))
    return summed.hexdigest()[:24]


@cache
def code_key(*parts: str) -> str:
    """Of these files and folders of `classifiers`, so that new code never meets old results."""
    named = [Path(__file__).parents[1] / part for part in parts]
    files = [
        file for path in named for file in (sorted(path.iterdir()) if path.is_dir() else [path])
    ]
    return content_key(digest(file) for file in files if file.is_file())


@dataclass(frozen=True)
class Cache:
    folder: Path

    def remember(self, key: str, compute: Callable[[], Arrays]) -> Arrays:
        path = self.folder / f"{key}.npz"
        if (arrays := _read(path)) is None:
            self._write(path, arrays := compute())
        return arrays

    def add(self, shelf: str, arrays: Arrays) -> None:
        """Keep a part of some long work, so that an interrupted run resumes."""
        self._write(self.folder / f"{shelf}-{uuid.uuid4().hex}.npz", arrays)

    def parts(self, shelf: str) -> Iterator[Arrays]:
        return filter(None, map(_read, sorted(self.folder.glob(f"{shelf}-*.npz"))))

    def _write(self, path: Path, arrays: Arrays) -> None:
        draft = path.with_name(f"{uuid.uuid4().hex}.part")
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with draft.open("wb") as file:
                np.savez(file, allow_pickle=False, **arrays)
            draft.replace(path)
        except OSError as error:
            raise ModelError(f"Could not write to {self.folder}: {error.strerror}.") from error


def _read(path: Path) -> Arrays | None:
    """A missing or damaged file is worked out again."""
    with suppress(OSError, ValueError, EOFError, zipfile.BadZipFile), np.load(path) as file:
        return dict(file)
    return None
