"""Keeping out of an import what has been forgotten."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from sqlalchemy.orm import Session

from core.accounts.masking import Masker
from core.accounts.pseudonyms import Pseudonyms
from core.forgetting.links import without_traces
from core.forgetting.settings import RetentionSettings
from core.ingest.intake import Intake
from core.message import Message
from db.forgetting import queries
from db.forgetting.tables import HiddenName


def erasure_digest(secret: bytes, source: str, author: str) -> str:
    return Pseudonyms(secret).digest("erased", source, author)


def admit(session: Session, intake: Intake, messages: Sequence[Message]) -> Sequence[Message]:
    if cutoff := RetentionSettings.load(session).cutoff():
        messages = [message for message in messages if not _expired(message, cutoff)]
    if not queries.any_erasure(session):
        return messages
    authors = {message.author for message in messages if message.author is not None}
    names = {erasure_digest(intake.secret, intake.source_name, name): name for name in authors}
    erased = {names[digest]: at for digest, at in queries.erasure_times(session, names).items()}
    messages = [
        message
        for message in messages
        if message.author not in erased or _is_news(message, erased[message.author], intake)
    ]
    return _with_clean_links(session, intake, messages)


def _with_clean_links(
    session: Session, intake: Intake, messages: Sequence[Message]
) -> Sequence[Message]:
    """The forum goes on putting an erased title or name in the links to other people's posts."""
    threads = [
        message.url and (message.thread_id or message.parent_id or message.id)
        for message in messages
    ]
    names, opened = defaultdict(list), set()
    for thread, opens, *name in queries.erasures_in(
        session, intake.source_id, set(filter(None, threads))
    ):
        names[thread].append(HiddenName(*name))
        opened |= {thread} if opens else set()

    def cleaned(message: Message, thread: str | None) -> Message:
        if not message.url or thread not in names:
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
