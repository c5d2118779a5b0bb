"""Gathering what the store can teach, from stored readings alone."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise, takewhile

from sqlalchemy.orm import Session

from classifiers.learning.lessons import ForumLessons, Lesson
from classifiers.records import Reading, Record
from core.scoring.context import thread_records
from core.store import Store
from db.scoring import learning
from db.scoring.context import OutlineEntry, whole_outlines
from db.scoring.scores import awaits_encoder, threads_with_labels

# These bound the time and memory of training, however large the store.
MOST_LABELS = 20_000  # of each kind, the latest
MOST_MESSAGES = 50_000  # in the latest threads, for the forecast and as anchors
MOST_OF_A_THREAD = 1_000

_LABEL_KINDS = ("triage", "reply")
_THREADS_AT_ONCE = 100


@dataclass(frozen=True)
class GatheredLessons:
    material: ForumLessons
    labelled: Mapping[str, Sequence[int]]  # by task, the ids of the messages with a lesson
    messages: int
    unscored_labels: int


def gather(store: Store, fingerprint: str, progress: Callable[[float], None]) -> GatheredLessons:
    with store.read() as session:
        labelled = _latest_labels(session)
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
            outlines = whole_outlines(session, chunk, fingerprint)
            for thread_id in chunk:
                outline = outlines[thread_id]
                beginning = outline[:MOST_OF_A_THREAD] if thread_id in whole else []
                ids = wanted[thread_id] | {row.id for row in beginning}
                records.update(_records(session, outline, ids))
                material.follow_ups += _follow_ups(beginning, records, thread_id)

    with store.read() as session:  # again, as a message may have been edited meanwhile
        still = {task: set(rows) for task, rows in _latest_labels(session).items()}
    taught = {}
    for task, teaching in zip(_LABEL_KINDS, (material.triage, material.reply), strict=True):
        rows = [
            row
            for row in reversed(labelled[task])
            if row.message_id in records and row in still[task]
        ]
        teaching.lessons = [Lesson(records[id_], label, thread) for id_, thread, label in rows]
        known = {row.message_id for row in labelled[task]}
        teaching.unlabelled = [record for id_, record in records.items() if id_ not in known]
        taught[task] = [row.message_id for row in rows]
    unscored = sum(row.message_id not in records for rows in labelled.values() for row in rows)
    return GatheredLessons(material, taught, len(records), unscored)


def is_encoded(session: Session, fingerprint: str) -> bool:
    """Whether this encoder has caught up with every thread that `gather` would use."""
    thread_ids = [*reversed(_latest_threads(session)), *threads_with_labels(session)]
    return not any(
        awaits_encoder(session, fingerprint, thread_ids[start : start + _THREADS_AT_ONCE])
        for start in range(0, len(thread_ids), _THREADS_AT_ONCE)
    )


def _latest_labels(session: Session) -> dict[str, list[learning.HumanLabel]]:
    return {task: learning.latest_labels(session, task, MOST_LABELS) for task in _LABEL_KINDS}


def _latest_threads(session: Session) -> list[int]:
    threads = learning.latest_threads(session, MOST_MESSAGES)
    totals = accumulate(min(count, MOST_OF_A_THREAD) for count in threads.values())
    fitting = len(list(takewhile(lambda total: total <= MOST_MESSAGES, totals)))
    return list(threads)[:fitting]


def _records(
    session: Session, outline: Sequence[OutlineEntry], ids: set[int]
) -> Iterator[tuple[int, Record[Reading]]]:
    positions = [position for position, row in enumerate(outline) if row.id in ids]
    for start in range(0, len(positions), MOST_OF_A_THREAD):  # a query takes only so many ids
        some = positions[start : start + MOST_OF_A_THREAD]
        for found in thread_records(session, outline, some, {}):
            yield outline[found.position].id, found


def _follow_ups(
    outline: Sequence[OutlineEntry], records: Mapping[int, Record[Reading]], thread_id: int
) -> list[Lesson[float]]:
    read = [records[row.id] for row in outline if row.id in records]
    return [
        Lesson(record, following.own.tone, thread_id)
        for record, following in pairwise(read)
        if following.by_thread_author and record.history
    ]
