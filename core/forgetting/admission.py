"""Keeping out of an import what has been forgotten."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy.orm import Session

from core.accounts.pseudonyms import Pseudonyms
from core.forgetting.settings import RetentionSettings
from core.ingest.intake import Intake
from core.message import Message
from db.forgetting import queries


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
    return [
        message
        for message in messages
        if message.author not in erased or _is_news(message, erased[message.author], intake)
    ]


def _expired(message: Message, cutoff: datetime) -> bool:
    written_at = message.edited_at or message.created_at
    return written_at is not None and written_at < cutoff and not message.deleted


def _is_news(message: Message, erased_at: datetime, intake: Intake) -> bool:
    """Someone who was erased may come back in crisis, and must then be seen."""
    return intake.live if message.created_at is None else message.created_at > erased_at
