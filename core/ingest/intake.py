"""The circumstances in which messages arrive, and the count of what became of them."""

from dataclasses import dataclass, field, fields
from datetime import datetime, timedelta
from typing import NamedTuple

from pydantic import Field

from core import clock
from core.ingest import scoring_queue
from core.store import Store
from core.stored_settings import StoredSettings
from db.ingest.lookup import ensure_source
from db.scoring.queue import Priority
from db.tables.forum import ImportRow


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
        return scoring_queue.on_arrival(thread_id, self.import_id, may_open_case=may_open_case)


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


class Refusal(NamedTuple):
    line: int | None
    cause: str


@dataclass(slots=True)
class IngestResult:
    new: int = 0
    edited: int = 0
    deleted: int = 0
    unchanged: int = 0
    too_old: int = 0  # of the new ones, those that will open no case for their age
    doubtful: int = 0  # of the edited ones, those of which both wordings are kept
    forgotten: int = 0  # kept out: erased, or past the retention period
    refusals: list[Refusal] = field(default_factory=list)

    def __add__(self, other: "IngestResult") -> "IngestResult":
        return IngestResult(*(getattr(self, f.name) + getattr(other, f.name) for f in fields(self)))
