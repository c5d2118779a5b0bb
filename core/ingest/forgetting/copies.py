"""Removing what is made from members' words and kept outside the store: uploads and vectors."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from core import clock
from core.errors import UnavailableError
from core.settings import Environment
from core.store import Store, explained
from db.schema import drop_upgrade_copy, expire_upgrade_copy

_ABANDONED_AFTER = timedelta(hours=1)


@contextmanager
def scratch_folder(environment: Environment) -> Iterator[Path]:
    """For a copy of a file that is being read. If the process is killed, a sweep will find it."""
    parent = environment.home / "uploads"
    parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with TemporaryDirectory(dir=parent) as folder:
        yield Path(folder)


def sweep_scratch(store: Store) -> None:
    """Remove the copies that a killed process left behind, and an upgrade's once it is old."""
    with explained():
        expire_upgrade_copy(store.engine)
    _remove(store.environment.home / "uploads", clock.now() - _ABANDONED_AFTER)


def forget_copies(store: Store) -> None:
    """Nothing says whose words these came from, so all go whenever anyone's do."""
    with explained():
        drop_upgrade_copy(store.engine)
    forget_vectors(store.environment)
    sweep_scratch(store)


def forget_vectors(environment: Environment, made_before: datetime | None = None) -> None:
    # The first release kept them among the models.
    for folder in (environment.evaluation_cache, environment.model_cache / "evaluation"):
        _remove(folder, made_before)


def _remove(folder: Path, made_before: datetime | None) -> None:
    try:
        with suppress(FileNotFoundError):
            for path in list(folder.iterdir()):
                _remove_entry(path, made_before)
    except OSError as error:
        raise UnavailableError(f"Cannot clear the folder {folder}: {error.strerror}.") from None


def _remove_entry(path: Path, made_before: datetime | None) -> None:
    with suppress(FileNotFoundError):  # its maker came first
        if made_before and path.stat().st_mtime >= made_before.timestamp():
            return
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()
