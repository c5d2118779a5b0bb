"""The scorer: leases work, keeps the encoder busy, and judges and saves it in batches."""

import gc
import secrets
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Self

import joblib
from threadpoolctl import threadpool_limits

from classifiers.models import Models
from classifiers.records import Reading, Text
from core import clock
from core.cases.languages import AcceptedLanguages
from core.cases.settings import Guidance
from core.cases.watch_phrases import WatchPhrases
from core.errors import UnavailableError
from core.scoring.batches import judge_batch, save_batch, score_values
from core.scoring.context import context_key, texts_of
from core.scoring.encoder_pool import EncoderPool
from core.scoring.models import with_active_heads
from core.scoring.rescoring import changed_languages, queue_outdated
from core.scoring.wordings import OtherWordings
from core.scoring.work_item import WorkItem
from core.store import Store
from db.audit import anyone_acted_since
from db.ingest.wordings import any_unscored
from db.scoring import queue
from db.tables.scoring import Lane

BATCH = 64
LEASE = timedelta(seconds=6)  # also how long a killed scorer's messages wait
RENEW_SECONDS = 1.5
PAUSE_SECONDS = 0.04
SPARE_A_CORE_FOR = timedelta(minutes=1)  # after someone acts, an archive leaves one to the pages
LONGEST_WAIT_SECONDS = 1.0  # for a batch to fill
# A message that brings the whole process down shows only in its count of attempts. Suspects are
# tried one at a time, so that the count rises for the guilty one alone, and it goes last.
SUSPECT_AFTER = 2
_RECOUNT_SECONDS = 10

PoolFactory = Callable[[Callable[[Text], Reading], int], EncoderPool]


@dataclass(slots=True)
class ScoredCounts:
    scored: int = 0  # not counting reruns of the heads
    failed: int = 0


class Scorer:
    """Call `step` in a loop. Any number of scorers can share a store.

    `unreleased` holds the messages that could not be given back because the store was down. Whoever
    restarts a scorer passes the same set to the next, which gives them back; or else a few outages
    would pass for a message that keeps killing its scorer.
    """

    def __init__(
        self,
        store: Store,
        shipped: Models,
        new_pool: PoolFactory = EncoderPool,
        unreleased: set[int] | None = None,
    ) -> None:
        self._store = store
        self._unreleased = set() if unreleased is None else unreleased
        self._give_back()
        self.tally = ScoredCounts()
        self.started_at = time.monotonic()
        self.advanced_at = self.started_at  # when it last stored something, or had nothing to do
        self._shipped = shipped
        self._name = secrets.token_hex(8)
        self._reading: set[WorkItem] = set()
        self._read: list[WorkItem] = []
        self._people_are_working = False
        self._renewed_at = self._saved_at = time.monotonic()
        self._active = with_active_heads(store, shipped)
        # Queues outdated scores, a little at each step.
        self._rescoring: Iterator[None] | None = queue_outdated(store, self._active.models.version)
        self._other_wordings = OtherWordings(store)
        # Last, so that no thread is left behind if the store fails above.
        threads = store.environment.scoring_threads or joblib.cpu_count()
        self._pool = new_pool(shipped.read, threads)

    def step(self) -> None:
        """A moment's work, beginning with a look at the live lane."""
        self._lease()
        self._collect()
        has_live = any(item.is_live for item in self._reading)
        self._pool.spare_a_core(self._people_are_working and not has_live)
        stored_others = self._other_wordings.step(self._active.models)
        if batch := self._next_batch():
            self._save(batch)
        elif not (self._rescoring or stored_others):
            time.sleep(PAUSE_SECONDS)
        if self._rescoring and next(self._rescoring, True):
            self._rescoring = None
        if batch or not self._held():
            self.advanced_at = time.monotonic()
        if time.monotonic() - self._renewed_at > RENEW_SECONDS:
            self._renew()

    def is_finished(self) -> bool:
        """Whether nothing waits, here or with another scorer."""
        if self._rescoring or self._held():
            return False
        with self._store.read() as session:
            return not (queue.count_waiting(session, cap=1) or any_unscored(session))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        self._pool.close()
        self._other_wordings.close()
        # After an unforeseen error the attempts must count: one of these messages may be its cause.
        innocent = not isinstance(error, Exception) or isinstance(error, UnavailableError)
        if innocent:
            self._unreleased.update(item.message_id for item in self._held())
            with suppress(UnavailableError):
                self._give_back()

    def _give_back(self) -> None:
        if self._unreleased:
            with self._store.write() as session:
                queue.release(session, self._unreleased)
            self._unreleased.clear()

    def _held(self) -> list[WorkItem]:
        return [*self._reading, *self._read]

    def _lease(self) -> None:
        held, enough = self._held(), max(2 * BATCH, self._pool.capacity)
        if sum(item.is_live for item in held) >= 4 * enough:
            return
        long = sum(item.is_long for item in self._reading)
        has_room = len(held) - long <= enough and long < enough
        wanted = (self._name, Lane.RESCORE if has_room else Lane.LIVE, BATCH)
        with self._store.read() as session:  # an idle scorer takes no lock
            if not queue.free_work(session, *wanted, clock.now()):
                return
        with self._store.write() as session:
            free = queue.free_work(session, *wanted, clock.now())
            ids = [id_ for id_, attempts in free if attempts < SUSPECT_AFTER]
            if all(item.attempts <= SUSPECT_AFTER for item in held):
                least_tried = sorted(free, key=lambda row: row.attempts)
                ids += [id_ for id_, attempts in least_tried if attempts >= SUSPECT_AFTER][:1]
            until = clock.now() + LEASE
            rows = queue.lease(session, self._name, ids, until, self._shipped.fingerprint)
        self._take_up([WorkItem(*row) for row in rows])

    def _take_up(self, items: list[WorkItem]) -> None:
        self._reading.update(items)  # from here on they are given back if the store fails
        with self._store.snapshot() as session:
            texts = texts_of(session, (item for item in items if not item.failed))
        for item in items:
            item.text = texts.get(item.message_id, item.text)
            item.is_read = item.is_read and item.read_in == context_key(item.text)
            if item.failed or item.is_read:
                self._reading.remove(item)
                self._read.append(item)
            else:
                self._pool.submit(item)

    def _collect(self) -> None:
        back = self._pool.collect()
        self._reading.difference_update(back)
        self._read += (item for item in back if item.reading or item.failed)
        if lost := [item.message_id for item in back if not (item.reading or item.failed)]:
            with self._store.write() as session:
                queue.forfeit(session, self._name, lost)

    def _next_batch(self) -> list[WorkItem]:
        # A message waits for the one before it if that is all but read, which saves a rerun.
        unread_from: dict[int, int] = {}
        for item in self._reading:
            if not item.is_long:
                first = unread_from.get(item.thread_id, item.position)
                unread_from[item.thread_id] = min(first, item.position)
        ready = [
            item
            for item in self._read
            if item.is_live or item.position <= unread_from.get(item.thread_id, item.position)
        ]
        if live := [item for item in ready if item.is_live]:
            return live[:BATCH]
        overdue = time.monotonic() - self._saved_at > LONGEST_WAIT_SECONDS
        return ready[:BATCH] if len(ready) >= BATCH or not unread_from or overdue else []

    def _save(self, batch: list[WorkItem]) -> None:
        models = self._active.models
        against = judge_batch(self._store, models, batch)
        with self._store.read() as session:
            watch, helplines = WatchPhrases.load(session), Guidance.load(session).contacts
        scores = [
            score_values(item, watch, models.fingerprint, models.version, helplines)
            for item in batch
        ]
        with self._store.write() as session:
            languages = AcceptedLanguages.load(session).accepted
            if languages != against.languages or not self._active.are_in_use(session):
                against.thread_versions.clear()  # its models or languages were just replaced
            save_batch(session, batch, scores, against)
        saved = set(batch)
        self._read = [item for item in self._read if item not in saved]
        self._saved_at = time.monotonic()
        self.tally.failed += sum(item.failed for item in batch)
        self.tally.scored += sum(
            not item.failed and (not item.is_read or item.lane == Lane.RESCORE) for item in batch
        )

    def _renew(self) -> None:
        if held := self._held():
            with self._store.write() as session:
                ids = [item.message_id for item in held]
                queue.renew(session, self._name, ids, clock.now() + LEASE)
            with self._store.read() as session:
                self._people_are_working = anyone_acted_since(
                    session, clock.now() - SPARE_A_CORE_FOR
                )
        active = with_active_heads(self._store, self._shipped, self._active)
        with self._store.read() as session:
            languages, _ = changed_languages(session)
        if active is not self._active or (languages and not self._rescoring):
            self._active = active
            self._rescoring = queue_outdated(self._store, active.models.version)
        self._renewed_at = time.monotonic()


def score_pending(
    store: Store,
    shipped: Models,
    on_progress: Callable[[int, int], None] = lambda *_: None,
    new_pool: PoolFactory = EncoderPool,
) -> ScoredCounts:
    """`on_progress` hears how many messages are done, and how many there are in all."""
    total, recount_at = 0, 0.0
    with Scorer(store, shipped, new_pool) as scorer:
        while not scorer.is_finished():
            done = scorer.tally.scored + scorer.tally.failed
            if time.monotonic() > recount_at:
                with store.read() as session:
                    total = done + queue.count_waiting(session)
                recount_at = time.monotonic() + _RECOUNT_SECONDS
            on_progress(done, total)
            scorer.step()
    return scorer.tally


def tune_process() -> None:
    """Settings of the whole process, which one that scores makes once its models are loaded."""
    threadpool_limits(1, "blas")  # its idle threads spin, on the cores that the encoder needs
    # After each call to the store, the scorer waits this long for an encoder thread that is running
    # Python, as those of long messages do for seconds. The usual 5 ms adds a second to a batch.
    sys.setswitchinterval(0.0005)
    gc.freeze()  # a full collection of all that is loaded by now would stall a write
