"""Listing threads."""

from core.accounts.access import require
from core.accounts.actors import Actor
from core.accounts.disclosure import disclose
from core.accounts.permissions import Permission
from core.cases.desk import LABELLED_GREEN
from core.cases.settings import QueueSettings
from core.store import Store
from core.threads.filters import STILL_OPEN, Filters, selection_for
from core.threads.presenting import names_to_mask, summary_fields
from core.threads.views import StoreState, ThreadPage, ThreadSummary
from db.forum import browsing
from db.scoring.tables import Lane
from db.scoring.work import count_waiting

PENDING_CAP = 10_000


def list_threads(
    store: Store, actor: Actor, filters: Filters, after: str | None = None, limit: int = 25
) -> ThreadPage:
    """Newest first. The filters meet a thread's most urgent label and its first day."""
    require(store, actor, Permission.BROWSE)
    selection, disclosure = selection_for(actor, filters), disclose(store, actor)
    with store.read() as session:
        found = browsing.thread_page(session, selection, int(after) if after else None, limit + 1)
        rows = found[:limit]
        names = names_to_mask(session, disclosure, [row.id for row in rows])
    return ThreadPage(
        tuple(ThreadSummary(**summary_fields(disclosure, row, names[row.id])) for row in rows),
        str(rows[-1].id) if len(found) > limit else None,
    )


def list_communities(store: Store, actor: Actor) -> list[str]:
    require(store, actor, Permission.BROWSE)
    with store.read() as session:
        return sorted(browsing.communities(session), key=str.casefold)


def list_outcomes(store: Store, actor: Actor) -> list[str]:
    require(store, actor, Permission.BROWSE)
    with store.read() as session:
        return [STILL_OPEN, *QueueSettings.load(session).outcomes, LABELLED_GREEN]


def describe_store(store: Store, actor: Actor) -> StoreState:
    """What an empty page needs in order to say why it is empty."""
    require(store, actor, Permission.BROWSE)
    with store.read() as session:
        return StoreState(
            browsing.has_messages(session),
            browsing.has_archive(session),
            count_waiting(session, last_lane=Lane.ARCHIVE, cap=PENDING_CAP),
        )
