"""Queries on the outbox: what is overdue, what each channel is due, and what it has had."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import case, exists, false, func, or_, select, union_all, update
from sqlalchemy.orm import Session

from db.statements import upsert
from db.tables.alerts import AlertRow, CaseAlertRow, ChannelRow, DeliveryRow
from db.tables.cases import CaseRow, Level, State
from db.tables.forum import MessageRow
from db.tables.scoring import Lane, WorkRow

_UNSENT = DeliveryRow.sent_at.is_(None)
# No lease or rest is this long, so the clock must have been set back.
NEVER_BUSY_FOR = timedelta(minutes=5)
_MOST_URGENT_FIRST = (func.coalesce(AlertRow.level, Level.CRISIS), AlertRow.id)


class Mail(NamedTuple):
    """What one channel is sent as one message."""

    channel: ChannelRow
    alerts: Sequence[AlertRow]
    skip: list[str] | None = None  # on a retry, the recipients to leave out


def channels(session: Session) -> list[ChannelRow]:
    return list(session.scalars(select(ChannelRow).order_by(ChannelRow.id)))


def overdue_cases(session: Session, now: datetime) -> Sequence[CaseRow]:
    """Open past their deadline, and not yet told of as such: crises first.

    A red case counts only if it has had no alert of its own, as after a rescore.
    """
    return session.scalars(
        select(CaseRow)
        .where(
            CaseRow.overdue_alerted == false(),
            CaseRow.state == State.OPEN,
            CaseRow.level.in_([Level.CRISIS, Level.RED, Level.UNREAD]),
            CaseRow.deadline <= now,
            or_(CaseRow.level != Level.RED, CaseRow.alerted_at.is_(None)),
        )
        .order_by(CaseRow.level, CaseRow.deadline)
        .limit(200)
    ).all()


def alert_with_key(session: Session, key: str) -> AlertRow | None:
    return session.scalar(select(AlertRow).where(AlertRow.key == key))


def may_have_gone(session: Session, alert: AlertRow, now: datetime) -> bool:
    """Whether a channel has it, or is busy and so may be being sent it."""
    gone = exists().where(
        DeliveryRow.alert_id == alert.id,
        ChannelRow.id == DeliveryRow.channel_id,
        or_(~_UNSENT, ChannelRow.busy_until > now),
    )
    return bool(alert.sent_to_removed or session.scalar(select(gone)))


def has_reported(session: Session, part: str, since: datetime) -> bool:
    reported = exists().where(AlertRow.part == part, AlertRow.created_at > since)
    return bool(session.scalar(select(reported)))


def address(session: Session, alert_id: int, channel_ids: Collection[int]) -> None:
    if channel_ids:
        session.execute(
            upsert(session, DeliveryRow).on_conflict_do_nothing(),
            [{"alert_id": alert_id, "channel_id": channel_id} for channel_id in channel_ids],
        )


def tie_to_case(session: Session, alert_id: int, case_id: int, now: datetime) -> None:
    insert = upsert(session, CaseAlertRow).values(alert_id=alert_id, case_id=case_id, at=now)
    session.execute(insert.on_conflict_do_nothing())


def due(session: Session, now: datetime, held_since: datetime) -> list[Mail]:
    """The channels that are free to be tried, each with its unsent alerts."""
    owed = union_all(
        select(DeliveryRow.channel_id).where(_UNSENT),
        select(DeliveryRow.channel_id).where(DeliveryRow.retry_at <= now),
    )
    free = select(ChannelRow).where(
        ChannelRow.id.in_(owed),
        ChannelRow.gone.is_not(True),
        or_(
            ChannelRow.busy_until.is_(None),
            ChannelRow.busy_until <= now,
            ChannelRow.busy_until > now + NEVER_BUSY_FOR,
        ),
    )
    found = []
    for channel in session.scalars(free).all():
        unsent = _unsent(session, channel.id, now, held_since)
        found.append(Mail(channel, unsent) if unsent else _to_retry(session, channel, now))
    return [mail for mail in found if mail.alerts]


def deliveries(session: Session, mail: Mail) -> Sequence[DeliveryRow]:
    return session.scalars(
        select(DeliveryRow).where(
            DeliveryRow.channel_id == mail.channel.id,
            DeliveryRow.alert_id.in_([alert.id for alert in mail.alerts]),
        )
    ).all()


def drop_retries(session: Session, channel_id: int) -> None:
    retries = (DeliveryRow.channel_id == channel_id) & DeliveryRow.retry_at.is_not(None)
    session.execute(update(DeliveryRow).where(retries).values(skip=None, retry_at=None))


def waiting_for(session: Session, channel_id: int) -> Sequence[AlertRow]:
    return session.scalars(
        select(AlertRow).join(DeliveryRow).where(DeliveryRow.channel_id == channel_id, _UNSENT)
    ).all()


def take_stranded(session: Session) -> Sequence[AlertRow]:
    """The alerts that await a channel, less any whose case has been closed meanwhile."""
    closed = exists().where(CaseRow.id == AlertRow.case_id, CaseRow.state == State.CLOSED)
    awaits = AlertRow.awaits_channel.is_(True)
    stranded = session.scalars(select(AlertRow).where(awaits, ~closed)).all()
    session.execute(update(AlertRow).where(awaits).values(awaits_channel=None))
    return stranded


def delete_channel(session: Session, channel: ChannelRow) -> None:
    """Its deliveries go with it, so each alert that it had keeps the count and a time."""
    had = select(DeliveryRow.alert_id).where(DeliveryRow.channel_id == channel.id, ~_UNSENT)
    one_more = func.coalesce(AlertRow.sent_to_removed, 0) + 1
    sent_at = select(func.min(DeliveryRow.sent_at)).where(
        DeliveryRow.alert_id == AlertRow.id, DeliveryRow.channel_id == channel.id
    )
    first_at = func.coalesce(AlertRow.sent_to_removed_at, sent_at.scalar_subquery())
    these = update(AlertRow).where(AlertRow.id.in_(had))
    session.execute(these.values(sent_to_removed=one_more, sent_to_removed_at=first_at))
    session.delete(channel)
    session.flush()


def unsent_counts(session: Session) -> dict[int, int]:
    rows = session.execute(
        select(DeliveryRow.channel_id, func.count()).where(_UNSENT).group_by(DeliveryRow.channel_id)
    )
    return dict(rows.all())


def latest_alerts(session: Session, limit: int) -> list[tuple[AlertRow, int, int]]:
    """Each with the number of channels that it is for, and of those that have it."""
    counted = select(func.count()).where(DeliveryRow.alert_id == AlertRow.id)
    rows = session.execute(
        select(AlertRow, counted.scalar_subquery(), counted.where(~_UNSENT).scalar_subquery())
        .order_by(AlertRow.id.desc())
        .limit(limit)
    )
    return [
        (alert, addressed + (alert.sent_to_removed or 0), sent + (alert.sent_to_removed or 0))
        for alert, addressed, sent in rows
    ]


def _unsent(
    session: Session, channel_id: int, now: datetime, held_since: datetime
) -> Sequence[AlertRow]:
    """A channel's alerts, most urgent first.

    An import's summary waits, back to `held_since`, while it has only red cases and more to score.
    """
    still_scoring = exists().where(
        WorkRow.lane != Lane.RESCORE,
        MessageRow.id == WorkRow.message_id,
        MessageRow.import_id == AlertRow.import_id,
    )
    ready = case(
        (AlertRow.held_until > now, False),
        (AlertRow.import_id.is_(None), True),
        (or_(AlertRow.level == Level.CRISIS, AlertRow.created_at <= held_since), True),
        else_=~still_scoring,
    )
    return session.scalars(
        select(AlertRow)
        .join(DeliveryRow)
        .where(DeliveryRow.channel_id == channel_id, _UNSENT, ready)
        .order_by(*_MOST_URGENT_FIRST)
        .limit(1000)
    ).all()


def _to_retry(session: Session, channel: ChannelRow, now: datetime) -> Mail:
    """Alerts that reached only some of a channel's recipients, and all missed the same ones."""
    rows = session.execute(
        select(AlertRow, DeliveryRow.skip)
        .join(DeliveryRow)
        .where(DeliveryRow.channel_id == channel.id, DeliveryRow.retry_at <= now)
        .order_by(DeliveryRow.retry_at, *_MOST_URGENT_FIRST)
    ).all()
    first = rows[0].skip if rows else None
    return Mail(channel, [alert for alert, skip in rows if skip == first], first)
