"""What is recorded as it happens, for reports: hourly counts, first labels and first episodes.

A message's second label, and a case's second opening or closing, do not replace the first.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from datetime import datetime

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from db.statements import Values, upsert
from db.tables.cases import UNDONE
from db.tables.forum import WRITTEN_AT, MessageRow
from db.tables.reporting import FirstEpisodeRow, FirstLabelRow, HourlyCountRow, TallyRow


def tally(session: Session, message_ids: Collection[int]) -> list[int]:
    """Count each message under its current label. Returns those counted for the first time."""
    rows = session.execute(
        select(MessageRow.id, WRITTEN_AT, MessageRow.triage, TallyRow.hour, TallyRow.label)
        .outerjoin(TallyRow, TallyRow.message_id == MessageRow.id)
        .where(MessageRow.id.in_(message_ids))
    )
    changes: Counter[tuple[datetime, str]] = Counter()
    tallies = []
    fresh: list[int] = []
    for message_id, written_at, label, old_hour, old_label in rows:
        if label is None or label == old_label:
            continue
        hour = written_at.replace(minute=0, second=0, microsecond=0)
        changes[hour, label] += 1
        tallies.append({"message_id": message_id, "hour": hour, "label": label})
        if old_label is None:
            fresh.append(message_id)
        else:
            changes[old_hour, old_label] -= 1
    if tallies:
        insert = upsert(session, TallyRow)
        latest = {"hour": insert.excluded.hour, "label": insert.excluded.label}
        session.execute(
            insert.on_conflict_do_update(index_elements=["message_id"], set_=latest), tallies
        )
        _change_counts(session, changes)
    return fresh


def untally(session: Session, message_ids: Collection[int]) -> list[int]:
    """Stop counting these messages. Returns those that were counted."""
    these = TallyRow.message_id.in_(message_ids)
    rows = session.execute(select(TallyRow.message_id, TallyRow.hour, TallyRow.label).where(these))
    counted = []
    changes: Counter[tuple[datetime, str]] = Counter()
    for message_id, hour, label in rows:
        counted.append(message_id)
        changes[hour, label] -= 1
    if counted:
        session.connection().execute(delete(TallyRow).where(these))
        _change_counts(session, changes)
    return counted


def hourly_counts(
    session: Session, since: datetime, until: datetime
) -> list[tuple[datetime, str, int]]:
    rows = session.execute(
        select(HourlyCountRow.hour, HourlyCountRow.label, HourlyCountRow.messages)
        .where(HourlyCountRow.hour.between(since, until), HourlyCountRow.messages > 0)
        .order_by(HourlyCountRow.hour, HourlyCountRow.label)
    )
    return [(hour, label, messages) for hour, label, messages in rows]


def keep_first_labels(session: Session, scores: Sequence[Values]) -> None:
    if scores:
        columns = FirstLabelRow.__table__.columns.keys()
        session.connection().execute(
            upsert(session, FirstLabelRow).on_conflict_do_nothing(),
            [{column: score[column] for column in columns} for score in scores],
        )


def keep_first_opening(
    session: Session, case_id: int, level: int, at: datetime, concern: str
) -> None:
    """An opening that was undone never happened, so the next one counts."""
    opening = {
        "level": level,
        "opened_at": at,
        "concern": concern,
        "closed_at": None,
        "outcome": None,
    }
    insert = upsert(session, FirstEpisodeRow).values(case_id=case_id, **opening)
    session.connection().execute(
        insert.on_conflict_do_update(
            index_elements=["case_id"], set_=opening, where=FirstEpisodeRow.outcome == UNDONE
        )
    )


def keep_first_closing(session: Session, case_id: int, outcome: str, at: datetime) -> None:
    session.connection().execute(
        update(FirstEpisodeRow)
        .where(FirstEpisodeRow.case_id == case_id, FirstEpisodeRow.closed_at.is_(None))
        .values(closed_at=at, outcome=outcome)
    )


def drop_first_closing(session: Session, case_id: int, at: datetime) -> None:
    """A closing that is undone never happened, so the next one counts."""
    session.connection().execute(
        update(FirstEpisodeRow)
        .where(FirstEpisodeRow.case_id == case_id, FirstEpisodeRow.closed_at == at)
        .values(closed_at=None, outcome=None)
    )


def _change_counts(session: Session, changes: Counter[tuple[datetime, str]]) -> None:
    insert = upsert(session, HourlyCountRow)
    total = {"messages": HourlyCountRow.messages + insert.excluded.messages}
    session.execute(
        insert.on_conflict_do_update(index_elements=["hour", "label"], set_=total),
        [{"hour": hour, "label": label, "messages": n} for (hour, label), n in changes.items()],
    )
