"""Empty the outbox. An alert counts as sent only once its service has taken it.

No service can take a message and record that in our store in one step, so a kill between the two
repeats the alert. A try therefore counts as a failure from its start, and the next one says so.
"""

import logging
import threading
from dataclasses import replace
from datetime import datetime, timedelta
from weakref import WeakKeyDictionary

from core import clock
from core.alerts import sending
from core.alerts.chat import SlowDownError, WebhookGoneError
from core.alerts.outbox import escalate_overdue, has_overdue
from core.alerts.sending import Receipt
from core.alerts.wording import compose
from core.errors import LightkeeperError, UnavailableError
from core.logs import summarise
from core.store import Store
from db.alerts import queries
from db.alerts.queries import Mail
from db.alerts.tables import ChannelRow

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
        is_due = has_overdue(session) or queries.due(session, now, now - SUMMARY_WAIT)
    if not is_due:
        return 0
    with store.write() as session:
        escalate_overdue(session)
        now = clock.now()
        due = queries.due(session, now, now - SUMMARY_WAIT)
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
        notice = compose(mail.alerts)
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
        for delivery in queries.deliveries(session, mail):
            delivery.sent_at = delivery.sent_at or now
            goes_on = outcome.skip is not None and now - delivery.sent_at < RETRY_RECIPIENTS_FOR
            delivery.skip = outcome.skip if goes_on else None
            delivery.retry_at = now + LONGEST_PAUSE if goes_on else None


def _note_failure(channel: ChannelRow, error: Exception, now: datetime) -> None:
    channel.failing_since, channel.problem = channel.failing_since or now, _cause(error)
    channel.gone = isinstance(error, WebhookGoneError)
    pause = min(PAUSE * 2 ** min(channel.failures, 10), LONGEST_PAUSE)
    if isinstance(error, SlowDownError):
        pause = min(max(pause, timedelta(seconds=error.seconds)), queries.NEVER_BUSY_FOR)
    channel.busy_until = now + pause


def _cause(error: Exception) -> str:
    return str(error) if isinstance(error, LightkeeperError) else summarise(error)
