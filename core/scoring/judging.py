"""Running the heads on a batch of read messages, each with the earlier ones at hand."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from classifiers.models import Models
from classifiers.records import RECENT_MESSAGES, Reading, Record
from core.logs import describe
from core.scoring.context import thread_records
from core.scoring.tasks import Task
from core.scoring.texts import texts_of
from core.store import Store
from db.scoring.outlines import outlines_around
from db.scoring.scores import thread_versions


@dataclass(slots=True)
class Seen:
    """What the threads were like when a batch was judged."""

    versions: dict[int, int]
    # Threads in which a message was scored earlier without a reading that this batch brings.
    incomplete: set[int] = field(default_factory=set)


def judge_tasks(store: Store, models: Models, tasks: Sequence[Task]) -> Seen:
    """Give each task its judgement, unless its message has moved on or makes a head raise."""
    by_id = {task.message_id: task for task in tasks if not task.failed}
    thread_ids = {task.thread_id for task in tasks}
    records: list[tuple[Task, Record[Reading]]] = []
    with store.snapshot() as session:
        seen = Seen(thread_versions(session, thread_ids))
        # One whose quotations or lead-in changed while it was being read goes round again.
        texts = texts_of(session, by_id.values())
        by_id = {id_: task for id_, task in by_id.items() if task.text == texts[id_]}
        outlines = outlines_around(session, thread_ids, by_id, models.fingerprint, RECENT_MESSAGES)
        for thread_id, outline in outlines.items():
            wanted: dict[int, Task] = {}
            fresh: dict[int, Reading] = {}
            for position, row in enumerate(outline):
                task = by_id.get(row.id)
                if task and task.revision == row.revision:
                    wanted[position] = task
                    if task.reading:
                        fresh[row.id] = task.reading
                elif fresh and row.triage_model:
                    seen.incomplete.add(thread_id)
            built = thread_records(session, outline, wanted, fresh)
            records += ((wanted[record.position], record) for record in built)
    if records:
        _judge(models, records)
    return seen


def _judge(models: Models, records: Sequence[tuple[Task, Record[Reading]]]) -> None:
    try:
        judgements = models.judge([record for _, record in records])
        if not all(math.isfinite(sum(each.probabilities)) for each in judgements):
            raise ArithmeticError  # no threshold is ever passed, so the label would be green
    except Exception as error:
        if len(records) > 1:
            for one in records:
                _judge(models, [one])
        else:
            records[0][0].fail("judge", describe(error))
        return
    for (task, _), judgement in zip(records, judgements, strict=True):
        task.judgement = judgement
