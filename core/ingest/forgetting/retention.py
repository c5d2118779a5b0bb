"""Removing words and notes that have outlived the retention period."""

from datetime import datetime, timedelta

from pydantic import Field

from core import clock
from core.accounts.access import SYSTEM
from core.accounts.audit import record
from core.cases.holds import hold_times
from core.ingest.forgetting.copies import forget_copies, forget_vectors
from core.ingest.forgetting.removal import (
    BATCH_SIZE,
    close_cases,
    forget_messages,
)
from core.store import Store
from core.stored_settings import StoredSettings
from db.cases.wordings import erase_notes_before
from db.ingest import erasure
from db.tables.forum import EXPIRED

_OUTCOME = "Past the retention period"
_SCANNED_AT_ONCE = 20_000


class RetentionSettings(StoredSettings):
    key = "retention"

    keep_days: int = Field(
        default=0,
        ge=0,
        le=36500,
        title="Days to keep members' words",
        description="Counted from when a message was written or last edited. 0 keeps them all.",
    )

    def cutoff(self) -> datetime | None:
        return clock.now() - timedelta(days=self.keep_days) if self.keep_days else None


def forget_expired(store: Store) -> int:
    """Returns how many messages lost their words."""
    with store.read() as session:
        settings = RetentionSettings.load(session)
        times = hold_times(session)
        last_id = erasure.last_message_id(session)
    if (cutoff := settings.cutoff()) is None:
        return 0
    removed = 0
    for first in range(1, last_id + 1, _SCANNED_AT_ONCE):
        with store.read() as session:
            found = erasure.expired_messages(
                session, cutoff, times, range(first, first + _SCANNED_AT_ONCE)
            )
        for start in range(0, len(found), BATCH_SIZE):
            with store.write() as session:
                if RetentionSettings.load(session) != settings:  # an admin thought better of it
                    return removed
                # Asked again, since a case may have opened in the meantime.
                ids = erasure.expired_messages(
                    session, cutoff, times, found[start : start + BATCH_SIZE]
                )
                if ids:
                    close_cases(session, SYSTEM, erasure.open_cases_about(session, ids), _OUTCOME)
                    forget_messages(session, ids, EXPIRED)
            removed += len(ids)
    with store.write() as session:
        erase_notes_before(session, cutoff, hold_times(session))
        if removed:
            erasure.erase_findings_before(session, cutoff)
            record(session, SYSTEM, "erase.expired", messages=removed)
    erasure.flush_old_pages(store.engine)
    forget_vectors(store.environment, made_before=cutoff)
    if removed:
        forget_copies(store)
    return removed
