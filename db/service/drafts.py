"""Files that appear whole or not at all, that only their owner can read, and that replace none."""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from db.errors import StoreError

SPARE_BYTES = 100_000_000  # left free, so that a store on the same disk can go on being written

_PREFIX = ".lightkeeper-partial-"
_DRAFT, _LOCK = "draft", "lock"


@contextmanager
def drafting(target: Path) -> Iterator[Path]:
    """An empty file, which becomes `target` if the block ends well."""
    try:
        _check_absent(target)
        with draft_in(target.parent) as draft:
            yield draft
            _publish(draft, target)
    except OSError as error:
        raise StoreError(f"Cannot write {target}: {error.strerror}.") from None
    except sqlite3.OperationalError as error:  # its words are SQLite's own, and quote no row
        raise StoreError(f"Cannot write {target}: {error}.") from None


@contextmanager
def draft_in(folder: Path) -> Iterator[Path]:
    """An empty, private file. Unless it is moved it goes: on leaving, or else with the next one."""
    sweep_drafts(folder)
    with (
        tempfile.TemporaryDirectory(dir=folder, prefix=_PREFIX) as hidden,
        FileLock(Path(hidden, _LOCK)),
    ):
        draft = Path(hidden, _DRAFT)
        draft.touch(mode=0o600)
        yield draft


def sweep_drafts(folder: Path) -> None:
    """Remove what killed runs have left, since it holds members' words."""
    for leftover in folder.glob(f"{_PREFIX}*"):
        with suppress(OSError):  # a run that is alive holds its lock, and takes it before drafting
            if (leftover / _DRAFT).exists():
                with FileLock(leftover / _LOCK, timeout=0):
                    shutil.rmtree(leftover)


def check_room(folder: Path, needed: int, purpose: str) -> None:
    free = shutil.disk_usage(folder).free
    if free < needed + SPARE_BYTES:
        raise StoreError(
            f"{purpose} needs {(needed + SPARE_BYTES) / 1e6:,.0f} MB of free space, and the disk "
            f"of {folder} has {free / 1e6:,.0f} MB. Free some, or use another disk."
        )


def _check_absent(target: Path) -> None:
    if os.path.lexists(target):
        raise StoreError(f"{target} exists already, and was left as it is.")


def _publish(draft: Path, target: Path) -> None:
    _flush(draft)
    try:
        os.link(draft, target)  # unlike a rename, it cannot replace what has appeared meanwhile
    except OSError:  # which may also mean a file system without links
        _check_absent(target)
        draft.rename(target)
    with suppress(OSError):  # not every file system can flush a folder
        _flush(target.parent)


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
