"""Queueing the messages whose context has changed, for the heads to judge them again."""

from collections.abc import Collection
from datetime import timedelta

from sqlalchemy.orm import Session

from classifiers.records import RECENT_MESSAGES
from core import clock
from core.scoring.priorities import LIVE_RERUN
from db.scoring import work
from db.scoring.dependents import dependents, may_quote, read_lately

_STILL_NEWS = timedelta(days=1)


def rerun_dependents(
    session: Session,
    message_ids: Collection[int],
    priority: work.Priority,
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
        work.enqueue_selected(session, messages, priority, clock.now())


def rerun_newcomers(session: Session, message_ids: Collection[int], fingerprint: str) -> None:
    """For replies that arrived before a new encoder had caught up with these earlier messages.

    What their context now shows is news, and must alert, which a rescore never does.
    """
    for messages in dependents(session, message_ids, RECENT_MESSAGES):
        newcomers = read_lately(messages, fingerprint, clock.now() - _STILL_NEWS)
        work.enqueue_selected(session, newcomers, LIVE_RERUN, clock.now())
