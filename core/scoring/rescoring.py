"""Queueing old scores for new models. They stay on show until their turn comes."""

from collections.abc import Iterator

from core import clock
from core.scoring import priorities
from core.settings.stored import StoredSettings
from core.store import Store
from db.bulk import next_id
from db.forum.tables import ThreadRow
from db.scoring import scores, work

_THREADS_AT_ONCE = 250


class Rescored(StoredSettings):
    key = "rescored"

    version: str | None = None  # of the models for which every older score has been queued


def queue_outdated(store: Store, version: str) -> Iterator[None]:
    """Yields after each short write, so that the scorer can look at the live lane in between."""
    with store.read() as session:
        if Rescored.load(session).version == version:
            return
        first = scores.attended_threads(session)
        every = range(1, next_id(session, ThreadRow))
    with store.write() as session:
        Rescored().save(session)  # a rollback halfway must not pass for finished
    for thread_ids, urgent in ((first, True), (every, False)):
        for start in range(0, len(thread_ids), _THREADS_AT_ONCE):
            chunk = thread_ids[start : start + _THREADS_AT_ONCE]
            priority = priorities.RESCORE_FIRST if urgent else priorities.rescore(chunk[0])
            with store.write() as session:
                work.enqueue_selected(
                    session, scores.outdated(version, chunk), priority, clock.now()
                )
            yield
    with store.write() as session:
        Rescored(version=version).save(session)


def queue_failed(store: Store) -> None:
    """Give the messages on which a model failed another try."""
    with store.read() as session:
        failed = scores.failed(session)
    with store.write() as session:
        again = {id_: priorities.archive(thread, may_open_case=True) for id_, thread in failed}
        work.enqueue(session, again, clock.now())
