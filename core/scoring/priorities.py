"""The order in which messages are scored. Ranks keep a thread together, for its context."""

from db.scoring.tables import Lane
from db.scoring.work import Priority

_OLD = 2**30

LIVE = Priority(Lane.LIVE, 0)
LIVE_RERUN = Priority(Lane.LIVE, 1)
RESCORE_FIRST = Priority(Lane.RESCORE, 0)
RESCORE_SECOND = Priority(Lane.RESCORE, 1)


def archive(thread_id: int, *, may_open_case: bool) -> Priority:
    return Priority(Lane.ARCHIVE, thread_id if may_open_case else _OLD + thread_id)


def rescore(thread_id: int) -> Priority:
    """The latest threads first, since what is found in them may still be going on."""
    return Priority(Lane.RESCORE, _OLD - thread_id)


def rerun_after(cause: Priority) -> Priority:
    """For messages whose context was changed by work of priority `cause`."""
    return LIVE_RERUN if cause == LIVE else cause
