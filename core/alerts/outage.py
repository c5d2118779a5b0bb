"""Telling the team that the store is down, though the channels and the outbox are in it."""

import logging
import threading
from contextlib import suppress
from datetime import datetime

from core import clock
from core.alerts import sending
from core.alerts.outbox import FOLD
from core.alerts.sending import Notice
from core.alerts.wording import address
from core.errors import UnavailableError
from core.logs import summarise
from core.store import Store
from db.alerts import queries

log = logging.getLogger(__name__)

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
            self._urls = {row.id: row.url for row in queries.channels(session) if not row.gone}

    def report(self, cause: str) -> None:
        """Call it for as long as the outage lasts. Each channel hears of it each half hour."""
        now = clock.now()
        notice = Notice("Lightkeeper: needs attention", f"{DOWN} {cause}", mentions=True)
        for channel_id in self._urls:
            if self._told_at.get(channel_id, now - FOLD) <= now - FOLD:
                self._send(channel_id, notice, told_at=now)

    def report_end(self) -> None:
        for channel_id in self._urls.keys() & self._told_at.copy():
            notice = Notice("Lightkeeper: working again", f"{BACK} {address()}/queue")
            self._send(channel_id, notice, told_at=None)

    def _send(self, channel_id: int, notice: Notice, told_at: datetime | None) -> None:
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
