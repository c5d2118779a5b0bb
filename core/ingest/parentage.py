"""Which thread a message belongs to, when its source did not say: that of its parent."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from sqlalchemy.orm import Session

from core.cases.intake import on_moved
from core.ingest.layout import lay_out
from core.message import Message
from db.bulk import update_rows
from db.forum.lookup import Key
from db.forum.places import Place, delete_threads, load_places, thread_of
from db.forum.tables import MessageRow
from db.scoring.work import Priority


def find_threads(
    messages: Mapping[Key, Message], parents: Mapping[Key, tuple[int, int]]
) -> dict[Key, int | str]:
    """Each message's thread: the id of a stored one, or else its id at the source.

    Replies to a parent that is missing gather under that parent's id until it arrives.
    """
    threads: dict[Key, int | str] = {}
    for key in messages:
        trail: dict[Key, None] = {}
        thread: int | str | None = None
        while thread is None:
            message = messages.get(key)
            if key in threads:
                thread = threads[key]
            elif message is None:
                thread = parents[key][1] if key in parents else key[1]
            elif key in trail:  # replies in a circle
                thread = key[1]
            else:
                trail[key] = None
                if message.thread_id is not None or message.parent_id is None:
                    thread = message.thread_id or key[1]
                else:
                    key = (message.parent_kind, message.parent_id)
        threads.update(dict.fromkeys(trail, thread))
    return threads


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
        places = load_places(self._session, [origin])[origin]
        branch = _branch(places, set(message_ids))
        rows = [{"key": id_, "thread_id": target, "position": -1} for id_ in branch]
        update_rows(self._session, MessageRow, rows)
        self._moved |= branch
        self._changed |= {origin, target}
        self._emptied.discard(target)
        if len(branch) == len(places):
            self._emptied.add(origin)

    def finish(self, priority: Priority) -> None:
        if kept := self._changed - self._emptied:
            layout = lay_out(self._session, {thread_id: [] for thread_id in kept}, {})
            layout.save(self._session, dict.fromkeys(kept, priority))
        if self._moved:
            on_moved(self._session, sorted(self._moved))
            delete_threads(self._session, self._emptied)


def _branch(places: list[Place], root_ids: set[int]) -> set[int]:
    replies = defaultdict(list)
    for place in places:
        if not place.thread_given:
            replies[place.parent_kind, place.parent_external_id].append(place)
    branch = [place for place in places if place.id in root_ids]
    for place in branch:
        branch += replies.pop((place.kind, place.external_id), [])
    return {place.id for place in branch}
