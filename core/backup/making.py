"""Making a backup, and keeping a folder of them."""

from dataclasses import dataclass
from pathlib import Path

from core import clock
from core.accounts.actors import COMMAND_LINE
from core.audit.trail import record
from core.errors import InvalidInputError, UnavailableError
from core.forgetting.register import BACKED_UP, series_of
from core.store import explained
from db.backup.making import write_backup
from db.backup.progress import Progress, unwatched
from db.existing import looking, writing_once
from db.settings import read_setting
from db.versions import version_of

_STAMP = "%Y%m%d-%H%M%S"
_ANY_STAMP = f"{'[0-9]' * 8}-{'[0-9]' * 6}"


@dataclass(frozen=True, slots=True)
class Made:
    path: Path
    size: int
    removed: int  # older backups


def back_up(url: str, place: Path, keep: int | None = None, progress: Progress = unwatched) -> Made:
    """To a new file, or under a dated name into a folder. The store is never upgraded first."""
    now, series = clock.now(), _series(url)
    if keep is not None and not place.is_dir():
        raise InvalidInputError(f"--keep needs a folder, and {place} is none. Create it first.")
    path = place / f"{series}-{now:{_STAMP}}.backup" if place.is_dir() else place
    with explained(to_operator=True):
        write_backup(url, path, now, progress)
    made = Made(path, path.stat().st_size, _prune(path, series, keep) if keep else 0)
    # Afterwards, since a store that can no longer be written is the one that most needs a backup.
    try:
        with explained(), writing_once(url) as session:
            record(
                session,
                COMMAND_LINE,
                BACKED_UP,
                bytes=made.size,
                removed=made.removed,
                folder=str(path.parent.absolute()),
            )
    except UnavailableError as error:
        raise UnavailableError(
            f"The backup {path} is whole, but is not in the audit trail. {error}"
        ) from None
    return made


def _series(url: str) -> str:
    """A name for this store's backups, so that those of another store never push them out."""
    with explained(to_operator=True), looking(url) as session:
        if version_of(session.connection()) is None:
            raise InvalidInputError("This database holds no store. Check LIGHTKEEPER_DB.")
        secret = (read_setting(session, "secret") or {}).get("hex", "")
    return series_of(bytes.fromhex(secret))


def _prune(newest: Path, series: str, keep: int) -> int:
    others = sorted(set(newest.parent.glob(f"{series}-{_ANY_STAMP}.backup")) - {newest})
    surplus = others[::-1][keep - 1 :]
    for path in surplus:
        try:
            path.unlink(missing_ok=True)
        except OSError as error:
            raise UnavailableError(
                f"The backup {newest} is whole, but {path} cannot be removed: {error.strerror}."
            ) from None
    return len(surplus)
