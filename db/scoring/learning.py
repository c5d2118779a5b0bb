"""The labels that may be learned from, and what the model said of the same messages.

Versions of the heads that were trained on site.
"""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Select, func, select, update
from sqlalchemy.orm import Session

from db.cases.labels import MODEL_SAYS, TEACHES
from db.ingest.lookup import AnyRow
from db.tables.cases import DecisionRow
from db.tables.forum import WRITTEN_AT, MessageRow, ThreadRow
from db.tables.scoring import IS_FOREIGN, HeadsRow, Lane, ScoreRow, WorkRow


def latest_labels(session: Session, task: str, limit: int) -> Sequence[AnyRow]:
    """Message id, thread id and label, from the latest message back. The heads read English."""
    query = _labels(task, DecisionRow.message_id, MessageRow.thread_id, DecisionRow.label)
    query = query.outerjoin(ScoreRow, ScoreRow.message_id == MessageRow.id).where(~IS_FOREIGN)
    return session.execute(query.order_by(WRITTEN_AT.desc(), MessageRow.id).limit(limit)).all()


def count_labels(session: Session, task: str) -> dict[str, int]:
    query = _labels(task, DecisionRow.label, func.count()).group_by(DecisionRow.label)
    return dict(iter(session.execute(query)))


def latest_threads(session: Session, limit: int) -> Sequence[AnyRow]:
    """Ids and numbers of messages, from the latest thread back."""
    query = select(ThreadRow.id, ThreadRow.message_count)
    newest = ThreadRow.started_at.desc(), ThreadRow.id.desc()
    return session.execute(query.order_by(*newest).limit(limit)).all()


def daily_pairs(session: Session, task: str, since: datetime) -> Sequence[AnyRow]:
    """The UTC day, a person's label, the model's, and how often that pair occurred."""
    moment: Any = DecisionRow.decided_at
    if session.get_bind().dialect.name == "postgresql":
        moment = func.timezone("UTC", moment)
    day, said = func.date(moment).label("day"), _said(task)[0].label("said")
    query = _compared(task, since, day, DecisionRow.label, said, func.count())
    return session.execute(query.group_by("day", DecisionRow.label, "said")).all()


def latest_chances(session: Session, task: str, since: datetime, limit: int) -> Sequence[AnyRow]:
    """A person's label, the model's, and its chance of "urgent" or "helpful"."""
    query = _compared(task, since, DecisionRow.label, *_said(task))
    return session.execute(query.order_by(DecisionRow.decided_at.desc()).limit(limit)).all()


def keep_what_the_model_said(session: Session, task: str, message_ids: Collection[int]) -> None:
    """For labels that came before any score, as in a file. Once the model has learned from a
    label, its agreement with that label would flatter it."""
    label, chance = MODEL_SAYS[task]
    session.connection().execute(
        update(DecisionRow)
        .where(
            DecisionRow.message_id.in_(message_ids),
            DecisionRow.task == task,
            DecisionRow.model_version.is_(None),
            ScoreRow.message_id == DecisionRow.message_id,
        )
        .values(model_label=label, model_chance=chance, model_version=ScoreRow.model_version)
    )


def _labels(task: str, *columns: Any) -> Select[*tuple[Any, ...]]:
    query = select(*columns).select_from(DecisionRow).join(MessageRow)
    return query.where(DecisionRow.task == task, TEACHES)


def _said(task: str) -> tuple[ColumnElement[Any], ColumnElement[Any]]:
    label, chance = MODEL_SAYS[task]
    return (
        func.coalesce(DecisionRow.model_label, label),
        func.coalesce(DecisionRow.model_chance, chance),
    )


def _compared(task: str, since: datetime, *columns: Any) -> Select[*tuple[Any, ...]]:
    query = _labels(task, *columns).outerjoin(ScoreRow, ScoreRow.message_id == MessageRow.id)
    return query.where(DecisionRow.decided_at >= since)


def all_versions(session: Session) -> Sequence[HeadsRow]:
    return session.scalars(select(HeadsRow).order_by(HeadsRow.id.desc())).all()


def activate(session: Session, heads_id: int) -> None:
    """With 0, which no row has, the shipped heads do the scoring."""
    session.execute(update(HeadsRow).values(active=HeadsRow.id == heads_id))


def retired_heads_id(session: Session, fingerprint: str) -> int | None:
    """The version that was in use until this encoder came, unless another has been chosen since."""
    return session.scalar(
        select(HeadsRow.id).where(HeadsRow.active, HeadsRow.fingerprint != fingerprint).limit(1)
    )


def is_rescoring(session: Session) -> bool:
    waiting = select(WorkRow.message_id).where(WorkRow.lane == int(Lane.RESCORE))
    return session.scalar(waiting.limit(1)) is not None
