"""Which thread a message belongs to, and moving it there when that changes."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence

from sqlalchemy.orm import Session

from core.cases.events import on_moved
from core.ingest.thread_order import rearrange
from core.message import Message
from db.ingest import lookup
from db.ingest.lookup import Key, Location, Orphan, StoredMessage
from db.ingest.thread_order import (
    Placement,
    delete_threads,
    holds_only_replies_to,
    load_placements,
    load_threads,
    thread_of,
)
from db.scoring.queue import Priority
from db.statements import insert_rows, next_id, update_rows
from db.tables.forum import MessageRow, ThreadRow


def find_threads(
    messages: Mapping[Key, Message], parents: Mapping[Key, Location]
) -> dict[Key, int | str]:
    """Each message's thread: the id of a stored one, or else its id at the source."""
    threads: dict[Key, int | str] = {key: parent.thread_id for key, parent in parents.items()}
    for key in messages:
        thread, trail = follow_parents(key, messages.get, threads.get)
        threads.update(dict.fromkeys(trail, thread))
    return {key: threads[key] for key in messages}


def follow_parents(
    key: Key,
    message_of: Callable[[Key], Message | None],
    known_thread_of: Callable[[Key], int | str | None],
) -> tuple[int | str, Collection[Key]]:
    """A message's thread, and the keys of those that were found on the way to have it too.

    A message that names no thread has its parent's. Replies to a parent that is missing gather
    under that parent's id until it arrives.
    """
    trail: dict[Key, None] = {}
    while (thread := known_thread_of(key)) is None:
        message = message_of(key)
        if message is None or key in trail:  # the second is replies in a circle
            return key[1], trail
        trail[key] = None
        if message.thread_id is not None or message.parent_id is None:
            return message.thread_id or key[1], trail
        key = (message.parent_kind, message.parent_id)
    return thread, trail


def rename_waiting_threads(
    session: Session, source_id: int, threads: Mapping[Key, int | str], orphans: Sequence[Orphan]
) -> None:
    """Let replies that gathered under a missing parent's id keep their thread when it arrives.

    If the parent would start a thread, theirs takes that one's name. Otherwise a chain of replies
    that comes newest first would be moved whole to each parent in turn.
    """
    gathered = defaultdict(list)
    for orphan in orphans:
        if not orphan.thread_given:
            gathered[orphan.thread_id, orphan.parent_key].append(orphan.id)
    if not gathered:
        return
    names = {thread for thread in threads.values() if isinstance(thread, str)}
    free = names - lookup.thread_ids(session, source_id, names).keys()
    stored = load_threads(session, {thread_id for thread_id, _ in gathered})
    for thread_id, parent in sorted(gathered, key=lambda each: -stored[each[0]].message_count):
        name, still_needed = threads[parent], stored[thread_id].external_id in names
        roots = gathered[thread_id, parent]
        if name in free and not still_needed and holds_only_replies_to(session, thread_id, roots):
            update_rows(session, ThreadRow, [{"key": thread_id, "external_id": name}])
            free.discard(str(name))


def thread_named(session: Session, source_id: int, name: str, first: StoredMessage) -> int:
    """Its id. A new one is added empty, and summed up once it has its messages."""
    if known := lookup.thread_ids(session, source_id, [name]):
        return known[name]
    id_, time = next_id(session, ThreadRow), first.created_at or first.arrived_at
    empty = {"started_at": time, "last_at": time, "message_count": 0, "version": 0}
    insert_rows(
        session, ThreadRow, [{"id": id_, "source_id": source_id, "external_id": name, **empty}]
    )
    return id_


def reunite(session: Session, pairs: Sequence[tuple[int, int]], priority: Priority) -> None:
    """Move each (reply, parent) pair's reply, with all that follows it, to the parent's thread."""
    moves = _Moves(session)
    for reply_id, parent_id in pairs:
        moves.add([reply_id], thread_of(session, reply_id), thread_of(session, parent_id))
    moves.finish(priority)


def move(session: Session, targets: Mapping[int, int], priority: Priority) -> None:
    """Move messages to the threads in `targets`, which are arranged afresh even if none moves."""
    routes = defaultdict(list)
    for message_id, target in targets.items():
        routes[thread_of(session, message_id), target].append(message_id)
    moves = _Moves(session, set(targets.values()))
    for (origin, target), message_ids in routes.items():
        moves.add(message_ids, origin, target)
    moves.finish(priority)


class _Moves:
    def __init__(self, session: Session, changed: Collection[int] = ()) -> None:
        self._session = session
        self._changed = set(changed)
        self._emptied: set[int] = set()
        self._moved: set[int] = set()

    def add(self, message_ids: Collection[int], origin: int, target: int) -> None:
        """Replies that name no thread go with their parents."""
        if origin == target:
            return
        messages = load_placements(self._session, [origin])[origin]
        branch = _branch(messages, set(message_ids))
        rows = [{"key": id_, "thread_id": target, "position": -1} for id_ in branch]
        update_rows(self._session, MessageRow, rows)
        self._moved |= branch
        self._changed |= {origin, target}
        self._emptied.discard(target)
        if len(branch) == len(messages):
            self._emptied.add(origin)

    def finish(self, priority: Priority) -> None:
        if kept := self._changed - self._emptied:
            rearrange(self._session, dict.fromkeys(kept, priority))
        if self._moved:
            on_moved(self._session, sorted(self._moved))
            delete_threads(self._session, self._emptied)


def _branch(messages: Sequence[Placement], root_ids: set[int]) -> set[int]:
    """These messages, and all that are in the thread only for answering them."""
    replies = defaultdict(list)
    for message in messages:
        if not message.thread_given:
            replies[message.parent_kind, message.parent_external_id].append(message)
    branch = [message for message in messages if message.id in root_ids]
    for message in branch:
        branch += replies.pop((message.kind, message.external_id), [])
    return {message.id for message in branch}
