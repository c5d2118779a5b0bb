"""Decide what is worth an alert, and queue it in the transaction that caused it."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from enum import StrEnum

from sqlalchemy.orm import Session

from core import clock
from core.accounts.access import SYSTEM
from core.accounts.audit import record
from db.cases import alerts
from db.tables.alerts import AlertRow, ChannelRow
from db.tables.cases import CaseRow, Level

FOLD = timedelta(minutes=30)  # further messages on a case alert again only after this
# An import tells of further crises this often within the time that a crisis is allowed.
SUMMARIES_BY_DEADLINE = 3
RESCORE = "rescore"
_IMPORT = "import "


class AlertKind(StrEnum):
    OPEN = "open"
    RISE = "rise"
    REOPEN = "reopen"
    REPEAT = "repeat"
    IMPORT = "import"
    MORE = "more"  # crises that an import brought after its summary of crises had gone
    OVERDUE = "overdue"
    TROUBLE = "trouble"


def import_batch(import_id: int | None) -> str | None:
    return None if import_id is None else f"{_IMPORT}{import_id}"


def alert_for_case(
    session: Session, case: CaseRow, event: str, batch: str | None, now: datetime
) -> None:
    """An urgent message has opened, raised, reopened or repeated on the case."""
    if batch and event != AlertKind.REPEAT:
        case.alerted_at = None  # an alert at a lower level covers nothing at this one
    if batch == RESCORE:
        return
    if event == AlertKind.REPEAT and case.alerted_at and now - case.alerted_at < FOLD:
        return
    alert = AlertRow(kind=event, key=batch, level=case.level, case_id=case.id, created_at=now)
    if batch:
        alert.kind, alert.import_id = AlertKind.IMPORT, int(batch.removeprefix(_IMPORT))
        alert = _fold(session, alert, (case.deadline - case.since) / SUMMARIES_BY_DEADLINE)
        is_covered = alert.id is None or not alerts.may_have_gone(session, alert, now)
        if case.level == Level.RED and is_covered:
            case.overdue_alerted = True  # the summary will tell of it, so its deadline need not
    else:  # a summary may have gone before this case existed, so it folds nothing live
        case.alerted_at = now
    _queue(session, alert)
    alerts.tie_to_case(session, alert.id, case.id, now)


def has_overdue(session: Session) -> bool:
    return bool(alerts.overdue_cases(session, clock.now()))


def escalate_overdue(session: Session) -> None:
    """Tell of each crisis still open at its deadline, and each case that nobody was told of."""
    now = clock.now()
    for case in alerts.overdue_cases(session, now):
        case.overdue_alerted = True
        alert = AlertRow(kind=AlertKind.OVERDUE, level=case.level, case_id=case.id, created_at=now)
        if case.level != Level.CRISIS:
            alert.key = f"overdue {Level(case.level).label}"
            alert = _fold(session, alert, FOLD)
        elif case.batch:  # the crises of one import or rescore all fall due together
            alert.key = f"overdue {case.batch}"
            alert = _fold(session, alert, case.deadline - case.since)
        _queue(session, alert)
        alerts.tie_to_case(session, alert.id, case.id, now)
        record(session, SYSTEM, "case.overdue", case_id=case.id)


def report_trouble(session: Session, part: str) -> None:
    """Tell every channel that `part` has stopped or lags: again each half hour, if it lasts."""
    now = clock.now()
    if not alerts.has_reported(session, part, now - FOLD):
        _queue(session, AlertRow(kind=AlertKind.TROUBLE, part=part, created_at=now))


def pass_on(session: Session, stranded: Iterable[AlertRow]) -> None:
    """Give alerts that have lost their channel to the others, or keep them for the next one."""
    channels = alerts.channels(session)
    for alert in stranded:
        if alert.kind != AlertKind.TROUBLE:  # every channel has had that, and it is told afresh
            takers = channels_for(channels, alert.kind, alert.level) or channels
            alerts.address(session, alert.id, [channel.id for channel in takers])
            alert.awaits_channel = not takers


def channels_for(channels: list[ChannelRow], kind: str, level: int | None) -> list[ChannelRow]:
    """Who hears of it. Where there is no first or no second contact, the other kind stands in."""
    first = [channel for channel in channels if not channel.second_contact]
    second = [channel for channel in channels if channel.second_contact]
    if kind == AlertKind.TROUBLE:
        return channels
    if level == Level.CRISIS:
        return (second or first) if kind == AlertKind.OVERDUE else (first or second)
    team = [channel for channel in first or second if not channel.crisis_only]
    # This is the only alert that such a case gets, so someone must have it.
    return (team or second or first) if kind == AlertKind.OVERDUE else team


def _fold(session: Session, alert: AlertRow, pause: timedelta) -> AlertRow:
    """The alert that will carry this news: the last with its key, unless that could bury it.

    One alert follows another of its level no sooner than `pause`, and gathers the rest meanwhile.
    """
    now = alert.created_at
    last = alerts.alert_with_key(session, alert.key or "")
    if last is None:
        return alert
    is_held = last.held_until is not None and last.held_until > now
    is_in_summary = alert.kind == AlertKind.IMPORT and alert.level != Level.CRISIS
    if is_in_summary or is_held or not alerts.may_have_gone(session, last, now):
        if last.case_id != alert.case_id:
            last.case_id = None
        if alert.level == Level.CRISIS:
            last.level = alert.level
        return last
    if last.level == alert.level:
        alert.held_until = min(last.held_until or last.created_at, now) + pause
        if alert.kind == AlertKind.IMPORT:
            alert.kind = AlertKind.MORE
    last.key = None
    session.flush()
    return alert


def _queue(session: Session, alert: AlertRow) -> None:
    session.add(alert)
    session.flush()
    channels = channels_for(alerts.channels(session), alert.kind, alert.level)
    alerts.address(session, alert.id, [channel.id for channel in channels])
