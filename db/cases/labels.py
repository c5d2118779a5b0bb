"""Saving and withdrawing people's labels."""

from collections.abc import Mapping
from datetime import datetime

from sqlalchemy import and_, delete, select
from sqlalchemy.orm import Session

from db.ingest.labels import refresh_after_rating, set_human_label, set_human_labels
from db.reporting.counts import tally
from db.statements import upsert
from db.tables.cases import DecisionRow, Origin
from db.tables.forum import MessageRow
from db.tables.scoring import ScoreRow

# With `MessageRow` joined: the decision is a person's judgement of the message's present words.
TEACHES = and_(DecisionRow.revision == MessageRow.revision, DecisionRow.origin != Origin.CASE_LEVEL)
# For each task, the model's label and the chance by which its calibration is judged.
MODEL_SAYS = {
    "triage": (ScoreRow.triage, ScoreRow.p_red + ScoreRow.p_crisis),
    "reply": (ScoreRow.reply, ScoreRow.helpfulness),
}


def save_labels(
    session: Session,
    task: str,
    labels: Mapping[int, str],
    origin: Origin,
    account_id: int | None,
    now: datetime,
) -> None:
    """Record labels by message id, each beside what the model said of the same words."""
    messages = session.execute(
        select(MessageRow.id, MessageRow.revision, *MODEL_SAYS[task], ScoreRow.model_version)
        .outerjoin(ScoreRow, ScoreRow.message_id == MessageRow.id)
        .where(MessageRow.id.in_(labels))
    )
    rows = [
        {
            "message_id": message_id,
            "task": task,
            "label": labels[message_id],
            "origin": origin,
            "revision": revision,
            "account_id": account_id,
            "decided_at": now,
            "model_label": said,
            "model_chance": chance,
            "model_version": version,
        }
        for message_id, revision, said, chance, version in messages
    ]
    insert = upsert(session, DecisionRow)
    session.execute(
        insert.on_conflict_do_update(
            index_elements=["message_id", "task"],
            set_={name: insert.excluded[name] for name in rows[0]},
        ),
        rows,
    )
    if task == "triage":
        set_human_labels(session, labels)
    else:
        refresh_after_rating(session, labels)


def withdraw_label(session: Session, message_id: int) -> None:
    session.execute(
        delete(DecisionRow).where(
            DecisionRow.message_id == message_id, DecisionRow.task == "triage"
        )
    )
    set_human_label(session, message_id, None)
    tally(session, [message_id])


def labels_to_import(session: Session, labels: Mapping[int, str]) -> dict[int, str]:
    """Those that are news. A file never overrules a label that a moderator gave here."""
    rows = session.execute(
        select(MessageRow.id, DecisionRow.label, DecisionRow.origin)
        .outerjoin(
            DecisionRow, and_(DecisionRow.message_id == MessageRow.id, DecisionRow.task == "triage")
        )
        .where(MessageRow.id.in_(labels), MessageRow.has_text)
    )
    return {
        message_id: labels[message_id]
        for message_id, label, origin in rows
        if origin in (None, Origin.IMPORTED) and label != labels[message_id]
    }
