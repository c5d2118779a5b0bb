"""Removing words and notes that have outlived the retention period."""

from core.accounts.actors import SYSTEM
from core.audit.trail import record
from core.forgetting.copies import forget_copies, forget_vectors
from core.forgetting.removal import BATCH_SIZE, close_cases, forget_messages
from core.forgetting.settings import RetentionSettings
from core.store import Store
from db.cases.erasure import erase_notes_before
from db.forgetting import queries
from db.forum.tables import EXPIRED
from db.research.erasure import erase_findings_before

OUTCOME = "Past the retention period"
_SCANNED_AT_ONCE = 20_000


def forget_expired(store: Store) -> int:
    """Returns how many messages lost their words."""
    with store.read() as session:
        settings = RetentionSettings.load(session)
        last_id = queries.last_message_id(session)
    if (cutoff := settings.cutoff()) is None:
        return 0
    removed = 0
    for first in range(1, last_id + 1, _SCANNED_AT_ONCE):
        with store.read() as session:
            found = queries.expired_messages(
                session, cutoff, range(first, first + _SCANNED_AT_ONCE)
            )
        for start in range(0, len(found), BATCH_SIZE):
            with store.write() as session:
                if RetentionSettings.load(session) != settings:  # an admin thought better of it
                    return removed
                # Asked again, since a case may have opened in the meantime.
                ids = queries.expired_messages(session, cutoff, found[start : start + BATCH_SIZE])
                if ids:
                    close_cases(session, SYSTEM, queries.open_cases_about(session, ids), OUTCOME)
                    forget_messages(session, ids, EXPIRED)
            removed += len(ids)
    with store.write() as session:
        erase_notes_before(session, cutoff)
        if removed:
            erase_findings_before(session, cutoff)
            record(session, SYSTEM, "erase.expired", messages=removed)
    queries.flush_old_pages(store.engine)
    forget_vectors(made_before=cutoff)
    if removed:
        forget_copies(store)
    return removed
