"""Gathering what the store can teach, from stored readings alone.

The training job. It runs under `lightkeeper train` or in a process of its own, never a page.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import accumulate, pairwise, takewhile
from typing import Any

from sqlalchemy.orm import Session
from threadpoolctl import threadpool_limits

from classifiers.behaviour.suite import read_cases
from classifiers.heads.heads import Heads
from classifiers.learning.learn import learn
from classifiers.learning.lessons import ForumLessons, Lesson
from classifiers.learning.written import read_written
from classifiers.records import Reading, Record
from core import clock
from core.accounts.audit import record
from core.errors import ConflictError, InvalidInputError
from core.jobs import Task
from core.scoring.context import thread_records
from core.scoring.learning.views import SHIPPED, TrainingReport
from core.scoring.models import shipped_models, with_active_heads
from core.store import Store
from db.ingest.lookup import AnyRow
from db.scoring import learning
from db.scoring.context import load_outlines
from db.scoring.learning import activate, keep_what_the_model_said
from db.scoring.scores import active_heads_id, awaits_encoder, threads_with_labels
from db.tables.scoring import HeadsRow

# These bound the time and memory of training, however large the store.
MOST_LABELS = 20_000  # of each kind, the latest
MOST_MESSAGES = 50_000  # in the latest threads, for the forecast and as anchors
MOST_OF_A_THREAD = 1_000

TASKS = ("triage", "reply")
_THREADS_AT_ONCE = 100


@dataclass(frozen=True)
class Gathered:
    material: ForumLessons
    labelled: Mapping[str, Sequence[int]]  # by task, the ids of the messages with a lesson
    messages: int
    unscored_labels: int


def gather(store: Store, fingerprint: str, progress: Callable[[float], None]) -> Gathered:
    with store.read() as session:
        labelled = {task: learning.latest_labels(session, task, MOST_LABELS) for task in TASKS}
        latest = _latest_threads(session)
    wanted: dict[int, set[int]] = defaultdict(set)
    for message_id, thread_id, _ in (row for rows in labelled.values() for row in rows):
        wanted[thread_id].add(message_id)

    records: dict[int, Record[Reading]] = {}
    material = ForumLessons()
    whole = set(latest)
    thread_ids = [*sorted(wanted.keys() - whole), *reversed(latest)]
    for start in range(0, len(thread_ids), _THREADS_AT_ONCE):
        progress(start / len(thread_ids))
        chunk = thread_ids[start : start + _THREADS_AT_ONCE]
        with store.snapshot() as session:
            outlines = load_outlines(session, chunk, fingerprint)
            for thread_id in chunk:
                outline = outlines[thread_id]
                run = outline[:MOST_OF_A_THREAD] if thread_id in whole else []
                ids = wanted[thread_id] | {row.id for row in run}
                records.update(_records(session, outline, ids))
                material.follow_ups += _follow_ups(run, records, thread_id)

    with store.read() as session:  # again, as a message may have been edited meanwhile
        still = {task: set(learning.latest_labels(session, task, MOST_LABELS)) for task in TASKS}
    taught = {}
    for task, teaching in zip(TASKS, (material.triage, material.reply), strict=True):
        rows = [row for row in reversed(labelled[task]) if row[0] in records and row in still[task]]
        teaching.lessons = [Lesson(records[id_], label, thread) for id_, thread, label in rows]
        known = {row[0] for row in labelled[task]}
        teaching.unlabelled = [record for id_, record in records.items() if id_ not in known]
        taught[task] = [row[0] for row in rows]
    unscored = sum(row[0] not in records for rows in labelled.values() for row in rows)
    return Gathered(material, taught, len(records), unscored)


def is_encoded(session: Session, fingerprint: str) -> bool:
    """Whether this encoder has caught up with every thread that `gather` would use."""
    thread_ids = [*reversed(_latest_threads(session)), *threads_with_labels(session)]
    return not any(
        awaits_encoder(session, fingerprint, thread_ids[start : start + _THREADS_AT_ONCE])
        for start in range(0, len(thread_ids), _THREADS_AT_ONCE)
    )


def _latest_threads(session: Session) -> list[int]:
    threads = learning.latest_threads(session, MOST_MESSAGES)
    totals = accumulate(min(count, MOST_OF_A_THREAD) for _, count in threads)
    fitting = len(list(takewhile(lambda total: total <= MOST_MESSAGES, totals)))
    return [thread_id for thread_id, _ in threads[:fitting]]


def _records(
    session: Session, outline: Sequence[AnyRow], ids: set[int]
) -> Iterator[tuple[int, Record[Reading]]]:
    positions = [position for position, row in enumerate(outline) if row.id in ids]
    for start in range(0, len(positions), MOST_OF_A_THREAD):  # a query takes only so many ids
        some = positions[start : start + MOST_OF_A_THREAD]
        for found in thread_records(session, outline, some, {}):
            yield outline[found.position].id, found


def _follow_ups(
    run: Sequence[AnyRow], records: Mapping[int, Record[Reading]], thread_id: int
) -> list[Lesson[float]]:
    read = [records[row.id] for row in run if row.id in records]
    return [
        Lesson(record, following.own.tone, thread_id)
        for record, following in pairwise(read)
        if following.by_thread_author and record.history
    ]


_LABELS_AT_ONCE = 2000


def train(store: Store, task: Task) -> dict[str, Any]:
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


def _keep_earlier_opinions(store: Store, gathered: Gathered) -> None:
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
