"""The circumstances in which messages arrive."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from pydantic import Field

from core import clock
from core.scoring import priorities
from core.settings.stored import StoredSettings
from core.store import Store
from db.forum.lookup import ensure_source
from db.forum.tables import ImportRow
from db.scoring.work import Priority


class IntakeSettings(StoredSettings):
    key = "intake"

    old_after_days: int = Field(
        default=7,
        ge=1,
        le=36500,
        title="Days after which a message is old",
        description="A message that is older on arrival is scored, but opens no case.",
    )


@dataclass(frozen=True, slots=True)
class Intake:
    source_id: int
    source_name: str
    import_id: int | None  # None for a live source
    queue: bool  # whether old messages may open cases too
    old_after: timedelta
    secret: bytes = field(repr=False)  # the store's, by which erased people are recognised

    @property
    def live(self) -> bool:
        return self.import_id is None

    def may_open_case(self, written_at: datetime | None, now: datetime) -> bool:
        return self.queue or written_at is None or now - written_at <= self.old_after

    def priority(self, thread_id: int, *, may_open_case: bool) -> Priority:
        return priority_of(thread_id, self.import_id, may_open_case=may_open_case)


def priority_of(thread_id: int, import_id: int | None, *, may_open_case: bool) -> Priority:
    if import_id is None and may_open_case:
        return priorities.LIVE
    return priorities.archive(thread_id, may_open_case=may_open_case)


def begin_import(store: Store, source_name: str, *, queue: bool = False) -> Intake:
    """For files and other one-off loads, which wait behind live messages and alert once."""
    with store.write() as session:
        run = ImportRow(source_id=ensure_source(session, source_name), started_at=clock.now())
        session.add(run)
        days = IntakeSettings.load(session).old_after_days
    return Intake(run.source_id, source_name, run.id, queue, timedelta(days=days), store.secret)


def live_intake(store: Store, source_name: str) -> Intake:
    with store.write() as session:
        source_id = ensure_source(session, source_name)
        days = IntakeSettings.load(session).old_after_days
    return Intake(source_id, source_name, None, False, timedelta(days=days), store.secret)
