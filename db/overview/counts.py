"""Messages by hour and label, counted as they are labelled."""

from collections import Counter
from collections.abc import Collection
from datetime import datetime

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from db.forum.tables import WRITTEN_AT, MessageRow
from db.overview.tables import HourlyCountRow, TallyRow
from db.upsert import upsert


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


def _change_counts(session: Session, changes: Counter[tuple[datetime, str]]) -> None:
    insert = upsert(session, HourlyCountRow)
    total = {"messages": HourlyCountRow.messages + insert.excluded.messages}
    session.execute(
        insert.on_conflict_do_update(index_elements=["hour", "label"], set_=total),
        [{"hour": hour, "label": label, "messages": n} for (hour, label), n in changes.items()],
    )


def hourly_counts(
    session: Session, since: datetime, until: datetime
) -> list[tuple[datetime, str, int]]:
    rows = session.execute(
        select(HourlyCountRow.hour, HourlyCountRow.label, HourlyCountRow.messages)
        .where(HourlyCountRow.hour.between(since, until), HourlyCountRow.messages > 0)
        .order_by(HourlyCountRow.hour, HourlyCountRow.label)
    )
    return [(hour, label, messages) for hour, label, messages in rows]
