"""Restoring a backup, and dropping what has gone stale in it."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from sqlalchemy.orm import Session

from core import clock
from core.accounts.actors import COMMAND_LINE
from core.audit.trail import record
from core.forgetting.register import RESTORED
from core.forgetting.repeating import read_erasures, repeat_erasures
from core.store import explained
from db.backup import restoring, settling
from db.backup.progress import Progress, unwatched

# A younger backup is a move. After an older one the first store lived on: it sent the alerts that
# were waiting, and its people signed out and used their links.
STALE_AFTER = timedelta(hours=1)


@dataclass(slots=True)
class Restored:
    made_at: datetime
    is_stale: bool
    messages: int = 0
    urgent_cases: int = 0
    dropped_alerts: int = 0
    erased_again: int = 0


def restore_backup(
    path: Path,
    url: str,
    *,
    erasures_from: Path | None = None,
    rehearsal: bool = False,
    progress: Progress = unwatched,
) -> Restored:
    """Into a store that does not exist or was never used. A rehearsal can alert nobody."""

    def settle(session: Session) -> None:
        restored.erased_again = repeat_erasures(session, path, erasures)
        if restored.is_stale:
            restored.dropped_alerts = settling.drop_unsent_alerts(session)
            settling.end_sessions_and_links(session)
        if rehearsal:
            settling.remove_channels(session)
        restored.messages = settling.count_messages(session)
        restored.urgent_cases = settling.count_urgent_cases(session)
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
        backup = restoring.checked_backup(path, progress)
        restored = Restored(backup.made_at, clock.now() - backup.made_at > STALE_AFTER)
        restoring.restore(backup, url, settle, progress)
    return restored
