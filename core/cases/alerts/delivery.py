"""The words of an alert: a level, a language and a link. Nothing that a member wrote gets in.

Empty the outbox. An alert counts as sent only once its service has taken it.

No service can take a message and record that in our store in one step, so a kill between the two
repeats the alert. A try therefore counts as a failure from its start, and the next one says so.

Telling the team that the store is down, though the channels and the outbox are in it.
"""

import logging
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from weakref import WeakKeyDictionary

from core import clock
from core.cases.alerts import sending
from core.cases.alerts.outbox import FOLD, AlertKind, escalate_overdue, has_overdue
from core.cases.alerts.sending import AlertText, Receipt, SlowDownError, WebhookGoneError
from core.cases.languages import language_name
from core.errors import LightkeeperError, UnavailableError
from core.levels import gravest
from core.logs import summarise
from core.store import Store
from db.cases import alerts as alerts_queries
from db.cases.alerts import Mail
from db.tables.alerts import AlertRow, ChannelRow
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


def _event(alert: AlertRow) -> str:
    level = "" if alert.level is None else Level(alert.level).name.capitalize()
    part = _PARTS.get(alert.part, f"A part of Lightkeeper has stopped ({alert.part})")
    if alert.kind == AlertKind.OVERDUE and alert.level == Level.UNREAD:
        return "Unread: past its deadline, and only a person can tell if it is urgent"
    return _EVENTS[alert.kind].format(level=level, part=part)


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


def _link(alert: AlertRow, dashboard_url: str) -> str:
    return f"{dashboard_url}/queue" + (f"?case={alert.case_id}" if alert.case_id else "")


log = logging.getLogger(__name__)

GRACE = timedelta(seconds=10)  # after a try's timeout, before a killed sender is replaced
PAUSE = timedelta(seconds=1)  # Slack's limit. What gathers meanwhile goes as one message.
LONGEST_PAUSE = timedelta(minutes=2)
RETRY_RECIPIENTS_FOR = timedelta(hours=1)  # those whom an alert missed, when others have it
SUMMARY_WAIT = timedelta(minutes=1)
MAY_REPEAT = "The last try was not confirmed, so you may have had some of this already."

# What was delivered while the store could not be written. It is recorded before any more is sent.
_unrecorded: WeakKeyDictionary[Store, list[tuple[Mail, Receipt]]] = WeakKeyDictionary()


def deliver_due(store: Store, *, wait: bool = False) -> int:
    """Start sending what is due, and return to how many channels. Several processes may call it.

    Each channel has a thread of its own, so that a dead one delays no other.
    """
    sending.load_apprise()
    while unrecorded := _unrecorded.get(store):
        _record(store, *unrecorded[0])
        del unrecorded[0]
    now = clock.now()
    with store.read() as session:
        is_due = has_overdue(session) or alerts_queries.due(session, now, now - SUMMARY_WAIT)
    if not is_due:
        return 0
    with store.write() as session:
        escalate_overdue(session)
        now = clock.now()
        due = alerts_queries.due(session, now, now - SUMMARY_WAIT)
        for channel, *_ in due:
            channel.failures += 1
            channel.busy_until = now + timedelta(seconds=_timeout(channel)) + GRACE
    # No daemons: a process that is asked to stop first records what it is sending.
    senders = [
        threading.Thread(target=_deliver, args=(store, mail), name="alert", daemon=False)
        for mail in due
    ]
    for sender in senders:
        sender.start()
    for sender in senders if wait else ():
        sender.join()
    return len(senders)


def note_success(channel: ChannelRow, now: datetime) -> None:
    channel.failures, channel.failing_since, channel.problem, channel.gone = 0, None, None, None
    channel.busy_until = now + PAUSE


def _timeout(channel: ChannelRow) -> float:
    """It doubles with each failure, or a slow service would be sent one alert without end."""
    doubled = sending.TIMEOUT_SECONDS * 2.0 ** min(channel.failures - 1, 10)
    return min(doubled, sending.LONGEST_TIMEOUT_SECONDS)


def _deliver(store: Store, mail: Mail) -> None:
    leased = mail.channel
    outcome: Receipt | Exception
    try:
        notice = compose(mail.alerts, store.environment.dashboard_url)
        if leased.failures > 1:
            notice = replace(notice, body=f"{notice.body}\n{MAY_REPEAT}")
        outcome = sending.send(leased.url, notice, _timeout(leased), mail.skip or ())
    except Exception as error:  # whatever went wrong, the alert must be tried again
        outcome = error
        log.warning("Alert channel %d failed. %s", leased.id, _cause(error))
    try:
        _record(store, mail, outcome)
    except UnavailableError as error:
        log.warning("A delivery could not be recorded yet. %s", error)
        if isinstance(outcome, Receipt):
            _unrecorded.setdefault(store, []).append((mail, outcome))


def _record(store: Store, mail: Mail, outcome: Receipt | Exception) -> None:
    with store.write() as session:
        now = clock.now()
        channel = session.get(ChannelRow, mail.channel.id)
        if channel is None or channel.url != mail.channel.url:  # an admin has redirected it
            return
        if isinstance(outcome, Exception):
            _note_failure(channel, outcome, now)
            return
        note_success(channel, now)
        if mail.skip is None:
            channel.missed = outcome.missed
        for delivery in alerts_queries.deliveries(session, mail):
            delivery.sent_at = delivery.sent_at or now
            goes_on = outcome.skip is not None and now - delivery.sent_at < RETRY_RECIPIENTS_FOR
            delivery.skip = outcome.skip if goes_on else None
            delivery.retry_at = now + LONGEST_PAUSE if goes_on else None


def _note_failure(channel: ChannelRow, error: Exception, now: datetime) -> None:
    channel.failing_since, channel.problem = channel.failing_since or now, _cause(error)
    channel.gone = isinstance(error, WebhookGoneError)
    pause = min(PAUSE * 2 ** min(channel.failures, 10), LONGEST_PAUSE)
    if isinstance(error, SlowDownError):
        pause = min(max(pause, timedelta(seconds=error.seconds)), alerts_queries.NEVER_BUSY_FOR)
    channel.busy_until = now + pause


def _cause(error: Exception) -> str:
    return str(error) if isinstance(error, LightkeeperError) else summarise(error)


DOWN = "Lightkeeper cannot use its store, so new messages are going unseen. Watch the forum itself."
BACK = "Lightkeeper can use its store again."


class OutageNotices:
    """Keeps the channels' URLs in memory, and sends to them past the outbox."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._urls: dict[int, str] = {}
        self._told_at: dict[int, datetime] = {}
        self._senders: dict[int, threading.Thread] = {}
        self.remember_channels()

    def remember_channels(self) -> None:
        with suppress(UnavailableError), self._store.read() as session:
            self._urls = {
                row.id: row.url for row in alerts_queries.channels(session) if not row.gone
            }

    def report(self, cause: str) -> None:
        """Call it for as long as the outage lasts. Each channel hears of it each half hour."""
        now = clock.now()
        notice = AlertText("Lightkeeper: needs attention", f"{DOWN} {cause}", mentions=True)
        for channel_id in self._urls:
            if self._told_at.get(channel_id, now - FOLD) <= now - FOLD:
                self._send(channel_id, notice, told_at=now)

    def report_end(self) -> None:
        for channel_id in self._urls.keys() & self._told_at.copy():
            link = f"{self._store.environment.dashboard_url}/queue"
            notice = AlertText("Lightkeeper: working again", f"{BACK} {link}")
            self._send(channel_id, notice, told_at=None)

    def _send(self, channel_id: int, notice: AlertText, told_at: datetime | None) -> None:
        """On a thread, so that a dead channel delays no other. A later call retries a failure."""

        def send(url: str) -> None:
            try:
                sending.send(url, notice, sending.LONGEST_TIMEOUT_SECONDS)
            except Exception as error:
                log.warning("Alert channel %d failed. %s", channel_id, summarise(error))
                return
            if told_at:
                self._told_at[channel_id] = told_at
            else:
                del self._told_at[channel_id]

        if (earlier := self._senders.get(channel_id)) and earlier.is_alive():
            return
        sender = threading.Thread(target=send, args=(self._urls[channel_id],), name="alert")
        self._senders[channel_id] = sender
        sender.start()
