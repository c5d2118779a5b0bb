"""The register of erasures, kept outside the store so that a restore can repeat them.

It holds times and keyed hashes, which mean nothing without the store's key.
"""

import hashlib
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from core.accounts.access import Actor, Permission, require
from core.errors import UnavailableError
from core.store import Store
from db.audit import entries_of, latest_id
from db.ingest.erasure import all_erasures

BACKED_UP, RESTORED = "backup.make", "backup.restore"
_OWN_FOLDER = "erasures"  # in the data folder


def series_of(secret: bytes) -> str:
    """A name that a store's backups and its register share, and those of other stores do not."""
    return f"lightkeeper-{hashlib.sha256(f'backups {secret.hex()}'.encode()).hexdigest()[:6]}"


def note_erasures(store: Store) -> None:
    """In the data folder, and wherever backups have gone, since they may outlast this machine."""
    with store.read() as session:
        times, restores = all_erasures(session), entries_of(session, RESTORED)
        folders = {entry.details.get("folder") for entry in entries_of(session, BACKED_UP)}
    # What is tried out on a rehearsal's store must not erase anyone from the real one.
    if not times or (restores and restores[-1].details.get("rehearsal")):
        return
    for folder in filter(None, folders):
        with suppress(OSError):  # it may have been a disk that is put away
            _extend(_register_in(Path(folder), store.secret), times)
    own = _register_in(store.environment.home / _OWN_FOLDER, store.secret)
    try:
        own.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        _extend(own, times)
    except OSError as error:
        raise UnavailableError(
            f"Cannot write {own}: {error.strerror}. A restore needs it, to keep people erased."
        ) from None


def registered_erasures(secret: bytes, backup_folder: Path, home: Path) -> dict[str, datetime]:
    paths = [_register_in(folder, secret) for folder in (home / _OWN_FOLDER, backup_folder)]
    try:
        return latest(map(_read, paths))
    except OSError as error:
        raise UnavailableError(
            f"Cannot read {error.filename}: {error.strerror}. It says who must stay erased."
        ) from None


def latest(several: Iterable[Mapping[str, datetime]]) -> dict[str, datetime]:
    """Each digest with the last of its times."""
    return dict(sorted(entry for times in several for entry in times.items()))


def last_forgetting(store: Store, actor: Actor) -> int:
    """A number that rises whenever words are erased or expire."""
    require(store, actor, Permission.BROWSE)
    with store.read() as session:
        return latest_id(session, "erase")


def _register_in(folder: Path, secret: bytes) -> Path:
    return folder / f"{series_of(secret)}.erasures"


def _extend(path: Path, times: Mapping[str, datetime]) -> None:
    known = _read(path)
    new = [
        (digest, at) for digest, at in times.items() if digest not in known or known[digest] < at
    ]
    if new:
        path.touch(mode=0o600)
        with path.open("a", encoding="ascii") as file:
            file.write("".join(f"\n{digest} {at.isoformat()}" for digest, at in new))
            file.flush()
            os.fsync(file.fileno())


def _read(path: Path) -> dict[str, datetime]:
    entries = []
    with suppress(FileNotFoundError):
        for line in path.read_text("ascii", "replace").splitlines():
            digest, _, time = line.partition(" ")
            with suppress(ValueError):  # a line that a crash cut short is written again
                if (at := datetime.fromisoformat(time)).tzinfo:
                    entries.append({digest: at})
    return latest(entries)
