"""Running the heads on a batch of read messages, each with the earlier ones at hand."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from sqlalchemy.orm import Session

from classifiers.labels import URGENT_LABELS
from classifiers.models import Models
from classifiers.records import RECENT_MESSAGES, Judgement, Reading, Record, Text
from core.cases.languages import AcceptedLanguages
from core.logs import describe
from core.scoring.context import WorkItem, texts_of, thread_records
from core.store import Store
from db.ingest.wordings import reworded_since
from db.scoring.context import outlines_around
from db.scoring.scores import thread_versions

_CALM_WORDS = Text("", "I start a new course next month, and I am really looking forward to it!")


@dataclass(slots=True)
class JudgedAgainst:
    """What the threads were like when a batch was judged."""

    versions: dict[int, int]
    languages: tuple[str, ...] = ()  # those that the team accepted
    # Threads in which a message was scored earlier without a reading that this batch brings.
    incomplete: set[int] = field(default_factory=set)


def judge_items(store: Store, models: Models, items: Sequence[WorkItem]) -> JudgedAgainst:
    """Give each item its judgement, unless its message has moved on or makes a head raise."""
    by_id = {item.message_id: item for item in items if not item.failed}
    thread_ids = {item.thread_id for item in items}
    records: list[tuple[WorkItem, Record[Reading]]] = []
    with store.snapshot() as session:
        seen = JudgedAgainst(
            thread_versions(session, thread_ids), AcceptedLanguages.load(session).accepted
        )
        # One whose quotations or lead-in changed while it was being read goes round again.
        texts = texts_of(session, by_id.values())
        by_id = {id_: item for id_, item in by_id.items() if item.text == texts[id_]}
        outlines = outlines_around(session, thread_ids, by_id, models.fingerprint, RECENT_MESSAGES)
        for thread_id, outline in outlines.items():
            wanted: dict[int, WorkItem] = {}
            fresh: dict[int, Reading] = {}
            for position, row in enumerate(outline):
                item = by_id.get(row.id)
                if item and item.revision == row.revision:
                    wanted[position] = item
                    if item.reading:
                        fresh[row.id] = item.reading
                elif fresh and row.triage_model:
                    seen.incomplete.add(thread_id)
            built = thread_records(session, outline, wanted, fresh)
            records += ((wanted[record.position], record) for record in built)
    if records:
        judge_records(models, records, seen.languages)
        _spare_early_replies(store, models, [item for item, _ in records], seen.languages)
    return seen


def _spare_early_replies(
    store: Store, models: Models, items: Sequence[WorkItem], languages: Collection[str]
) -> None:
    """A kind reply does not turn cruel because the post above it is deleted, or made a crisis.

    The calm words that it answered have gone, so it is judged again with others in their place.
    """
    suspects = {item.message_id: item for item in items if _gives_cause(item.judgement)}
    if not suspects:
        return
    just_judged = {item.message_id: item.judgement.triage for item in items if item.judgement}
    reworded = defaultdict(list)
    with store.read() as session:
        for id_, earlier_id, stored_label, is_answered in reworded_since(session, suspects):
            label = just_judged.get(earlier_id, stored_label)
            if label in URGENT_LABELS or (label is None and is_answered):
                reworded[id_].append(earlier_id)
    if not reworded:
        return
    calm = models.read(_CALM_WORDS)
    fresh = {item.message_id: item.reading for item in items if item.reading}
    for id_, earlier_ids in reworded.items():
        item, as_answered = suspects[id_], fresh | dict.fromkeys(earlier_ids, calm)
        with store.snapshot() as session:
            records = records_in_place(session, models, item, as_answered)
        first = item.judgement
        judge_records(models, [(item, record) for record in records], languages)
        if first and item.judgement:
            item.judgement = replace(item.judgement, forecast=first.forecast)


def _gives_cause(judgement: Judgement | None) -> bool:
    return judgement is not None and (judgement.reply == "harmful" or judgement.triage != "green")


def records_in_place(
    session: Session, models: Models, item: WorkItem, readings: Mapping[int, Reading]
) -> list[Record[Reading]]:
    """The item's record, with `readings` in place of the stored ones. None if it has moved on."""
    thread_id, id_ = item.thread_id, item.message_id
    outlines = outlines_around(session, [thread_id], [id_], models.fingerprint, RECENT_MESSAGES)
    places = [at for at, row in enumerate(outlines[thread_id]) if row.id == id_]
    return thread_records(session, outlines[thread_id], places, readings)


def judge_records(
    models: Models, records: Sequence[tuple[WorkItem, Record[Reading]]], languages: Collection[str]
) -> None:
    try:
        judgements = models.judge([record for _, record in records], languages)
        if not all(math.isfinite(sum(each.probabilities)) for each in judgements):
            raise ArithmeticError  # no threshold is ever passed, so the label would be green
    except Exception as error:
        if len(records) > 1:
            for one in records:
                judge_records(models, [one], languages)
        else:
            records[0][0].fail("judge", describe(error))
        return
    for (item, _), judgement in zip(records, judgements, strict=True):
        item.judgement = judgement
