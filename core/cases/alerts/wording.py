"""The words of an alert: a level, a language and a link. Nothing that a member wrote gets in."""

from collections.abc import Sequence

from core.cases.alerts.outbox import AlertKind
from core.cases.alerts.sending import AlertText
from core.cases.languages import language_name
from core.levels import gravest
from db.tables.alerts import AlertRow
from db.tables.cases import Level

_MOST_LINES = 10  # keeps it under Discord's 2,000 characters
_EVENTS: dict[str, str] = {
    AlertKind.OPEN: "{level}: a new case",
    AlertKind.RISE: "{level}: a case has risen to this level",
    AlertKind.REOPEN: "{level}: a closed case has reopened",
    AlertKind.REPEAT: "{level}: another urgent message on an open case",
    AlertKind.IMPORT: "{level}: an import has brought one or more urgent cases",
    AlertKind.MORE: "{level}: an import has brought more cases at this level",
    AlertKind.OVERDUE: "{level}: still open past its deadline",
    AlertKind.TROUBLE: "{part}, so new messages may be going unseen",
}
_PARTS: dict[str | None, str] = {
    "lag": "Scoring lags",
    "model": "The models keep failing",
    "disk": "The store's disk is full or nearly so",
    "source": "A live source is failing",
    "channel": "An alert channel is failing",
}
_HIDES_EVERY_CRISIS = {"scorer", "scorer process", "model"}


def headline(alert: AlertRow) -> str:
    language = language_name(alert.language)
    return _event(alert) + (f" (words in {language})" if language else "")


def compose(alerts: Sequence[AlertRow], dashboard_url: str) -> AlertText:
    """One title and body for all that a channel is due, most urgent first."""
    lines = list(
        dict.fromkeys(f"{headline(alert)}. {_link(alert, dashboard_url)}" for alert in alerts)
    )
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES:] = [f"And {len(lines) - _MOST_LINES} more. {dashboard_url}/queue"]
    levels = [alert.level for alert in alerts if alert.level is not None]
    subject = gravest(*levels).label if levels else "needs attention"
    mentions = Level.CRISIS in levels or any(alert.part in _HIDES_EVERY_CRISIS for alert in alerts)
    return AlertText(f"Lightkeeper: {subject}", "\n".join(lines), mentions)


def _event(alert: AlertRow) -> str:
    level = "" if alert.level is None else Level(alert.level).name.capitalize()
    part = _PARTS.get(alert.part, f"A part of Lightkeeper has stopped ({alert.part})")
    if alert.kind == AlertKind.OVERDUE and alert.level == Level.UNREAD:
        return "Unread: past its deadline, and only a person can tell if it is urgent"
    return _EVENTS[alert.kind].format(level=level, part=part)


def _link(alert: AlertRow, dashboard_url: str) -> str:
    return f"{dashboard_url}/queue" + (f"?case={alert.case_id}" if alert.case_id else "")
