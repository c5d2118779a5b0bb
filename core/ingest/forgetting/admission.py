"""How long members' words are kept.

Keeping out of an import what has been forgotten.

What erasure and retention have in common.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from pydantic import Field
from sqlalchemy.orm import Session

from core import clock
from core.accounts.access import Actor
from core.accounts.masking import Masker
from core.accounts.pseudonyms import Pseudonyms
from core.cases.transaction import CaseTransaction
from core.ingest.forgetting.mentions import without_traces
from core.ingest.intake import Intake
from core.ingest.wordings import forget_texts
from core.message import Message, has_text, key_of, wording_digest
from core.stored_settings import StoredSettings
from db.cases.wordings import erase_wordings
from db.ingest import erasure, lookup
from db.tables.cases import CaseRow, State
from db.tables.forum import HiddenName


class RetentionSettings(StoredSettings):
    key = "retention"

    keep_days: int = Field(
        default=0,
        ge=0,
        le=36500,
        title="Days to keep members' words",
        description="Counted from when a message was written or last edited. 0 keeps them all.",
    )

    def cutoff(self) -> datetime | None:
        return clock.now() - timedelta(days=self.keep_days) if self.keep_days else None


def erasure_digest(secret: bytes, source: str, author: str) -> str:
    return Pseudonyms(secret).digest("erased", source, author)


def short_digest(title: str, body: str) -> bytes:
    return wording_digest(title, body)[:4]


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

    past = {place: message for place, message in enumerate(messages) if is_past(message)}
    edits = _new_wordings(session, intake, past)
    admitted = [
        edits.get(place, message)
        for place, message in enumerate(messages)
        if place in edits or place not in past
    ]
    return _with_clean_links(session, intake, admitted) if any_erasure else admitted


def _new_wordings(
    session: Session, intake: Intake, past: Mapping[int, Message]
) -> dict[int, Message]:
    """Those of them that have been edited since. An old post may now be a goodbye."""
    keys = {
        place: key_of(message)
        for place, message in past.items()
        if message.id and has_text(message)
    }
    stored = lookup.stored_messages(session, intake.source_id, keys.values()) if keys else {}
    last_words = erasure.forgotten_wordings(session, [each.id for each in stored.values()])
    edits = {}
    for place, key in keys.items():
        copy, old = past[place], stored.get(key)
        if old is None:
            continue
        if old.forgotten_at is None:  # past the period, but held for a case or until the next check
            if copy.edited_at is None and old.has_text:
                edits[place] = copy
            continue
        digest = short_digest(copy.title, copy.body)
        edited_at = copy.edited_at or (clock.now() if copy.current else None)
        if last_words.get(old.id, digest) != digest and edited_at and edited_at > old.forgotten_at:
            edits[place] = replace(copy, edited_at=edited_at)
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
    for thread, opens, *name in erasure.erasures_in(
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


BATCH_SIZE = 200  # keeps each write short


def forget_messages(session: Session, message_ids: Collection[int], why: str) -> None:
    """Their rows stay as deleted for good, so that no later copy brings the words back."""
    last_words = erasure.texts_of(session, message_ids)
    erasure.note_wordings(session, {id_: short_digest(*words) for id_, *words in last_words})
    forget_texts(session, message_ids, why)
    erase_wordings(session, message_ids)
    erasure.mark_forgotten(session, message_ids, why)


def close_cases(session: Session, actor: Actor, cases: Sequence[CaseRow], outcome: str) -> None:
    tx = CaseTransaction(session, actor)
    tx.take_up(cases)
    for case in cases:
        tx.change(case, "case.forget", outcome=outcome)
        case.follow_up_at = None
        if case.state != State.CLOSED:
            tx.close(case, outcome)
    tx.settle()
