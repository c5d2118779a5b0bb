"""Polling the sources that are due, each on a thread, so that one that hangs delays no other."""

import logging
import threading
from concurrent.futures import Future, wait
from contextlib import suppress
from datetime import datetime, timedelta

from core import clock
from core.errors import LightkeeperError, UnavailableError
from core.sources.advice import SETTINGS_TERMS
from core.sources.live.config import DatabaseConfig
from core.sources.live.database import poll_database
from core.sources.live.discourse import poll_discourse
from core.sources.live.feed import Feed, PollError, Superseded
from core.store import Store
from db.sources import feeds
from db.tables.sources import FeedRow

_LONGEST_BACK_OFF_SECONDS = 120

log = logging.getLogger(__name__)


class Poller:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._running: dict[int, Future[None]] = {}

    def start_due(self) -> None:
        """Returns at once. It raises what an earlier poll could not report in the store."""
        self._collect()
        now = clock.now()
        with self._store.read() as session:
            idle = [row for row in feeds.feeds(session) if row.id not in self._running]
            due = [Feed(self._store, row) for row in idle if not row.paused and _is_due(row, now)]
        for feed in due:
            ending = self._running[feed.id] = Future()
            # Not an executor's thread, which the process would wait for before it stopped.
            threading.Thread(target=_run, args=(feed, ending), daemon=True).start()

    def finish(self) -> None:
        wait(self._running.values())
        self._collect()

    def _collect(self) -> None:
        ended = [self._running.pop(id_) for id_, each in [*self._running.items()] if each.done()]
        for each in ended:
            each.result()


def poll_due(store: Store) -> None:
    """Poll each source that is due, and wait for them all."""
    poller = Poller(store)
    poller.start_due()
    poller.finish()


def _run(feed: Feed, ending: Future[None]) -> None:
    try:
        with suppress(Superseded):
            _poll(feed)
    except BaseException as error:
        ending.set_exception(error)
    else:
        ending.set_result(None)


def _is_due(row: FeedRow, now: datetime) -> bool:
    clock_went_back = row.polled_at is not None and row.polled_at > now and not row.failures
    return row.due_at <= now or clock_went_back


def _poll(feed: Feed) -> None:
    config = feed.config
    pause: float = config.every_seconds
    try:
        if isinstance(config, DatabaseConfig):
            behind = poll_database(feed, config)
            pause = 0 if behind else pause
        else:
            behind = poll_discourse(feed, config)  # keeps its pace: the forum limits requests
    except (UnavailableError, Superseded):
        raise
    except LightkeeperError as error:
        asked_seconds = error.wait_seconds if isinstance(error, PollError) else None
        _note_failure(feed, f"{SETTINGS_TERMS.reword(str(error).rstrip('.'))}.", asked_seconds)
        return
    except Exception:  # one source's surprise must not stop the others
        log.exception("Polling the source %s failed", feed.source)
        _note_failure(feed, "Polling failed for a reason of Lightkeeper's own. See the log.", None)
        return
    with feed.writing() as (_, row):
        row.polled_at = clock.now()
        row.due_at = row.polled_at + timedelta(seconds=pause)
        row.catching_up, row.failures, row.error = behind, 0, None


def _note_failure(feed: Feed, cause: str, asked_seconds: float | None) -> None:
    every = feed.config.every_seconds
    with feed.writing() as (_, row):
        if cause != row.error:
            log.warning("The source %s: %s", feed.source, cause)
        back_off = min(every * 2 ** min(row.failures, 10), max(every, _LONGEST_BACK_OFF_SECONDS))
        row.due_at = clock.now() + timedelta(seconds=asked_seconds or back_off)
        row.failures += 1
        row.error = cause
