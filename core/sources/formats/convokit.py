"""A ConvoKit corpus. Its JSON is read directly, since ConvoKit's own loader unpickles."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import ijson

from core.message import Message
from core.sources import values
from core.sources.formats import reddit
from core.sources.formats.base import Format, ReadContext, RecordFormat
from core.sources.options import ReadOptions
from core.sources.outcomes import BadFile, BadRow
from core.sources.text.markup import to_text
from core.sources.times import TimeReader

_COMPANIONS = ("conversations.json", "speakers.json", "users.json", "corpus.json", "index.json")
_METADATA = re.compile("flair|^parsed$|^(speaker|user)$")


class ConvoKit(Format):
    def __init__(self) -> None:
        self._conversations_in = lru_cache(maxsize=1)(_read_conversations)

    def is_companion(self, path: Path) -> bool:
        return path.name in _COMPANIONS and any(path.parent.glob("utterances.json*"))

    def for_record(
        self, record: dict[str, Any], context: ReadContext, times: TimeReader
    ) -> RecordFormat | None:
        if not (context.file and _is_utterance(record)):
            return None
        conversations = self._conversations_in(context.file.path.with_name("conversations.json"))
        reader = _UtteranceReader(context.options, times, conversations)
        return RecordFormat("ConvoKit", reader.read, ("text",), _METADATA, container="corpus")


@dataclass(frozen=True)
class _UtteranceReader:
    options: ReadOptions
    times: TimeReader
    conversations: Mapping[str, tuple[Any, Any]]

    def read(self, utterance: Mapping[str, Any], line: int) -> Message:
        own_id = values.read_id(utterance.get("id"), "id")
        thread_id = values.read_id(
            utterance.get("conversation_id", utterance.get("root")), "conversation_id"
        )
        parent_id = values.read_id(utterance.get("reply-to", utterance.get("reply_to")), "reply_to")
        title, subreddit = self.conversations.get(thread_id or "", (None, None))
        meta = _metadata(utterance.get("meta"))
        community = values.read_name(meta.get("subreddit") or subreddit, "subreddit")
        opens = parent_id is None
        title = values.read_text(title, "title") if opens else ""
        body = values.read_text(utterance.get("text"), "text")
        author = values.read_author(_speaker(utterance))
        title, body, deleted = reddit.what_remains(title, body, author)

        # A Reddit corpus gets the ids of Reddit's dumps, so that the two never double up.
        kind = parent_kind = ""
        if community:
            kind = reddit.POST if opens else reddit.COMMENT
            if not opens:
                parent_kind = reddit.POST if parent_id == thread_id else reddit.COMMENT
            title, body = reddit.unescape(title), reddit.readable(body, self.options.markup)
        elif self.options.markup:
            body = to_text(body, self.options.markup)
        try:
            created_at = self.times.read(utterance.get("timestamp"), "timestamp")
        except BadRow:
            if not isinstance(utterance.get("timestamp"), int | float):
                raise
            created_at = None  # some corpora number their turns here
        return Message(
            id=own_id,
            kind=kind,
            thread_id=thread_id,
            parent_id=parent_id,
            parent_kind=parent_kind,
            opens=opens,
            community=community,
            author=author,
            created_at=created_at,
            title=title,
            body=body,
            url=reddit.address(community, thread_id, None if opens else own_id)
            if community
            else None,
            deleted=deleted,
            line=line,
        )


def _is_utterance(record: Mapping[str, Any]) -> bool:
    keys = record.keys()
    return bool(
        "text" in keys
        and keys & {"reply-to", "reply_to"}
        and keys & {"conversation_id", "root"}
        and keys & {"speaker", "user"}
    )


def _speaker(utterance: Mapping[str, Any]) -> Any:
    speaker = utterance.get("speaker", utterance.get("user"))
    return speaker.get("id") if isinstance(speaker, dict) else speaker


def _read_conversations(path: Path) -> dict[str, tuple[Any, Any]]:
    """Each conversation's title and subreddit. Streamed, as the file can run to gigabytes."""
    if not path.is_file():
        return {}
    try:
        with path.open("rb") as stream:
            described = ((key, _metadata(value)) for key, value in ijson.kvitems(stream, ""))
            return {key: (meta.get("title"), meta.get("subreddit")) for key, meta in described}
    except (ijson.JSONError, UnicodeError):
        raise BadFile("conversations.json, which holds the titles, is not valid JSON") from None


def _metadata(value: Any) -> Mapping[str, Any]:
    if isinstance(value, dict) and isinstance(value.get("meta"), dict):
        value = value["meta"]
    return value if isinstance(value, dict) else {}
