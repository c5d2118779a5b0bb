"""Judging a batch of read messages in their threads, and saving it with its cases and alerts.

Judging holds no lock, so saving checks that the threads are still as they were judged.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from sqlalchemy.orm import Session

from classifiers.labels import URGENT_LABELS
from classifiers.models import Models
from classifiers.records import RECENT_MESSAGES, Judgement, Reading, Record, Text
from core import clock
from core.cases.events import on_scored
from core.cases.languages import AcceptedLanguages
from core.cases.watch_phrases import WatchPhrases
from core.ingest import scoring_queue
from core.ingest.scoring_queue import rerun_dependents, rerun_newcomers
from core.scoring.context import context_key, reading_values, texts_of, thread_records
from core.scoring.judging import judge_records, score_of
from core.scoring.second_reader.raising import with_second_opinions
from core.scoring.work_item import WorkItem
from core.store import Store
from db.ingest.labels import relabelling, set_model_labels
from db.ingest.thread_order import mark_changed
from db.ingest.wordings import reworded_since
from db.reporting.counts import keep_first_labels
from db.scoring import queue
from db.scoring.context import last_scored_besides, outlines_around
from db.scoring.scores import replace_rows, thread_versions
from db.statements import Values
from db.tables.scoring import Lane, ReadingRow, ScoreRow

_CALM_WORDS = Text("", "I start a new course next month, and I am really looking forward to it!")
_NULL_SCORE: Values = dict.fromkeys(ScoreRow.__table__.columns.keys())


@dataclass(slots=True)
class JudgedAgainst:
    """What the store was like when a batch was judged."""

    thread_versions: dict[int, int]
    languages: tuple[str, ...] = ()  # those that the team accepted
    # Threads in which a message was scored earlier without a reading that this batch brings.
    incomplete: set[int] = field(default_factory=set)


def judge_batch(store: Store, models: Models, items: Sequence[WorkItem]) -> JudgedAgainst:
    """Give each item its judgement, unless its message has changed or makes a head raise."""
    with store.snapshot() as session:
        versions = thread_versions(session, {item.thread_id for item in items})
        against = JudgedAgainst(versions, AcceptedLanguages.load(session).accepted)
        # One whose quotations or lead-in changed while it was being read goes round again.
        texts = texts_of(session, (item for item in items if not item.failed))
        current = [item for item in items if item.text == texts.get(item.message_id)]
        records, against.incomplete = _records_of(session, models.fingerprint, current)
    judge_items(models, records, against.languages)
    _spare_early_replies(store, models, list(records), against.languages)
    return against


def judge_items(
    models: Models, records: Mapping[WorkItem, Record[Reading]], languages: Collection[str]
) -> None:
    if records:
        outcomes = judge_records(models, list(records.values()), languages)
        for item, outcome in zip(records, outcomes, strict=True):
            item.set_judgement(outcome)


def record_with(
    session: Session, models: Models, item: WorkItem, readings: Mapping[int, Reading]
) -> dict[WorkItem, Record[Reading]]:
    """The item's record, with `readings` in place of stored ones; none if it left its thread."""
    thread_id, id_ = item.thread_id, item.message_id
    outlines = outlines_around(session, [thread_id], [id_], models.fingerprint, RECENT_MESSAGES)
    wanted = [at for at, entry in enumerate(outlines[thread_id]) if entry.id == id_]
    records = thread_records(session, outlines[thread_id], wanted, readings)
    return {item: records[0]} if records else {}


def score_values(
    item: WorkItem,
    watch: WatchPhrases,
    fingerprint: str,
    version: str,
    helplines: Collection[str] = (),
) -> Values:
    """The item's row in the table of scores."""
    return {
        **_NULL_SCORE,
        **score_of(item.text, item.judgement, watch, helplines),
        "message_id": item.message_id,
        "revision": item.revision,
        "fingerprint": fingerprint,
        "model_version": version,
        "scored_at": clock.now(),
    }


def save_batch(
    session: Session, items: Sequence[WorkItem], scores: Sequence[Values], against: JudgedAgainst
) -> None:
    """Store what still holds. Work whose thread changed meanwhile is left to be judged again."""
    waiting = queue.still_waiting(session, [item.message_id for item in items])
    held = [
        (item, waiting[item.message_id])
        for item in items
        if item.message_id in waiting and waiting[item.message_id].revision == item.revision
    ]
    judged = {item.message_id: row for item, row in held if item.judgement or item.failed}
    scores = [score for score in scores if score["message_id"] in judged]
    changed = {
        row.thread_id
        for _, row in held
        if row.thread_version != against.thread_versions.get(row.thread_id)
    }

    fingerprints = {score["message_id"]: score["fingerprint"] for score in scores}
    fresh = [
        reading_values(
            item.message_id, fingerprints[item.message_id], item.reading, context_key(item.text)
        )
        for item, _ in held
        if item.reading and item.message_id in judged
    ]
    newly_read, overtaken = (
        [judged[row["message_id"]] for row in fresh],
        changed | against.incomplete,
    )
    # Before the readings are stored, so that the batch's own messages are no newcomers.
    rescored = (row for row in newly_read if row.lane == Lane.RESCORE)
    if late := [row.message_id for row in rescored if row.thread_id in overtaken]:
        rerun_newcomers(session, late, fingerprints[late[0]])
    replace_rows(session, ReadingRow, fresh)
    _rerun_later(session, newly_read, overtaken)

    done = {id_ for id_, row in judged.items() if row.thread_id not in changed}
    done |= {item.message_id for item, _ in held if item.failed}
    queue.finish(session, done)
    if unfinished := {item.message_id for item, _ in held} - done:
        queue.release(session, unfinished)

    scores = with_second_opinions(session, scores)
    with relabelling(session, judged):
        replace_rows(session, ScoreRow, scores)
        set_model_labels(session, {score["message_id"]: score["triage"] for score in scores})
    keep_first_labels(session, scores)
    for rescore in (False, True):
        if ids := [id_ for id_, row in judged.items() if (row.lane == Lane.RESCORE) == rescore]:
            on_scored(session, ids, rescore=rescore)


def _records_of(
    session: Session, fingerprint: str, items: Sequence[WorkItem]
) -> tuple[dict[WorkItem, Record[Reading]], set[int]]:
    """Those of unedited messages, and the threads with a score that lacks one of their readings."""
    by_id = {item.message_id: item for item in items}
    thread_ids = {item.thread_id for item in items}
    outlines = outlines_around(session, thread_ids, by_id, fingerprint, RECENT_MESSAGES)
    records: dict[WorkItem, Record[Reading]] = {}
    first_fresh: dict[int, int] = {}  # by thread, the position of the first new reading
    for thread_id, outline in outlines.items():
        wanted: dict[int, WorkItem] = {}
        fresh: dict[int, Reading] = {}
        for at, entry in enumerate(outline):
            if (item := by_id.get(entry.id)) and item.revision == entry.revision:
                wanted[at] = item
                if item.reading:
                    fresh[entry.id] = item.reading
                    first_fresh.setdefault(thread_id, entry.position)
        for record in thread_records(session, outline, wanted, fresh):
            records[wanted[record.position]] = record
    last_scored = last_scored_besides(session, first_fresh, [item.message_id for item in records])
    return records, {id_ for id_, last in last_scored.items() if last > first_fresh[id_]}


def _spare_early_replies(
    store: Store, models: Models, items: Sequence[WorkItem], languages: Collection[str]
) -> None:
    """A kind reply does not turn cruel because the post above it is deleted, or made a crisis.

    The calm words that it answered have gone, so it is judged again with others in their place.
    """
    suspects = {item.message_id: item for item in items if _is_alarming(item.judgement)}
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
            records = record_with(session, models, item, as_answered)
        first = item.judgement
        judge_items(models, records, languages)
        if first and item.judgement:
            item.judgement = replace(item.judgement, forecast=first.forecast)


def _is_alarming(judgement: Judgement | None) -> bool:
    return judgement is not None and (judgement.reply == "harmful" or judgement.triage != "green")


def _rerun_later(
    session: Session, newly_read: Sequence[queue.WaitingWork], thread_ids: set[int]
) -> None:
    """New readings are context that later messages of these threads were judged without."""
    mark_changed(session, {row.thread_id for row in newly_read})
    for thread_id in thread_ids:
        if rows := [row for row in newly_read if row.thread_id == thread_id]:
            cause = min(queue.Priority(row.lane, row.rank) for row in rows)
            ids = [row.message_id for row in rows]
            rerun_dependents(session, ids, scoring_queue.rerun_after(cause), reworded=False)
