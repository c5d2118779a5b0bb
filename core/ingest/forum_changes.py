"""Following what a forum does to a post besides editing it: moving, relinking and publishing it.

Following members who are renamed, and posts that the forum gives to someone else.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy.orm import Session

from core.cases.events import on_people_merged, on_reassigned, on_scored
from core.ingest import scoring_queue
from core.ingest.intake import Intake
from core.ingest.thread_order import lay_out, move
from core.message import HELD_KIND, Message, letters
from db.cases.facts import follow_communities
from db.ingest import lookup
from db.ingest.lookup import Key, StoredMessage
from db.ingest.thread_order import by_thread, thread_of
from db.scoring.scores import scored_among
from db.statements import insert_rows, next_id, update_rows
from db.tables.forum import MessageRow, PersonRow, ThreadRow

_NOT_ABOUT_ITS_PLACE = {"url", "author_role", "held"}


def is_out_of_date(copy: Message, stored: StoredMessage) -> bool:
    return bool(_changes(copy, stored))


def follow(
    session: Session, intake: Intake, copies: Sequence[tuple[Message, StoredMessage]]
) -> None:
    """Bring stored messages in line with copies that say how they stand now."""
    targets: dict[int, int] = {}
    for copy, stored in copies:
        changes = _changes(copy, stored)
        update_rows(session, MessageRow, [{"key": stored.id, **changes}])
        if "thread_given" in changes and copy.thread_id is not None:
            targets[stored.id] = thread_named(session, intake.source_id, copy.thread_id, stored)
        elif changes.keys() - _NOT_ABOUT_ITS_PLACE:
            targets[stored.id] = thread_of(session, stored.id)
    if targets:
        soonest = intake.priority(min(targets.values()), may_open_case=True)
        move(session, targets, scoring_queue.rerun_after(soonest))
        follow_communities(session, targets)
    # A reply answers nobody while it is held.
    if flipped := [stored.id for copy, stored in copies if copy.held != stored.held]:
        on_scored(session, scored_among(session, flipped))


def find_published(
    session: Session, source_id: int, unknown: Mapping[Key, Message]
) -> dict[Key, StoredMessage]:
    """Held posts that these messages are, for forums that give a post its id once it is approved.

    Such a post is known by its author and its words. It takes over the held one's row and case.
    """
    if not unknown or not lookup.has_held(session):
        return {}
    found = {}
    authors = {message.author for message in unknown.values()}
    held = lookup.unpublished(session, source_id, HELD_KIND, authors)
    waiting = {(author, letters(body)): id_ for (author, body), id_ in held.items()}
    for key, message in unknown.items():
        if key[0] == HELD_KIND:
            continue
        # Some forums do not say who wrote a held post.
        body = letters(message.body) if waiting else ""
        if id_ := waiting.pop((message.author, body), 0) or waiting.pop((None, body), 0):
            identity = {"kind": key[0], "external_id": key[1], "created_at": message.created_at}
            update_rows(session, MessageRow, [{"key": id_, **identity}])
            found[key] = lookup.stored_message(session, id_)
    late_news = [external_id for kind, external_id in unknown if kind == HELD_KIND]
    published = lookup.once_held(session, source_id, late_news)
    return found | {(HELD_KIND, id_): message for id_, message in published.items()}


def _changes(copy: Message, stored: StoredMessage) -> dict[str, Any]:
    """What a copy leaves unsaid stays as it is, unless the post has gone to another thread."""
    said = {
        "url": copy.url,
        "author_role": copy.author_role,
        "held": copy.held,
        "community": copy.community,
        "number": copy.number,
    }
    changes: dict[str, Any] = {
        column: value
        for column, value in said.items()
        if value is not None and value != getattr(stored, column)
    }
    moved = copy.thread_id is not None and copy.thread_id != stored.thread
    if moved or "number" in changes:
        changes |= {
            "parent_kind": copy.parent_kind,
            "parent_external_id": copy.parent_id,
            "parent_number": copy.parent_number,
            "opens_given": copy.opens,
            "parent_id": None,
        }
    return changes | {"thread_given": True, "number": copy.number} if moved else changes


def thread_named(session: Session, source_id: int, name: str, first: StoredMessage) -> int:
    """A new one is summed up once it has its messages."""
    if known := lookup.thread_ids(session, source_id, [name]):
        return known[name]
    id_, time = next_id(session, ThreadRow), first.created_at or first.arrived_at
    empty = {"started_at": time, "last_at": time, "message_count": 0, "version": 0}
    insert_rows(
        session, ThreadRow, [{"id": id_, "source_id": source_id, "external_id": name, **empty}]
    )
    return id_


_AT_ONCE = 500


def rename_member(session: Session, source_id: int, old: str, new: str) -> None:
    """Their messages, cases and notes follow. The old name is kept, so that it stays masked."""
    known = lookup.person_ids(session, source_id, [old, new])
    if old not in known or old == new:
        return
    if new not in known:
        lookup.rename(session, known[old], new)
        lookup.keep_former_name(session, known[old], old)
        return
    while some := lookup.messages_of(session, known[old], _AT_ONCE):
        give_messages(session, dict.fromkeys(some, known[new]))
    _merge(session, known[old], old, known[new])


def _merge(session: Session, old_id: int, old_name: str | None, new_id: int) -> None:
    """For someone who had already written under their new name."""
    on_people_merged(session, old_id, new_id)
    lookup.merge(session, old_id, new_id)
    if old_name:
        lookup.keep_former_name(session, new_id, old_name)


def follow_authors(
    session: Session, intake: Intake, copies: Sequence[tuple[Message, StoredMessage]]
) -> None:
    """Take up the authors of copies that are known to be of these stored messages."""
    given: dict[int, int] = {}
    renamed: dict[int, str] = {}
    for copy, stored in copies:
        new, old = copy.author, stored.author
        if new is None or new == renamed.get(stored.person_id, old):
            continue
        if not copy.current and new in lookup.former_names(session, stored.person_id):
            continue  # an old copy
        owner = lookup.person_ids(session, intake.source_id, [new]).get(new)
        if old and owner is None and stored.person_id not in renamed:
            rename_member(session, intake.source_id, old, new)
            renamed[stored.person_id] = new
        else:
            given[stored.id] = person_ids(session, intake.source_id, [new])[new]
    give_messages(session, given)
    left = {(s.person_id, s.author): given[s.id] for _, s in copies if s.id in given}
    for (old_id, name), new_id in left.items():
        if not lookup.messages_of(session, old_id, 1):
            _merge(session, old_id, name, new_id)


def give_messages(session: Session, owners: Mapping[int, int], *, with_cases: bool = True) -> None:
    """`owners` has each message's new writer. Its thread is judged again."""
    if not owners:
        return
    rows = [{"key": id_, "person_id": person_id} for id_, person_id in owners.items()]
    before = lookup.writers_of(session, owners)
    update_rows(session, MessageRow, rows)
    threads = by_thread(session, owners)
    layout = lay_out(session, {thread_id: [] for thread_id in threads}, {})
    layout.stale_from.update(dict.fromkeys(threads, 0))
    layout.save(session, {id_: scoring_queue.archive(id_, may_open_case=True) for id_ in threads})
    if with_cases:
        on_reassigned(session, before)


def person_ids(session: Session, source_id: int, names: Collection[str]) -> dict[str | None, int]:
    """Adds those who are new."""
    found = lookup.person_ids(session, source_id, names) if names else {}
    if new := [name for name in names if name not in found]:
        found |= {name: id_ for id_, name in enumerate(new, next_id(session, PersonRow))}
        rows = [{"id": found[name], "source_id": source_id, "name": name} for name in new]
        insert_rows(session, PersonRow, rows)
    return found
