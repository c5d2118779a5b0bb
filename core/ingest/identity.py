"""What makes two copies the same message, or the same wording."""

import hashlib
import json
import re

from core.message import Message
from db.forum.lookup import Key


def key_of(message: Message) -> Key:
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
