"""Keeping out of an import what has been erased, or is past the retention period."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from sqlalchemy.orm import Session

from core import clock
from core.accounts.masking import Masker
from core.ingest.forgetting.links import without_traces
from core.ingest.forgetting.removal import erasure_digest, short_digest
from core.ingest.forgetting.retention import RetentionSettings
from core.ingest.intake import Intake
from core.message import Message, has_text, key_of
from db.ingest import erasure, lookup


def admit(session: Session, intake: Intake, messages: Sequence[Message]) -> Sequence[Message]:
    cutoff, any_erasure = RetentionSettings.load(session).cutoff(), erasure.any_erasure(session)
    if not cutoff and not any_erasure:
        return messages
    authors = {message.author for message in messages if any_erasure and message.author is not None}
    names = {erasure_digest(intake.secret, intake.source_name, name): name for name in authors}
    erased = {names[digest]: at for digest, at in erasure.erasure_times(session, names).items()}

    def is_past(message: Message) -> bool:
        if message.author in erased and not _is_news(message, erased[message.author], intake):
            return True
        return cutoff is not None and _expired(message, cutoff)

    past = {index: message for index, message in enumerate(messages) if is_past(message)}
    edits = _new_wordings(session, intake, past)
    admitted = [
        edits.get(index, message)
        for index, message in enumerate(messages)
        if index in edits or index not in past
    ]
    return _with_clean_links(session, intake, admitted) if any_erasure else admitted


def _new_wordings(
    session: Session, intake: Intake, past: Mapping[int, Message]
) -> dict[int, Message]:
    """Those of them that have been edited since. An old post may now be a goodbye."""
    keys = {
        index: key_of(message)
        for index, message in past.items()
        if message.id and has_text(message)
    }
    stored = lookup.stored_messages(session, intake.source_id, keys.values()) if keys else {}
    last_words = erasure.forgotten_wordings(session, [each.id for each in stored.values()])
    edits = {}
    for index, key in keys.items():
        copy, old = past[index], stored.get(key)
        if old is None:
            continue
        if old.forgotten_at is None:  # past the period, but held for a case or until the next check
            if copy.edited_at is None and old.has_text:
                edits[index] = copy
            continue
        digest = short_digest(copy.title, copy.body)
        edited_at = copy.edited_at or (clock.now() if copy.current else None)
        if last_words.get(old.id, digest) != digest and edited_at and edited_at > old.forgotten_at:
            edits[index] = replace(copy, edited_at=edited_at)
    return edits


def _with_clean_links(
    session: Session, intake: Intake, messages: Sequence[Message]
) -> Sequence[Message]:
    """The forum goes on putting an erased title or name in the links to other people's posts."""
    threads = [
        message.url and (message.thread_id or message.parent_id or message.id)
        for message in messages
    ]
    names, opened = defaultdict(list), set()
    for erased in erasure.erased_names_in(session, intake.source_id, set(filter(None, threads))):
        names[erased.thread].append(erased.name)
        if erased.opened_it:
            opened.add(erased.thread)

    def cleaned(message: Message, thread: str | None) -> Message:
        if not message.url or thread is None or thread not in names:
            return message
        url = without_traces(
            message.url,
            Masker(names[thread]),
            in_their_thread=thread in opened,
            community=message.community,
        )
        return replace(message, url=url)

    return list(map(cleaned, messages, threads))


def _expired(message: Message, cutoff: datetime) -> bool:
    written_at = message.edited_at or message.created_at
    return written_at is not None and written_at < cutoff and not message.deleted


def _is_news(message: Message, erased_at: datetime, intake: Intake) -> bool:
    """Someone who was erased may come back in crisis, and must then be seen."""
    return intake.live if message.created_at is None else message.created_at > erased_at
