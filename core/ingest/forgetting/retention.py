"""What is made from members' words and kept outside the store.

Removing words and notes that have outlived the retention period.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from core import clock
from core.accounts.access import SYSTEM
from core.accounts.audit import record
from core.errors import UnavailableError
from core.ingest.forgetting.admission import (
    BATCH_SIZE,
    RetentionSettings,
    close_cases,
    forget_messages,
)
from core.settings import Environment
from core.store import Store, explained
from db.cases.wordings import erase_notes_before
from db.ingest import erasure
from db.ingest.erasure import erase_findings_before
from db.schema import drop_upgrade_copy, expire_upgrade_copy
from db.tables.forum import EXPIRED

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


OUTCOME = "Past the retention period"
_SCANNED_AT_ONCE = 20_000


def forget_expired(store: Store) -> int:
    """Returns how many messages lost their words."""
    with store.read() as session:
        settings = RetentionSettings.load(session)
        last_id = erasure.last_message_id(session)
    if (cutoff := settings.cutoff()) is None:
        return 0
    removed = 0
    for first in range(1, last_id + 1, _SCANNED_AT_ONCE):
        with store.read() as session:
            found = erasure.expired_messages(
                session, cutoff, range(first, first + _SCANNED_AT_ONCE)
            )
        for start in range(0, len(found), BATCH_SIZE):
            with store.write() as session:
                if RetentionSettings.load(session) != settings:  # an admin thought better of it
                    return removed
                # Asked again, since a case may have opened in the meantime.
                ids = erasure.expired_messages(session, cutoff, found[start : start + BATCH_SIZE])
                if ids:
                    close_cases(session, SYSTEM, erasure.open_cases_about(session, ids), OUTCOME)
                    forget_messages(session, ids, EXPIRED)
            removed += len(ids)
    with store.write() as session:
        erase_notes_before(session, cutoff)
        if removed:
            erase_findings_before(session, cutoff)
            record(session, SYSTEM, "erase.expired", messages=removed)
    erasure.flush_old_pages(store.engine)
    forget_vectors(store.environment, made_before=cutoff)
    if removed:
        forget_copies(store)
    return removed
