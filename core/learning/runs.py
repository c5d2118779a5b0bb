"""Asking for a training run, and following it."""

from classifiers.labels import URGENT_LABELS
from core.accounts.access import require
from core.accounts.actors import Actor
from core.accounts.permissions import Permission
from core.jobs import ledger
from core.jobs.running import run_job
from core.jobs.views import Job, Progress
from core.learning.views import Report, Run, Training, stored_report
from core.store import Store
from db.learning.labels import count_labels

KIND = "train"


def ask_for_training(store: Store, actor: Actor) -> int:
    """`serve` runs it in the background."""
    require(store, actor, Permission.TRAIN)
    with store.write() as session:
        return ledger.queue_job(session, actor, KIND, {})


def train_now(store: Store, actor: Actor, progress: Progress | None = None) -> Report:
    """In this process, which may load torch."""
    require(store, actor, Permission.TRAIN)
    with store.write() as session:
        job_id = ledger.begin_job(session, actor, KIND, {})
    return stored_report(run_job(store, job_id, progress))


def cancel_training(store: Store, actor: Actor, job_id: int) -> None:
    require(store, actor, Permission.TRAIN)
    with store.write() as session:
        ledger.cancel_job(session, actor, KIND, job_id)


def get_training_job(store: Store, actor: Actor, job_id: int) -> Job:
    require(store, actor, Permission.TRAIN)
    with store.read() as session:
        return ledger.get_job(session, KIND, job_id)


def get_training(store: Store, actor: Actor) -> Training:
    require(store, actor, Permission.TRAIN)
    with store.snapshot() as session:
        triage, reply = count_labels(session, "triage"), count_labels(session, "reply")
        runs = []
        for job in ledger.recent_jobs(session, KIND, limit=6):
            result = ledger.job_result(session, KIND, job.id)
            runs.append(Run(job, stored_report(result) if result else None))
    urgent = sum(triage.get(label, 0) for label in URGENT_LABELS)
    return Training(sum(triage.values()), urgent, sum(reply.values()), tuple(runs))
