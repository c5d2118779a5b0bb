"""Learning on site: people's labels, what the model had said of them, and the trained heads."""

from collections.abc import Collection, Sequence
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Date, Select, case, func, null, select, update
from sqlalchemy.orm import Session

from db.cases.labels import MODEL_SAYS, TEACHES
from db.tables.cases import DecisionRow
from db.tables.forum import WRITTEN_AT, MessageRow, ThreadRow
from db.tables.reporting import SpotCheckRow
from db.tables.scoring import IS_FOREIGN, HeadsRow, Lane, ScoreRow, WorkRow

_IS_ITS_SCORE = (ScoreRow.message_id == MessageRow.id) & (ScoreRow.revision == MessageRow.revision)


class HumanLabel(NamedTuple):
    message_id: int
    thread_id: int
    label: str


class DailyPair(NamedTuple):
    """How often a person's label met a label of the model's, on one UTC day."""

    day: date
    label: str
    model_label: str | None
    times: int


class LabelledChance(NamedTuple):
    label: str
    model_label: str | None
    model_chance: float | None  # of "urgent" or "helpful"


class StoredChances(NamedTuple):
    """A message's score, as far as a trial of other sensitivities needs it."""

    id: int
    label: str | None  # a person's
    thread_id: int
    person_id: int
    written_at: datetime | None  # None where it came in a file without a time
    triage: str
    reply: str | None
    reasons: list[str]
    is_foreign: bool
    chances: tuple[float, ...]  # of green, amber, red and crisis; empty where a model failed


def latest_labels(session: Session, task: str, limit: int) -> list[HumanLabel]:
    """From the latest message back, and in English only, which is all that the heads read."""
    query = _labels(task, DecisionRow.message_id, MessageRow.thread_id, DecisionRow.label)
    query = query.outerjoin(ScoreRow, ScoreRow.message_id == MessageRow.id).where(~IS_FOREIGN)
    rows = session.execute(query.order_by(WRITTEN_AT.desc(), MessageRow.id).limit(limit))
    return list(map(HumanLabel._make, rows))


def count_labels(session: Session, task: str) -> dict[str, int]:
    query = _labels(task, DecisionRow.label, func.count()).group_by(DecisionRow.label)
    return dict(iter(session.execute(query)))


def latest_threads(session: Session, limit: int) -> dict[int, int]:
    """The number of messages in each, from the latest thread back."""
    query = select(ThreadRow.id, ThreadRow.message_count)
    newest = ThreadRow.started_at.desc(), ThreadRow.id.desc()
    return dict(iter(session.execute(query.order_by(*newest).limit(limit))))


def daily_pairs(session: Session, task: str, since: datetime) -> list[DailyPair]:
    moment: Any = DecisionRow.decided_at
    if session.get_bind().dialect.name == "postgresql":
        moment = func.timezone("UTC", moment)
    day, said = func.date(moment, type_=Date).label("day"), _said(task)[0].label("said")
    query = _compared(task, since, day, DecisionRow.label, said, func.count())
    rows = session.execute(query.group_by("day", DecisionRow.label, "said"))
    return list(map(DailyPair._make, rows))


def latest_chances(
    session: Session, task: str, since: datetime, limit: int
) -> list[LabelledChance]:
    query = _compared(task, since, DecisionRow.label, *_said(task))
    rows = session.execute(query.order_by(DecisionRow.decided_at.desc()).limit(limit))
    return list(map(LabelledChance._make, rows))


def labelled_chances(session: Session, since: datetime, limit: int) -> list[StoredChances]:
    """Of the messages that were labelled last."""
    query = _labels("triage", *_chance_columns(DecisionRow.label)).join(ScoreRow, _IS_ITS_SCORE)
    query = query.where(DecisionRow.decided_at >= since).order_by(DecisionRow.decided_at.desc())
    return _stored_chances(session, query.limit(limit))


def recent_chances(
    session: Session, now: datetime, period: timedelta, limit: int
) -> list[StoredChances]:
    """Of the latest messages. The period ends with the last of them, as in an archive."""
    last = session.scalar(select(func.max(WRITTEN_AT)).where(now >= WRITTEN_AT)) or now
    query = select(*_chance_columns(null())).join_from(MessageRow, ScoreRow, _IS_ITS_SCORE)
    query = query.where(WRITTEN_AT.between(last - period, last)).order_by(WRITTEN_AT.desc())
    return _stored_chances(session, query.limit(limit))


def spot_checked(session: Session, since: datetime) -> set[int]:
    checked = select(SpotCheckRow.message_id).where(SpotCheckRow.verdict.is_not(None))
    return set(session.scalars(checked.where(SpotCheckRow.sampled_at >= since)))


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


def _labels(task: str, *columns: Any) -> Select[*tuple[Any, ...]]:
    query = select(*columns).select_from(DecisionRow).join(MessageRow)
    return query.where(DecisionRow.task == task, TEACHES)


def _chance_columns(label: Any) -> tuple[Any, ...]:
    has_time = MessageRow.created_at.is_not(None) | MessageRow.import_id.is_(None)
    return (
        *(MessageRow.id, label, MessageRow.thread_id, MessageRow.person_id),
        *(case((has_time, WRITTEN_AT)), ScoreRow.triage, ScoreRow.reply, ScoreRow.reasons),
        *(IS_FOREIGN, ScoreRow.p_green, ScoreRow.p_amber, ScoreRow.p_red, ScoreRow.p_crisis),
    )


def _stored_chances(session: Session, query: Select[*tuple[Any, ...]]) -> list[StoredChances]:
    return [
        StoredChances._make((*row[:-4], () if row.p_green is None else row[-4:]))
        for row in session.connection().execute(query)
    ]


def _said(task: str) -> tuple[ColumnElement[Any], ColumnElement[Any]]:
    label, chance = MODEL_SAYS[task]
    return (
        func.coalesce(DecisionRow.model_label, label),
        func.coalesce(DecisionRow.model_chance, chance),
    )


def _compared(task: str, since: datetime, *columns: Any) -> Select[*tuple[Any, ...]]:
    query = _labels(task, *columns).outerjoin(ScoreRow, ScoreRow.message_id == MessageRow.id)
    return query.where(DecisionRow.decided_at >= since)
