"""Writing a judged batch: scores, labels, cases and alerts in one transaction."""

from collections.abc import Sequence

from sqlalchemy.orm import Session

from classifiers.labels import TRIAGE_LABELS, UNREAD
from classifiers.records import Judgement
from classifiers.text.sentences import Span
from core import clock
from core.cases.events import on_scored
from core.cases.reasons import WATCH_REASON, WatchPhrases
from core.ingest import scoring_queue
from core.ingest.scoring_queue import rerun_dependents, rerun_newcomers
from core.levels import is_urgent, level_of
from core.scoring.context import WorkItem, context_key, reading_values
from core.scoring.doubts import is_in_doubt
from core.scoring.judging import JudgedAgainst
from db.ingest.labels import HELPFUL_KINDS, relabelling, set_model_labels
from db.ingest.lookup import AnyRow
from db.ingest.thread_order import mark_changed
from db.reporting.counts import keep_first_labels
from db.scoring import queue
from db.scoring.scores import FAILED, replace_rows
from db.statements import Values
from db.tables.scoring import Lane, ReadingRow, ScoreRow

_NO_SCORE: Values = dict.fromkeys(ScoreRow.__table__.columns.keys()) | {
    "triage": UNREAD,
    "unread_reason": FAILED,
    "reasons": [],
    "highlights": [],
    "reply_reasons": [],
    "concerns": [],
    "harms": [],
    "marks": [],
}


def score_values(item: WorkItem, watch: WatchPhrases, fingerprint: str, version: str) -> Values:
    """The item's row of scores. Without a judgement it is unread, never green."""
    values = _NO_SCORE | (_judged(item.judgement) if item.judgement else {})
    values |= {
        "message_id": item.message_id,
        "revision": item.revision,
        "fingerprint": fingerprint,
        "model_version": version,
        "scored_at": clock.now(),
        "quotations": [list(span) for span in item.text.quotations],
    }
    if item.judgement and item.judgement.reply in HELPFUL_KINDS:
        values["in_doubt"] = is_in_doubt(item.judgement, item.text)
    if raised := watch.raise_label(values["triage"], item.text):
        values["triage"], span = raised
        values["reasons"] = [WATCH_REASON, *values["reasons"]]
        values["highlights"] = [list(span), *values["highlights"]]
    return values


def save_batch(
    session: Session, items: Sequence[WorkItem], scores: Sequence[Values], seen: JudgedAgainst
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
    changed = {row.thread_id for _, row in held if row.version != seen.versions.get(row.thread_id)}

    fingerprints = {score["message_id"]: score["fingerprint"] for score in scores}
    fresh = [
        reading_values(
            item.message_id, fingerprints[item.message_id], item.reading, context_key(item.text)
        )
        for item, _ in held
        if item.reading and item.message_id in judged
    ]
    newly_read, overtaken = [judged[row["message_id"]] for row in fresh], changed | seen.incomplete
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

    with relabelling(session, judged, {row.thread_id for row in judged.values()}):
        replace_rows(session, ScoreRow, scores)
        set_model_labels(session, {score["message_id"]: score["triage"] for score in scores})
    keep_first_labels(session, scores)
    for rescore in (False, True):
        if ids := [id_ for id_, row in judged.items() if (row.lane == Lane.RESCORE) == rescore]:
            on_scored(session, ids, rescore=rescore)


def _rerun_later(session: Session, newly_read: Sequence[AnyRow], thread_ids: set[int]) -> None:
    """New readings are context that later messages of these threads were judged without."""
    mark_changed(session, {row.thread_id for row in newly_read})
    for thread_id in thread_ids:
        if rows := [row for row in newly_read if row.thread_id == thread_id]:
            cause = min(queue.Priority(row.lane, row.rank) for row in rows)
            ids = [row.message_id for row in rows]
            rerun_dependents(session, ids, scoring_queue.rerun_after(cause), reworded=False)


def _sentences(judgement: Judgement) -> list[Span]:
    """Those to highlight. A harmful one leads, unless the writer is in danger too."""
    own, harmful = judgement.highlights, filter(None, [judgement.harmful_sentence])
    in_danger = is_urgent(level_of(judgement.triage))
    return list(dict.fromkeys([*own, *harmful] if in_danger else [*harmful, *own]))


def _judged(judgement: Judgement) -> Values:
    values: Values = {
        "triage": judgement.triage,
        "unread_reason": judgement.unread_reason,
        "reasons": list(judgement.reasons),
        "highlights": [[part, int(start), int(end)] for part, start, end in _sentences(judgement)],
        "reply": judgement.reply,
        "reply_reasons": list(judgement.reply_reasons),
        "concerns": list(judgement.concerns),
        "harms": list(judgement.harms),
        "marks": list(judgement.marks),
        "language": judgement.language,
    }
    numbers = {
        "helpfulness": judgement.helpfulness,
        "p_harmful": judgement.p_harmful,
        "p_imminent": judgement.p_imminent,
        "tone": judgement.tone,
    }
    if judgement.probabilities:
        chances = zip(TRIAGE_LABELS, judgement.probabilities, strict=True)
        numbers |= {f"p_{label}": chance for label, chance in chances}
    if forecast := judgement.forecast:
        numbers |= {
            "forecast_low": forecast.low,
            "forecast": forecast.median,
            "forecast_high": forecast.high,
            "forecast_weighted": forecast.weighted,
        }
    return values | {name: None if n is None else float(n) for name, n in numbers.items()}
