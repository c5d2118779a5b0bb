"""The one type that every reader yields, and what makes two copies of it the same."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

# The kind of a held post whose forum will give it another id once it is approved.
HELD_KIND = "held"


@dataclass(frozen=True, slots=True, repr=False)  # no repr: members' words stay out of logs
class Message:
    """A message as its source gave it. `None` means that the source did not say.

    Times are aware and in UTC. Text is readable, valid Unicode without NUL, and words quoted from
    others stand on lines that begin with "> ".
    """

    id: str | None = None
    # `kind` tells apart the id spaces of one source, as Reddit has for posts and comments.
    kind: str = ""
    thread_id: str | None = None
    parent_id: str | None = None
    parent_kind: str = ""
    # Discourse names a parent by its number within the thread, not by its id.
    number: int | None = None
    parent_number: int | None = None
    opens: bool | None = None  # whether it is its thread's opening post
    community: str | None = None
    author: str | None = None
    author_role: str | None = None
    created_at: datetime | None = None
    edited_at: datetime | None = None
    title: str = ""
    body: str = ""
    url: str | None = None
    deleted: bool = False
    held: bool = False  # it awaits approval on the forum, so members cannot see it yet
    current: bool = False  # just read from the forum itself, so it cannot be an old copy
    dates_edits: bool = False  # its forum gives every edit a time, so none means none was made
    label: str | None = None  # a person's triage label that came with it
    line: int | None = None  # where it stands in its file, for reports


def key_of(message: Message) -> tuple[str, str]:
    """Its kind and its id, or for want of an id a hash of its row."""
    if message.id is not None:
        return message.kind, message.id
    row = [
        message.thread_id,
        message.parent_id,
        message.community,
        message.author,
        message.created_at and message.created_at.isoformat(),
        message.title,
        message.body,
        *([message.url] if message.url else []),
    ]
    return message.kind, hashlib.sha256(json.dumps(row).encode()).hexdigest()[:24]


def has_text(message: Message) -> bool:
    return not message.deleted and bool(message.body.strip() or message.title.strip())


def wording_digest(title: str, body: str) -> bytes:
    return hashlib.sha256(f"{title}\0{body}".encode()).digest()[:16]


def letters(text: str | None) -> str:
    """What two copies of a wording share, though one came as Markdown and the other as HTML."""
    return re.sub(r"[\s!-/:-@[-`{-~‘’“”–—…]+", "", text or "") or text or ""


def is_bare_deletion(message: Message) -> bool:
    """Whether it says that a message has gone, and nothing of its place or its words."""
    return message.deleted and not (
        message.thread_id
        or message.parent_id
        or message.created_at
        or message.author
        or message.community
        or message.title
        or message.body
    )


def parents_first(messages: Sequence[Message]) -> list[int]:
    """Their indexes, with each parent brought before its replies and the rest as they came.

    Undated messages stand in the order in which they are stored.
    """
    waiting: dict[object, list[int]] = defaultdict(list)
    for index, message in enumerate(messages):
        waiting[(message.kind, message.id) if message.id else index].append(index)
    ordered = []
    for key in list(waiting):
        ancestry = []
        while copies := waiting.pop(key, None):
            ancestry.append(copies)
            first = messages[copies[0]]
            key = (first.parent_kind, first.parent_id)
        ordered += [index for copies in reversed(ancestry) for index in copies]
    return ordered
