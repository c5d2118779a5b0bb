"""Learning the team's labels again when a new encoder has retired the version that was in use."""

from pydantic import Field
from sqlalchemy.orm import Session

from classifiers.models import shipped_fingerprint
from core.accounts.actors import SYSTEM
from core.jobs import ledger
from core.jobs.views import Job, JobState
from core.learning.material import is_encoded
from core.learning.runs import KIND
from core.learning.views import Relearning
from core.settings.stored import StoredSettings
from core.store import Store
from db.learning.versions import retired_heads_id

MOST_TRIES = 3  # a run that the machine has no memory for must not start for ever


class Relearned(StoredSettings):
    key = "relearned"

    jobs: dict[str, list[int]] = Field(default_factory=dict)  # by the encoder's fingerprint


def relearn_after_upgrade(store: Store) -> None:
    """Ask for a run, once all that it learns from has been read by the new encoder."""
    with store.read() as session:
        fingerprint = shipped_fingerprint()
        if not (_is_owed(session, fingerprint) and is_encoded(session, fingerprint)):
            return
    with store.write() as session:
        if _is_owed(session, fingerprint):
            earlier = Relearned.load(session).jobs.get(fingerprint, [])
            job_id = ledger.queue_job(session, SYSTEM, KIND, {})
            Relearned(jobs={fingerprint: [*earlier, job_id]}).save(session)


def relearning(session: Session, fingerprint: str) -> Relearning:
    runs = _runs(session, fingerprint)
    if not runs or (runs[-1].problem == ledger.INTERRUPTED and len(runs) < MOST_TRIES):
        return Relearning.WAITING
    if runs[-1].unfinished:
        return Relearning.RUNNING
    return Relearning.NO_BETTER if runs[-1].state == JobState.DONE else Relearning.STOPPED


def _is_owed(session: Session, fingerprint: str) -> bool:
    was_in_use = retired_heads_id(session, fingerprint) is not None
    return was_in_use and relearning(session, fingerprint) == Relearning.WAITING


def _runs(session: Session, fingerprint: str) -> list[Job]:
    job_ids = Relearned.load(session).jobs.get(fingerprint, [])
    return [ledger.get_job(session, KIND, job_id) for job_id in job_ids]
