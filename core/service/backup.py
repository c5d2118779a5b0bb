"""Making backups, keeping a folder of them, and restoring one without what is stale in it."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from sqlalchemy.orm import Session

from core import clock
from core.accounts.access import COMMAND_LINE
from core.accounts.audit import record
from core.errors import InvalidInputError, UnavailableError
from core.ingest.forgetting.erasure import read_erasures, repeat_erasures
from core.ingest.forgetting.register import BACKED_UP, RESTORED, series_of
from core.store import explained
from db.engine import read_only, writing_once
from db.service.backup import (
    checked_backup,
    count_messages,
    count_urgent_cases,
    drop_unsent_alerts,
    end_sessions_and_links,
    remove_channels,
    restore,
    write_backup,
)
from db.service.backup_files import StepProgress, no_progress
from db.settings import read_setting
from db.versions import version_of

_STAMP = "%Y%m%d-%H%M%S"
_ANY_STAMP = f"{'[0-9]' * 8}-{'[0-9]' * 6}"

# Restoring a younger backup is moving the store. After an older one, the first store went on
# working: it sent the alerts that were waiting, and its people signed out and used their links.
STALE_AFTER = timedelta(hours=1)


@dataclass(frozen=True, slots=True)
class BackupResult:
    path: Path
    size: int
    removed: int  # older backups


@dataclass(slots=True)
class RestoreResult:
    made_at: datetime
    is_stale: bool
    messages: int = 0
    urgent_cases: int = 0
    dropped_alerts: int = 0
    erased_again: int = 0


def back_up(
    url: str, place: Path, keep: int | None = None, progress: StepProgress = no_progress
) -> BackupResult:
    """To a new file, or under a dated name into a folder. The store is never upgraded first."""
    now, series = clock.now(), _series(url)
    if keep is not None and not place.is_dir():
        raise InvalidInputError(f"--keep needs a folder, and {place} is none. Create it first.")
    path = place / f"{series}-{now:{_STAMP}}.backup" if place.is_dir() else place
    with explained(to_operator=True):
        write_backup(url, path, now, progress)
    made = BackupResult(path, path.stat().st_size, _prune(path, series, keep) if keep else 0)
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


def restore_backup(
    path: Path,
    url: str,
    home: Path,
    *,
    erasures_from: Path | None = None,
    rehearsal: bool = False,
    progress: StepProgress = no_progress,
) -> RestoreResult:
    """Into a store that does not exist or was never used. A rehearsal can alert nobody.

    `home` is the data folder, which holds this machine's register of erasures.
    """

    def settle(session: Session) -> None:
        restored.erased_again = repeat_erasures(session, path, erasures, home)
        if restored.is_stale:
            restored.dropped_alerts = drop_unsent_alerts(session)
            end_sessions_and_links(session)
        if rehearsal:
            remove_channels(session)
        restored.messages = count_messages(session)
        restored.urgent_cases = count_urgent_cases(session)
        record(
            session,
            COMMAND_LINE,
            RESTORED,
            made_at=backup.made_at.isoformat(timespec="seconds"),
            schema=backup.version,
            dropped_alerts=restored.dropped_alerts,
            rehearsal=rehearsal,
        )

    with explained(to_operator=True):
        erasures = read_erasures(erasures_from) if erasures_from else None
        backup = checked_backup(path, progress)
        restored = RestoreResult(backup.made_at, clock.now() - backup.made_at > STALE_AFTER)
        restore(backup, url, settle, progress)
    return restored


def _series(url: str) -> str:
    """A name for this store's backups, so that those of another store never push them out."""
    with explained(to_operator=True), read_only(url) as session:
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
