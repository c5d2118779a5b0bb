"""Reading and listing threads, with as much of their words and names as the reader may see."""

from collections.abc import Collection, Mapping
from datetime import datetime
from typing import Any

from sqlalchemy.orm import Session

from classifiers.records import Forecast
from core.accounts.access import Actor, Permission, require
from core.accounts.disclosure import Disclosure, disclose
from core.cases.languages import language_name
from core.cases.reasons import message_reasons, reply_reasons
from core.cases.settings import QueueSettings
from core.cases.transaction import LABELLED_GREEN
from core.errors import NotFoundError
from core.store import Store
from core.threads.filters import selection_for
from core.threads.views import (
    PersonMessage,
    RivalWording,
    StoreState,
    Thread,
    ThreadMessage,
    ThreadPage,
    ThreadSummary,
)
from core.typed_input import LARGEST_ID
from db.ingest.wordings import rivals_of
from db.scoring.queue import count_waiting
from db.tables.forum import Name
from db.tables.scoring import Lane
from db.threads import reading
from db.threads.filters import STILL_OPEN, Filters
from db.threads.reading import MessageDetail, RecentMessage, ThreadListing, names_in

_PREVIEW_LENGTH = 200

_PENDING_CAP = 10_000


def get_thread(
    store: Store, actor: Actor, thread_id: int, around: int | None = None, limit: int = 100
) -> Thread:
    """The first message and up to `limit` others: the earliest, or those near message `around`."""
    require(store, actor, Permission.BROWSE)
    disclosure = disclose(store, actor)
    with store.snapshot() as session:
        thread = reading.one_thread(session, thread_id) if 0 < thread_id <= LARGEST_ID else None
        if thread is None:
            raise NotFoundError(f"There is no thread {thread_id}.")
        centre = 0
        if around and 0 < around <= LARGEST_ID:
            centre = reading.position_in(session, thread_id, around) or 0
        start = max(1, min(centre - limit // 2, thread.message_count - limit))
        rows = reading.thread_window(session, thread_id, range(start, start + limit))
        names = names_to_mask(session, disclosure, [thread_id])[thread_id]
        rivals = rivals_of(session, [row.id for row in rows if disclosure.identified])
    messages = []
    for row in rows:
        others = tuple(RivalWording(r.author, r.title, r.body, r.triage) for r in rivals[row.id])
        messages.append(_message(disclosure, thread, row, names, others))
    return Thread(**_summary_fields(disclosure, thread, names), messages=tuple(messages))


def list_threads(
    store: Store, actor: Actor, filters: Filters, after: str | None = None, limit: int = 25
) -> ThreadPage:
    """Newest first. The filters meet a thread's most urgent label and its first day."""
    require(store, actor, Permission.BROWSE)
    selection, disclosure = selection_for(actor, filters), disclose(store, actor)
    with store.read() as session:
        found = reading.thread_page(session, selection, int(after) if after else None, limit + 1)
        rows = found[:limit]
        names = names_to_mask(session, disclosure, [row.id for row in rows])
    return ThreadPage(
        tuple(ThreadSummary(**_summary_fields(disclosure, row, names[row.id])) for row in rows),
        str(rows[-1].id) if len(found) > limit else None,
    )


def count_threads(store: Store, actor: Actor, filters: Filters, most: int) -> int:
    """How many `list_threads` has in all, up to `most`."""
    require(store, actor, Permission.BROWSE)
    with store.read() as session:
        return reading.count_threads(session, selection_for(actor, filters), most)


def names_to_mask(
    session: Session, disclosure: Disclosure, thread_ids: Collection[int]
) -> Mapping[int, list[Name]]:
    masks = disclosure.reads_text and not disclosure.identified
    return names_in(session, thread_ids if masks else [])


def shown_time(disclosure: Disclosure, time: datetime) -> datetime:
    if disclosure.identified:
        return time
    return time.replace(hour=0, minute=0, second=0, microsecond=0)


def preview(
    disclosure: Disclosure, row: ThreadListing | RecentMessage, names: list[Name]
) -> str | None:
    """On one line: a message's first words, or a thread's title if it has one."""
    parts = [part.strip() for part in (row.title, row.body) if part and part.strip()]
    whole = " … ".join(parts if isinstance(row, RecentMessage) else parts[:1])
    # With room to spare, so that masking sees the whole of a link or a number that is cut.
    text = disclosure.text(" ".join(whole[:5000].split())[: 3 * _PREVIEW_LENGTH], names)
    if text is None or len(text) <= _PREVIEW_LENGTH:
        return text
    return text[: _PREVIEW_LENGTH - 1] + "…"


def thread_length(store: Store, actor: Actor, thread_id: int) -> int | None:
    """A cheap way to learn that an open thread has grown or gone."""
    require(store, actor, Permission.BROWSE)
    with store.read() as session:
        return reading.length_of(session, thread_id)


def recent_messages(
    store: Store, actor: Actor, person_id: int, limit: int = 12
) -> tuple[PersonMessage, ...]:
    """Newest first, from every thread."""
    require(store, actor, Permission.BROWSE)
    disclosure = disclose(store, actor)
    with store.read() as session:
        rows = reading.latest_by(session, person_id, limit)
        names = names_to_mask(session, disclosure, {row.thread_id for row in rows})
    return tuple(
        PersonMessage(
            id=row.id,
            thread_id=row.thread_id,
            at=shown_time(disclosure, row.written_at),
            community=row.community,
            triage=row.triage,
            tone=row.tone,
            preview=preview(disclosure, row, names[row.thread_id]),
        )
        for row in rows
    )


def list_communities(store: Store, actor: Actor) -> list[str]:
    require(store, actor, Permission.BROWSE)
    with store.read() as session:
        return sorted(reading.communities(session), key=str.casefold)


def list_outcomes(store: Store, actor: Actor) -> list[str]:
    require(store, actor, Permission.BROWSE)
    with store.read() as session:
        return [STILL_OPEN, *QueueSettings.load(session).outcomes, LABELLED_GREEN]


def describe_store(store: Store, actor: Actor) -> StoreState:
    """What an empty page needs in order to say why it is empty."""
    require(store, actor, Permission.BROWSE)
    with store.read() as session:
        return StoreState(
            reading.has_messages(session),
            reading.has_archive(session),
            count_waiting(session, last_lane=Lane.ARCHIVE, cap=_PENDING_CAP),
        )


def _summary_fields(
    disclosure: Disclosure, thread: ThreadListing, names: list[Name]
) -> dict[str, Any]:
    """The arguments that a `ThreadSummary` and a `Thread` share."""
    return {
        "id": thread.id,
        "title": preview(disclosure, thread, names),
        "community": thread.community,
        "author": disclosure.name(thread.source, thread.author),
        "author_id": thread.author_id,
        "author_erased": bool(thread.erased),
        "url": disclosure.url(thread.url),
        "started_at": shown_time(disclosure, thread.started_at),
        "last_at": shown_time(disclosure, thread.last_at),
        "exact_times": disclosure.identified,
        "message_count": thread.message_count,
        "triage": thread.triage,
        "tone_shift": thread.tone_shift,
        "helpfulness": thread.helpfulness,
        "harmful_replies": thread.harmful_replies or 0,
    }


def _message(
    disclosure: Disclosure,
    thread: ThreadListing,
    row: MessageDetail,
    names: list[Name],
    rivals: tuple[RivalWording, ...],
) -> ThreadMessage:
    forecast = None
    if row.forecast is not None:
        forecast = Forecast(
            row.forecast_low, row.forecast, row.forecast_high, row.forecast_weighted
        )
    return ThreadMessage(
        id=row.id,
        revision=row.revision,
        position=row.position,
        parent_position=row.parent_position,
        person_id=row.person_id,
        author=disclosure.name(thread.source, row.author),
        author_role=row.author_role,
        by_thread_author=row.person_id == thread.author_id,
        opens=row.opens,
        created_at=row.created_at and shown_time(disclosure, row.created_at),
        url=disclosure.url(row.url),
        title=disclosure.text(row.title or "", names),
        body=disclosure.text(row.body or "", names),
        deleted=row.deleted,
        forgotten=row.forgotten_as if row.forgotten_at else None,
        held=row.held and not row.deleted,
        edited=not row.deleted and bool(row.revision or row.edited_at),
        has_text=row.has_text,
        triage=row.triage,
        triage_model=row.triage_model,
        triage_human=row.triage_human,
        unread_reason=row.unread_reason,
        reasons=message_reasons(row.concerns, row.marks, row.reasons),
        language=language_name(row.language),
        highlights=_spans(row.highlights),
        quotations=_spans(row.quotations),
        reply=row.reply,
        reply_human=row.reply_human,
        helpfulness=row.helpfulness,
        reply_reasons=reply_reasons(row.harms, row.reply_reasons),
        tone=row.legible_tone,
        forecast=forecast,
        rivals=rivals,
    )


def _spans(stored: list[tuple[str, int, int]] | None) -> tuple[tuple[str, int, int], ...]:
    return tuple((field, start, end) for field, start, end in stored or ())
