"""Following what a forum does to a post besides editing it: moving, relinking and publishing it."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy.orm import Session

from core.cases.events import on_scored
from core.ingest import scoring_queue
from core.ingest.intake import Intake
from core.ingest.thread_moves import move, thread_named
from core.message import HELD_KIND, Message, letters
from db.cases.rows import follow_communities
from db.ingest import lookup
from db.ingest.lookup import Key, StoredMessage
from db.ingest.thread_order import thread_of
from db.scoring.scores import scored_among
from db.statements import update_rows
from db.tables.forum import MessageRow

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
