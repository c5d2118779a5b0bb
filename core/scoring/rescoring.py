"""Queueing old scores for new models or settings. They stay on show until their turn comes."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from sqlalchemy import Select
from sqlalchemy.orm import Session

from core import clock
from core.cases.languages import AcceptedLanguages
from core.ingest import scoring_queue
from core.store import Store
from core.stored_settings import StoredSettings
from db.scoring import queue, scores
from db.statements import next_id
from db.tables.forum import ThreadRow

_THREADS_AT_ONCE = 250


class Rescored(StoredSettings):
    key = "rescored"

    version: str | None = None  # of the models for which every older score has been queued


class Rejudged(StoredSettings):
    key = "rejudged"

    change: int = 0  # the last to the accepted languages whose messages have all been queued


def queue_outdated(store: Store, version: str) -> Iterator[None]:
    """Yields after each short write, so that the scorer can look at the live lane in between."""
    with store.read() as session:
        is_queued = Rescored.load(session).version == version
    if not is_queued:
        with store.write() as session:
            Rescored().save(session)  # a rollback halfway must not pass for finished
        yield from _queue(store, partial(scores.outdated, version))
        with store.write() as session:
            Rescored(version=version).save(session)

    with store.read() as session:
        languages, last_change = changed_languages(session)
    if languages:
        yield from _queue(store, partial(scores.in_languages, languages))
        with store.write() as session:
            Rejudged(change=last_change).save(session)


def changed_languages(session: Session) -> tuple[list[str], int]:
    """Those accepted or withdrawn since their messages were queued, and the latest change."""
    setting, done = AcceptedLanguages.load(session), Rejudged.load(session).change
    return [code for code, change in setting.changed.items() if change > done], setting.last_change


def queue_failed(store: Store) -> None:
    """Give the messages on which a model failed another try."""
    with store.read() as session:
        failed = scores.failed(session)
    with store.write() as session:
        again = {
            id_: scoring_queue.archive(thread, may_open_case=True) for id_, thread in failed.items()
        }
        queue.enqueue(session, again, clock.now())


def _queue(store: Store, messages_of: Callable[[Sequence[int]], Select[int]]) -> Iterator[None]:
    """Open cases first, then what people have labelled, then the rest from the latest back."""
    with store.read() as session:
        passes: list[tuple[Sequence[int], queue.Priority | None]] = [
            (scores.threads_with_cases(session), scoring_queue.RESCORE_FIRST),
            (scores.threads_with_labels(session), scoring_queue.RESCORE_SECOND),
            (range(next_id(session, ThreadRow) - 1, 0, -1), None),
        ]
    for thread_ids, priority in passes:
        for start in range(0, len(thread_ids), _THREADS_AT_ONCE):
            chunk = thread_ids[start : start + _THREADS_AT_ONCE]
            with store.write() as session:
                rank = priority or scoring_queue.rescore(chunk[0])
                queue.enqueue_selected(session, messages_of(chunk), rank, clock.now())
            yield
