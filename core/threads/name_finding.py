"""Reading messages with the optional name model, ahead of time, so that no page waits for it.

What it finds in one message is masked throughout that thread, on pages, in exports and in search.
"""

import time
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from classifiers.errors import ModelError
from core.accounts.access import Actor, Permission, require
from core.accounts.given_names import may_be_a_name
from core.errors import UnavailableError
from core.settings import Environment
from core.store import Store
from core.threads.search_index import indexed_with_names
from db.tables.forum import FoundName
from db.threads import found_names, search_index

if TYPE_CHECKING:
    from classifiers.names import NameFinder

_BATCH_SIZE = 200
TURN_SECONDS = 2  # with a rest as long, it takes half a core at most


def find_names_for_a_while(store: Store) -> int:
    """The recurring job: the latest messages first. Returns how many it read."""
    if not store.environment.name_model:
        return 0
    with store.read() as session:
        rows = found_names.waiting(session, _BATCH_SIZE)
    if not rows:
        return 0
    find, until = name_finder(store.environment), time.monotonic() + TURN_SECONDS
    found: dict[found_names.UnreadText, set[str]] = {}
    by_thread: defaultdict[int, set[FoundName]] = defaultdict(set)
    for row in rows:
        found[row] = find(row.title) | find(row.body)
        by_thread[row.thread_id].update(map(FoundName, found[row]))
        if time.monotonic() > until:
            break
    with store.read() as session:
        outdated = indexed_with_names(session, by_thread)
    with store.write() as session:
        found_names.add(session, found)
        search_index.remove(session, outdated)  # to be indexed again, masked
    return len(found)


def find_all_names(store: Store, on_read: Callable[[int], None] = lambda _: None) -> None:
    while read := find_names_for_a_while(store):
        on_read(read)


def count_unread_for_names(store: Store, actor: Actor) -> int:
    """Messages that are masked without the model so far: 0 while it is switched off."""
    require(store, actor, Permission.READ_TEXT)
    if not store.environment.name_model:
        return 0
    with store.read() as session:
        return found_names.count_waiting(session)


def name_finder(environment: Environment) -> Callable[[str], set[str]]:
    model = _load(environment.model_cache.resolve(), environment.base_model)
    return lambda text: set(filter(may_be_a_name, model.find(text)))


@cache
def _load(cache_dir: Path, base_dir: Path | None) -> "NameFinder":
    from classifiers.names import NameFinder  # no page needs ONNX Runtime for this

    try:
        return NameFinder(cache_dir, base_dir)
    except ModelError as error:
        raise UnavailableError(str(error)) from None
