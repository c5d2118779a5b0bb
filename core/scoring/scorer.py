"""The scorer: keeps the readers busy, and judges and stores what they have read in batches.

Scoring all that is pending.
"""

import secrets
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Self
from weakref import WeakKeyDictionary

import joblib
from threadpoolctl import threadpool_limits

from classifiers.models import Models
from classifiers.records import Reading, Text
from core import clock
from core.cases.languages import AcceptedLanguages
from core.cases.reasons import WatchPhrases
from core.errors import UnavailableError
from core.scoring.context import WorkItem, context_key, texts_of
from core.scoring.encoder_pool import EncoderPool
from core.scoring.judging import judge_items
from core.scoring.models import with_active_heads
from core.scoring.rescoring import changed_languages, queue_outdated
from core.scoring.saving import save_batch, score_values
from core.scoring.wordings import OtherWordings
from core.store import Store
from db.accounts import anyone_acted_since
from db.ingest.wordings import any_unscored
from db.scoring import queue
from db.scoring.queue import count_waiting
from db.scoring.scores import active_heads_id
from db.tables.scoring import Lane

BATCH = 64
LEASE = timedelta(seconds=6)  # also how long a killed scorer's messages wait
RENEW_SECONDS = 1.5
PAUSE_SECONDS = 0.04
COURTESY = timedelta(minutes=1)  # after someone's action, an archive leaves a core for the pages
LONGEST_WAIT_SECONDS = 1.0  # for a batch to fill
# A message that brings the whole process down shows only in its count of attempts. Suspects are
# tried one at a time, so that the count rises for the guilty one alone, and it goes last.
SUSPECT_AFTER = 2
GIVE_UP_AFTER = 5
# After each call to the store, the scorer waits this long for a reader that is running Python, as
# those of long messages do for seconds. The interpreter's own 5 ms would add a second to a batch.
SWITCH_SECONDS = 0.0005

PoolFactory = Callable[[Callable[[Text], Reading], int], EncoderPool]

# What a scorer could not give back because the store was down. The next one does, or else a few
# outages would pass for a message that keeps killing its scorer.
_owed: WeakKeyDictionary[Store, list[int]] = WeakKeyDictionary()


@dataclass(slots=True)
class ScoredCounts:
    scored: int = 0  # not counting reruns of the heads
    failed: int = 0


class Scorer:
    """Call `step` in a loop. Any number of scorers can share a store."""

    def __init__(self, store: Store, shipped: Models, new_pool: PoolFactory = EncoderPool) -> None:
        _give_back(store, [])
        self.tally = ScoredCounts()
        self.started_at = time.monotonic()
        self.advanced_at = self.started_at  # when it last stored something, or had nothing to do
        self._store = store
        self._shipped = shipped
        self._name = secrets.token_hex(8)
        threadpool_limits(1, "blas")  # its idle threads spin, on the cores that the readers need
        sys.setswitchinterval(SWITCH_SECONDS)
        self._reading: set[WorkItem] = set()
        self._read: list[WorkItem] = []
        self._people_are_working = False
        self._renewed_at = self._saved_at = time.monotonic()
        self._active = with_active_heads(store, shipped)
        self._sweep: Iterator[None] | None = queue_outdated(store, self._active.models.version)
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
        elif not (self._sweep or stored_others):
            time.sleep(PAUSE_SECONDS)
        if self._sweep and next(self._sweep, True):
            self._sweep = None
        if batch or not self._held():
            self.advanced_at = time.monotonic()
        if time.monotonic() - self._renewed_at > RENEW_SECONDS:
            self._renew()

    def is_finished(self) -> bool:
        """Whether nothing waits, here or with another scorer."""
        if self._sweep or self._held():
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
            with suppress(UnavailableError):
                _give_back(self._store, [item.message_id for item in self._held()])

    def _held(self) -> list[WorkItem]:
        return [*self._reading, *self._read]

    def _lease(self) -> None:
        held, in_hand = self._held(), max(2 * BATCH, self._pool.appetite)
        if sum(item.is_live for item in held) >= 4 * in_hand:
            return
        long = sum(item.is_long for item in self._reading)
        has_room = len(held) - long <= in_hand and long < in_hand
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
        for item in items:
            item.failed = item.attempts > GIVE_UP_AFTER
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
        seen = judge_items(self._store, models, batch)
        with self._store.read() as session:
            watch = WatchPhrases.load(session)
        scores = [score_values(item, watch, models.fingerprint, models.version) for item in batch]
        with self._store.write() as session:
            heads_id = active_heads_id(session, models.fingerprint)
            languages = AcceptedLanguages.load(session).accepted
            if (heads_id, languages) != (self._active.heads_id, seen.languages):
                seen.versions.clear()  # judged by heads or a setting that have just been replaced
            save_batch(session, batch, scores, seen)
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
                self._people_are_working = anyone_acted_since(session, clock.now() - COURTESY)
        active = with_active_heads(self._store, self._shipped)
        with self._store.read() as session:
            languages, _ = changed_languages(session)
        if active.heads_id != self._active.heads_id or (languages and not self._sweep):
            self._active = active
            self._sweep = queue_outdated(self._store, active.models.version)
        self._renewed_at = time.monotonic()


def _give_back(store: Store, message_ids: list[int]) -> None:
    owed = _owed[store] = _owed.get(store, []) + message_ids
    if owed:
        with store.write() as session:
            queue.release(session, owed)
        _owed.pop(store, None)


_RECOUNT_SECONDS = 10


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
                    total = done + count_waiting(session)
                recount_at = time.monotonic() + _RECOUNT_SECONDS
            on_progress(done, total)
            scorer.step()
    return scorer.tally
