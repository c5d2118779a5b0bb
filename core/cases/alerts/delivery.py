"""Emptying the outbox, and telling the team when the store itself is down.

An alert counts as sent only once its service has taken it. No service can take a message and record
that in our store in one step, so a kill between the two repeats the alert. A try therefore counts
as a failure from its start, and the next one says so.
"""

import logging
import threading
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta

from core import clock
from core.cases.alerts import sending
from core.cases.alerts.outbox import FOLD, escalate_overdue, has_overdue
from core.cases.alerts.sending import AlertText, Receipt, SlowDownError, WebhookGoneError
from core.cases.alerts.wording import compose
from core.errors import LightkeeperError, UnavailableError
from core.logs import summarise
from core.store import Store
from db.cases import alerts
from db.cases.alerts import Mail
from db.tables.alerts import ChannelRow

log = logging.getLogger(__name__)

GRACE = timedelta(seconds=10)  # after a try's timeout, before a killed sender is replaced
PAUSE = timedelta(seconds=1)  # Slack's limit. What gathers meanwhile goes as one message.
LONGEST_PAUSE = timedelta(minutes=2)
RETRY_RECIPIENTS_FOR = timedelta(hours=1)  # those whom an alert missed, when others have it
SUMMARY_WAIT = timedelta(minutes=1)
MAY_REPEAT = "The last try was not confirmed, so you may have had some of this already."
DOWN = "Lightkeeper cannot use its store, so new messages are going unseen. Watch the forum itself."
BACK = "Lightkeeper can use its store again."


class AlertSender:
    """Keep one for as long as the process sends alerts."""

    def __init__(self, store: Store) -> None:
        self._store = store
        # Delivered while the store could not be written, and recorded before any more is sent.
        self._unrecorded: list[tuple[Mail, Receipt]] = []

    def deliver_due(self, *, wait: bool = False) -> int:
        """Start sending what is due, and return to how many channels. Several senders may run.

        Each channel has a thread of its own, so that a dead one delays no other.
        """
        sending.load_apprise()
        while self._unrecorded:
            _record(self._store, *self._unrecorded[0])
            del self._unrecorded[0]
        now = clock.now()
        with self._store.read() as session:
            is_due = has_overdue(session) or alerts.due(session, now, now - SUMMARY_WAIT)
        if not is_due:
            return 0
        with self._store.write() as session:
            escalate_overdue(session)
            now = clock.now()
            due = alerts.due(session, now, now - SUMMARY_WAIT)
            for channel, *_ in due:
                channel.failures += 1
                channel.busy_until = now + timedelta(seconds=_timeout(channel)) + GRACE
        # No daemons: a process that is asked to stop first records what it is sending.
        senders = [
            threading.Thread(target=self._deliver, args=(mail,), name="alert", daemon=False)
            for mail in due
        ]
        for sender in senders:
            sender.start()
        for sender in senders if wait else ():
            sender.join()
        return len(senders)

    def _deliver(self, mail: Mail) -> None:
        leased = mail.channel
        outcome: Receipt | Exception
        try:
            notice = compose(mail.alerts, self._store.environment.dashboard_url)
            if leased.failures > 1:
                notice = replace(notice, body=f"{notice.body}\n{MAY_REPEAT}")
            outcome = sending.send(leased.url, notice, _timeout(leased), mail.skip or ())
        except Exception as error:  # whatever went wrong, the alert must be tried again
            outcome = error
            log.warning("Alert channel %d failed. %s", leased.id, _cause(error))
        try:
            _record(self._store, mail, outcome)
        except UnavailableError as error:
            log.warning("A delivery could not be recorded yet. %s", error)
            if isinstance(outcome, Receipt):
                self._unrecorded.append((mail, outcome))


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
            self._urls = {row.id: row.url for row in alerts.channels(session) if not row.gone}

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


def note_success(channel: ChannelRow, now: datetime) -> None:
    channel.failures, channel.failing_since, channel.problem, channel.gone = 0, None, None, None
    channel.busy_until = now + PAUSE


def _timeout(channel: ChannelRow) -> float:
    """It doubles with each failure, or a slow service would be sent one alert without end."""
    doubled = sending.TIMEOUT_SECONDS * 2.0 ** min(channel.failures - 1, 10)
    return min(doubled, sending.LONGEST_TIMEOUT_SECONDS)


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
        for delivery in alerts.deliveries(session, mail):
            delivery.sent_at = delivery.sent_at or now
            goes_on = outcome.skip is not None and now - delivery.sent_at < RETRY_RECIPIENTS_FOR
            delivery.skip = outcome.skip if goes_on else None
            delivery.retry_at = now + LONGEST_PAUSE if goes_on else None


def _note_failure(channel: ChannelRow, error: Exception, now: datetime) -> None:
    channel.failing_since, channel.problem = channel.failing_since or now, _cause(error)
    channel.gone = isinstance(error, WebhookGoneError)
    pause = min(PAUSE * 2 ** min(channel.failures, 10), LONGEST_PAUSE)
    if isinstance(error, SlowDownError):
        pause = min(max(pause, timedelta(seconds=error.seconds)), alerts.NEVER_BUSY_FOR)
    channel.busy_until = now + pause


def _cause(error: Exception) -> str:
    return str(error) if isinstance(error, LightkeeperError) else summarise(error)
