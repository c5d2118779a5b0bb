"""The teachers' chances, kept under a hash of what they were shown."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from classifiers.data.examples import Text
from classifiers.heads.network import record_flags
from classifiers.labels import WIDTH
from classifiers.records import Record
from classifiers.training.preparation import Targets


def keys_of(records: Sequence[Record[Text]]) -> NDArray[np.uint64]:
    def key(record: Record[Text]) -> bytes:
        shown = (record.own, record.opener, record.parent, record.previous, record_flags(record))
        return hashlib.blake2b("\0".join(map(str, shown)).encode(), digest_size=8).digest()

    return np.frombuffer(b"".join(map(key, records)), np.uint64)


def save_opinions(path: Path, records: Sequence[Record[Text]], chances: Targets) -> None:
    keys, rows = np.unique(keys_of(records), return_index=True)
    # Square roots keep small chances apart in one byte.
    np.savez_compressed(path, keys=keys, roots=(255 * chances[rows] ** 0.5).round().astype("u1"))


def mean_opinions(work: Path | None, keys: NDArray[np.uint64]) -> Targets:
    """The mean over the teachers in the folder, if any, and NaN where none saw the record."""
    total, count = np.zeros((len(keys), WIDTH), np.float32), np.zeros((len(keys), 1), np.float32)
    for path in sorted(work.glob("teacher-*.npz")) if work else ():
        with np.load(path) as saved:
            known, roots = saved["keys"], saved["roots"]
        rows = np.searchsorted(known, keys).clip(max=len(known) - 1)
        seen = known[rows] == keys
        total[seen] += (roots[rows[seen]] / 255) ** 2
        count[seen] += 1
    return np.asarray(total / np.where(count > 0, count, np.nan), np.float32)
