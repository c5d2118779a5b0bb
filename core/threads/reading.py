"""Reading one thread, or one person's latest messages."""

from classifiers.records import Forecast
from core.accounts.access import require
from core.accounts.actors import Actor
from core.accounts.disclosure import Disclosure, disclose
from core.accounts.masking import Name
from core.accounts.permissions import Permission
from core.errors import NotFoundError
from core.scoring.languages import language_name
from core.scoring.reasons import message_reasons, reply_reasons
from core.store import Store
from core.threads.presenting import (
    LARGEST_ID,
    names_to_mask,
    preview,
    shown_time,
    summary_fields,
)
from core.threads.views import PersonMessage, RivalWording, Thread, ThreadMessage
from db.forum import browsing
from db.forum.lookup import AnyRow
from db.forum.wordings import rivals_of


def get_thread(
    store: Store, actor: Actor, thread_id: int, around: int | None = None, limit: int = 100
) -> Thread:
    """The first message and up to `limit` others: the earliest, or those near message `around`."""
    require(store, actor, Permission.BROWSE)
    disclosure = disclose(store, actor)
    with store.snapshot() as session:
        thread = browsing.one_thread(session, thread_id) if 0 < thread_id <= LARGEST_ID else None
        if thread is None:
            raise NotFoundError(f"There is no thread {thread_id}.")
        centre = 0
        if around and 0 < around <= LARGEST_ID:
            centre = browsing.position_in(session, thread_id, around) or 0
        start = max(1, min(centre - limit // 2, thread.message_count - limit))
        rows = browsing.thread_window(session, thread_id, range(start, start + limit))
        names = names_to_mask(session, disclosure, [thread_id])[thread_id]
        rivals = rivals_of(session, [row.id for row in rows if disclosure.identified])
    return Thread(
        **summary_fields(disclosure, thread, names),
        messages=tuple(_message(disclosure, thread, row, names, rivals[row.id]) for row in rows),
    )


def thread_length(store: Store, actor: Actor, thread_id: int) -> int | None:
    """A cheap way to learn that an open thread has grown or gone."""
    require(store, actor, Permission.BROWSE)
    with store.read() as session:
        return browsing.length_of(session, thread_id)


def recent_messages(
    store: Store, actor: Actor, person_id: int, limit: int = 12
) -> tuple[PersonMessage, ...]:
    """Newest first, from every thread."""
    require(store, actor, Permission.BROWSE)
    disclosure = disclose(store, actor)
    with store.read() as session:
        rows = browsing.latest_by(session, person_id, limit)
        names = names_to_mask(session, disclosure, {row.thread_id for row in rows})
    return tuple(
        PersonMessage(
            id=row.id,
            thread_id=row.thread_id,
            at=shown_time(disclosure, row.created_at or row.arrived_at),
            community=row.community,
            triage=row.triage,
            tone=row.tone,
            preview=preview(disclosure, row, names[row.thread_id]),
        )
        for row in rows
    )


def _message(
    disclosure: Disclosure, thread: AnyRow, row: AnyRow, names: list[Name], rivals: list[AnyRow]
) -> ThreadMessage:
    forecast = (row.forecast_low, row.forecast, row.forecast_high, row.forecast_weighted)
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
        forgotten=row.forgotten_at and row.forgotten_as,
        held=row.held and not row.deleted,
        edited=not row.deleted and bool(row.revision or row.edited_at),
        has_text=row.has_text,
        triage=row.triage,
        triage_model=row.triage_model,
        triage_human=row.triage_human,
        unread_reason=row.unread_reason,
        reasons=message_reasons(row.concerns, row.marks, row.reasons),
        language=language_name(row.language),
        highlights=tuple(map(tuple, row.highlights or ())),
        quotations=tuple(map(tuple, row.quotations or ())),
        reply=row.reply,
        reply_human=row.reply_human,
        helpfulness=row.helpfulness,
        reply_reasons=reply_reasons(row.harms, row.reply_reasons),
        tone=row.legible_tone,
        forecast=None if row.forecast is None else Forecast(*forecast),
        rivals=tuple(RivalWording(r.author, r.title, r.body, r.triage) for r in rivals),
    )
