"""Where messages go in the scorer's queue, when they are new and when their context has changed.

Within a lane, ranks keep a thread's messages together, since each is context for the next.
"""

from collections.abc import Collection
from datetime import timedelta

from sqlalchemy.orm import Session

from classifiers.records import RECENT_MESSAGES
from core import clock
from db.scoring import queue
from db.scoring.context import dependents, may_quote, read_lately
from db.scoring.queue import Priority
from db.tables.scoring import Lane

_OLD = 2**30  # above every thread id
_STILL_NEWS = timedelta(days=1)

LIVE = Priority(Lane.LIVE, 0)
LIVE_RERUN = Priority(Lane.LIVE, 1)
RESCORE_FIRST = Priority(Lane.RESCORE, 0)
RESCORE_SECOND = Priority(Lane.RESCORE, 1)


def on_arrival(thread_id: int, import_id: int | None, *, may_open_case: bool) -> Priority:
    if import_id is None and may_open_case:
        return LIVE
    return archive(thread_id, may_open_case=may_open_case)


def archive(thread_id: int, *, may_open_case: bool) -> Priority:
    return Priority(Lane.ARCHIVE, thread_id if may_open_case else _OLD + thread_id)


def rescore(thread_id: int) -> Priority:
    """The latest threads first, since what is found in them may still be going on."""
    return Priority(Lane.RESCORE, _OLD - thread_id)


def rerun_after(cause: Priority) -> Priority:
    """For messages whose context was changed by work of priority `cause`."""
    return LIVE_RERUN if cause == LIVE else cause


def reruns_in(thread_ids: Collection[int]) -> dict[int, Priority]:
    """By thread, for messages whose context has changed though no new words have come."""
    return {id_: archive(id_, may_open_case=True) for id_ in thread_ids}


def rerun_dependents(
    session: Session,
    message_ids: Collection[int],
    priority: Priority,
    *,
    reworded: bool = True,
) -> None:
    """For messages whose words have changed or gone, or that have only gained a reading.

    The scorer reads again just those whose quotations or lead-in turn out to differ.
    """
    queries = dependents(session, message_ids, RECENT_MESSAGES)
    if reworded:
        queries += may_quote(session, message_ids)
    for messages in queries:
        queue.enqueue_selected(session, messages, priority, clock.now())


def rerun_newcomers(session: Session, message_ids: Collection[int], fingerprint: str) -> None:
    """For replies that arrived before a new encoder had caught up with these earlier messages.

    What their context now shows is news, and must alert, which a rescore never does.
    """
    for messages in dependents(session, message_ids, RECENT_MESSAGES):
        newcomers = read_lately(messages, fingerprint, clock.now() - _STILL_NEWS)
        queue.enqueue_selected(session, newcomers, LIVE_RERUN, clock.now())
