"""Gathering what the store can teach, from stored readings alone."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise, takewhile

from sqlalchemy.orm import Session

from classifiers.learning.lessons import Lesson, Material
from classifiers.records import Reading, Record
from core.scoring.context import thread_records
from core.store import Store
from db.forum.lookup import AnyRow
from db.learning import labels
from db.scoring.outlines import load_outlines
from db.scoring.scores import awaits_encoder, threads_with_labels

# These bound the time and memory of training, however large the store.
MOST_LABELS = 20_000  # of each kind, the latest
MOST_MESSAGES = 50_000  # in the latest threads, for the forecast and as anchors
MOST_OF_A_THREAD = 1_000

TASKS = ("triage", "reply")
_THREADS_AT_ONCE = 100


@dataclass(frozen=True)
class Gathered:
    material: Material
    labelled: Mapping[str, Sequence[int]]  # by task, the ids of the messages with a lesson
    messages: int
    unscored_labels: int


def gather(store: Store, fingerprint: str, progress: Callable[[float], None]) -> Gathered:
    with store.read() as session:
        labelled = {task: labels.latest_labels(session, task, MOST_LABELS) for task in TASKS}
        latest = _latest_threads(session)
    wanted: dict[int, set[int]] = defaultdict(set)
    for message_id, thread_id, _ in (row for rows in labelled.values() for row in rows):
        wanted[thread_id].add(message_id)

    records: dict[int, Record[Reading]] = {}
    material = Material()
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
        still = {task: set(labels.latest_labels(session, task, MOST_LABELS)) for task in TASKS}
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
    threads = labels.latest_threads(session, MOST_MESSAGES)
    totals = accumulate(min(count, MOST_OF_A_THREAD) for _, count in threads)
    fitting = len(list(takewhile(lambda total: total <= MOST_MESSAGES, totals)))
    return [thread_id for thread_id, _ in threads[:fitting]]


def _records(
    session: Session, outline: Sequence[AnyRow], ids: set[int]
) -> Iterator[tuple[int, Record[Reading]]]:
    positions = [position for position, row in enumerate(outline) if row.id in ids]
    for start in range(0, len(positions), MOST_OF_A_THREAD):  # a query takes only so many ids
        for record in thread_records(
            session, outline, positions[start : start + MOST_OF_A_THREAD], {}
        ):
            yield outline[record.position].id, record


def _follow_ups(
    run: Sequence[AnyRow], records: Mapping[int, Record[Reading]], thread_id: int
) -> list[Lesson[float]]:
    read = [records[row.id] for row in run if row.id in records]
    return [
        Lesson(record, following.own.tone, thread_id)
        for record, following in pairwise(read)
        if following.by_thread_author and record.history
    ]
