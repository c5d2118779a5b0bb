"""A training run. It loads the training libraries, so no page imports this."""

from dataclasses import asdict
from typing import Any

from threadpoolctl import threadpool_limits

from classifiers.behaviour.suite import read_cases
from classifiers.heads.heads import Heads
from classifiers.learning.learn import learn
from classifiers.learning.refit import read_written
from core import clock
from core.accounts.access import Actor, Permission, require
from core.accounts.audit import record
from core.errors import ConflictError, InvalidInputError
from core.jobs import Progress, RunningJob, begin_job, run_job
from core.scoring.learning.material import GatheredLessons, gather
from core.scoring.learning.runs import JOB_KIND, TrainingReport, stored_report
from core.scoring.learning.versions import SHIPPED
from core.scoring.models import shipped_models, with_active_heads
from core.store import Store
from db.scoring.learning import activate, keep_what_the_model_said
from db.scoring.scores import active_heads_id
from db.tables.scoring import HeadsRow

_LABELS_AT_ONCE = 2000


def train_now(store: Store, actor: Actor, progress: Progress | None = None) -> TrainingReport:
    """In this process, which may load torch."""
    require(store, actor, Permission.TRAIN)
    with store.write() as session:
        job_id = begin_job(session, actor, JOB_KIND, {})
    return stored_report(run_job(store, job_id, train, progress))


def train(store: Store, task: RunningJob) -> dict[str, Any]:
    task.progress("Loading the models", 0.0)
    shipped = shipped_models(store.environment)
    active = with_active_heads(store, shipped)
    gathered = gather(
        store, shipped.fingerprint, lambda done: task.progress("Gathering labels", 0.3 * done)
    )
    if not gathered.messages:
        raise InvalidInputError(
            "No message has been scored yet, so there is nothing to learn from. "
            "Import some, and let `lightkeeper score` or `serve` score them."
        )
    with threadpool_limits(1, "blas"):  # its idle threads spin, on the cores that the scorer needs
        heads, verdicts = learn(
            shipped.heads,
            active.models.heads,
            gathered.material,
            lambda: read_cases(shipped.reader),
            lambda: read_written(shipped.reader),
            lambda step, done: task.progress(step, 0.3 + 0.65 * done),
        )
    task.progress("Saving", 0.95)  # the last moment at which it can be cancelled
    report = TrainingReport(tuple(verdicts), gathered.messages, gathered.unscored_labels)
    version = None
    if any(verdict.adopted for verdict in verdicts):
        _keep_earlier_opinions(store, gathered)
        version = _adopt(store, heads, report, active.heads_id, task.job_id)
    return asdict(report) | {"version": version}


def _keep_earlier_opinions(store: Store, gathered: GatheredLessons) -> None:
    for task, ids in gathered.labelled.items():
        for start in range(0, len(ids), _LABELS_AT_ONCE):
            with store.write() as session:
                keep_what_the_model_said(session, task, ids[start : start + _LABELS_AT_ONCE])


def _adopt(
    store: Store, heads: Heads, report: TrainingReport, beaten: int | None, job_id: int
) -> int:
    row = HeadsRow(
        fingerprint=heads.fingerprint,
        created_at=clock.now(),
        blob=heads.to_bytes(),
        report=asdict(report) | {"model_version": heads.version, "replaced": beaten or SHIPPED},
    )
    with store.write() as session:
        if active_heads_id(session, heads.fingerprint) != beaten:
            raise ConflictError(
                "The version in use was changed during training, so nothing was adopted. "
                "Train again."
            )
        session.add(row)
        session.flush()
        activate(session, row.id)
        record(session, None, "model.adopt", version=row.id, job=job_id, parts=report.adopted)
    return row.id
